# The seeds are small links of a subject that has every kind of site.
ELF_SEEDS := $(addprefix $(BUILD)/fuzz/corpus/elf/seed-,static shared pie)

fuzz-elf: $(ELF_SEEDS)

$(ELF_SEEDS): $(BUILD)/fuzz/corpus/elf/seed-%: tests/subjects/site_kinds.S
	@mkdir -p $(@D)
	$(CC) -$* -nostdlib -Wl,-e,main,-z,noseparate-code,-z,norelro -o $@ $<

# Each tests/fuzz/NAME.c is a libFuzzer target. NAME.seeds/ and NAME.dict are used if they exist.
#
#   make fuzz         runs each for FUZZ_SECONDS under ASan and UBSan
#   make fuzz-NAME    runs one
#
# The corpus grows in $(BUILD)/fuzz/corpus/NAME, and inputs that fail are left beside it.

FUZZ_SECONDS ?= 60
FUZZ_ARGS ?=
FUZZERS := $(basename $(notdir $(wildcard tests/fuzz/*.c)))

fuzz: $(FUZZERS:%=fuzz-%)

fuzzers:
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -g' \
		SANITIZE='$(SANITIZERS) -fsanitize=fuzzer-no-link' $(FUZZERS:%=$(BUILD)/fuzz/tests/fuzz/%)

$(FUZZERS:%=fuzz-%): fuzz-%: fuzzers
	@mkdir -p $(BUILD)/fuzz/corpus/$*
	$(BUILD)/fuzz/tests/fuzz/$* -max_total_time=$(FUZZ_SECONDS) -timeout=20 -print_final_stats=1 \
		-artifact_prefix=$(BUILD)/fuzz/corpus/$*- $(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) \
		$(FUZZ_ARGS) $(BUILD)/fuzz/corpus/$* $(wildcard tests/fuzz/$*.seeds)

$(FUZZERS:%=$(BUILD)/tests/fuzz/%): %: %.o $(SUPPORT_ARCHIVE) $(COLLECTOR_ARCHIVE)
	$(CC) $(CFLAGS) $(SANITIZE) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(COLLECTOR_LIBS)

.PHONY: fuzz fuzzers $(FUZZERS:%=fuzz-%)

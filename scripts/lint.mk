# make lint runs every linter; make tidy-FILE runs clang-tidy on one file.

SOURCE_DIRS := $(wildcard include preload collector tests scripts .ci)
C_FILES = $(sort $(shell find $(SOURCE_DIRS) -name '*.[ch]' -o -name '*.cc'))
TIDY_GOALS := $(addprefix tidy-,$(filter-out %.h,$(C_FILES)))
# $(call scripts_for,INTERPRETER PATTERN)
HASH := \#
scripts_for = $(shell find $(SOURCE_DIRS) -type f -exec awk \
	'/^$(HASH)!.*[\/ ]$1( |$$)/ { print FILENAME } { nextfile }' {} +)
SHELL_FILES = $(sort $(call scripts_for,(ba)?sh) $(shell find $(SOURCE_DIRS) -name '*.sh' -o -name '*.bash'))
PYTHON_FILES = $(sort $(call scripts_for,python3) $(shell find $(SOURCE_DIRS) -name '*.py'))

lint: lint-format lint-shell lint-python lint-man lint-tidy

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-shell:
	shellcheck --external-sources --source-path=SCRIPTDIR $(SHELL_FILES)

lint-python:
	flake8 --max-line-length=100 $(PYTHON_FILES)
	mypy --strict --scripts-are-modules --cache-dir=$(BUILD)/mypy $(PYTHON_FILES)

# What mandoc says about referenced pages depends on what this machine has installed.
lint-man:
	mandoc -Tlint -Wwarning man/*.[1-8]
	! mandoc -Tlint man/*.[1-8] 2>/dev/null | grep -v 'referenced manual not found'

lint-tidy: $(TIDY_GOALS)
$(TIDY_GOALS): tidy-%: $(BUILD)/tidy/%.clean

TIDY_FLAGS = $(TEST_FLAGS)
$(BUILD)/tidy/preload/%: TIDY_FLAGS = $(COMMON) -ffreestanding $(filter -I% -D% -U%,$(SHIM_FLAGS))
$(BUILD)/tidy/tests/subjects/%: TIDY_FLAGS = $(SUBJECT_FLAGS) \
	$(shell sed -n 's|^// flags:||p' $< | grep -oE ' -(D|I|isystem)[^ ]+')

# The analyser is slow, so a file is looked at again only when it or a header has changed.
$(BUILD)/tidy/%.clean: % .clang-tidy tests/.clang-tidy
	@mkdir -p $(@D)
	@$(CC) $(TIDY_FLAGS) -MM -MP -MT $@ -MF $(@:.clean=.d) $<
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) -fno-caret-diagnostics
	@touch $@
-include $(wildcard $(TIDY_GOALS:tidy-%=$(BUILD)/tidy/%.d))

format:
	clang-format -i $(C_FILES)

.PHONY: lint lint-format lint-shell lint-python lint-man lint-tidy format $(TIDY_GOALS)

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

# Pages refer to each other, which mandoc would report until they are installed.
lint-man:
	! mandoc -Tlint man/*.[1-8] 2>&1 | grep -v 'STYLE: referenced manual not found'

lint-tidy: $(TIDY_GOALS)

TIDY_FLAGS = $(TEST_FLAGS)
tidy-preload/%: TIDY_FLAGS = $(COMMON) -ffreestanding $(filter -I% -D% -U%,$(SHIM_FLAGS))
tidy-tests/subjects/%: TIDY_FLAGS = $(SUBJECT_FLAGS) $(shell sed -n 's|^// flags:||p' $* | grep -oE ' -(D|I|isystem)[^ ]+')
$(TIDY_GOALS): tidy-%:
	@clang-tidy --quiet $* -- $(TIDY_FLAGS) -fno-caret-diagnostics

format:
	clang-format -i $(C_FILES)

.PHONY: lint lint-format lint-shell lint-python lint-man lint-tidy format $(TIDY_GOALS)

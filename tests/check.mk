# Each file in tests/unit and tests/e2e is a Criterion program of its own.
#
#   make check                    all of them
#   make check-unit, check-e2e    one directory
#   make check-unit/NAME          one file; TEST_ARGS='--filter suite/test' narrows it further
#   make check-sanitized          again under ASan and UBSan; SANITIZED_GOAL=check-unit/NAME for one

TEST_ARGS ?=
SANITIZED_GOAL ?= check
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

TEST_FLAGS = $(COLLECTOR_FLAGS) -Itests -DSOURCE_DIR='"$(CURDIR)"' \
	-DBUILD_DIR='"$(abspath $(BUILD))"' -DSUBJECT_DIR='"$(abspath $(SUBJECT_DIR))"'
UNIT_TESTS := $(patsubst tests/%.c,%,$(sort $(wildcard tests/unit/*.c)))
E2E_TESTS := $(patsubst tests/%.c,%,$(sort $(wildcard tests/e2e/*.c)))
TESTS := $(UNIT_TESTS) $(E2E_TESTS)
SUPPORT_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))

# Through archives, a test links only the code that it uses.
COLLECTOR_ARCHIVE := $(BUILD)/collector.a
SUPPORT_ARCHIVE := $(BUILD)/tests/support.a

$(COLLECTOR_ARCHIVE): $(filter-out %/cli/main.c.o,$(COLLECTOR_OBJECTS))
$(SUPPORT_ARCHIVE): $(SUPPORT_OBJECTS)
$(COLLECTOR_ARCHIVE) $(SUPPORT_ARCHIVE):
	@mkdir -p $(@D) && rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/tests/%.o: tests/%.c
	@mkdir -p $(@D)
	$(CC) $(TEST_FLAGS) $(DEPEND) $(CPPFLAGS) $(CFLAGS) $(SANITIZE) -c -o $@ $<

$(TESTS:%=$(BUILD)/tests/%): %: %.o $(SUPPORT_ARCHIVE) $(COLLECTOR_ARCHIVE)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(COLLECTOR_LIBS) -lcriterion -lm -pthread

check: check-unit check-e2e
check-unit: $(UNIT_TESTS:%=check-%)
check-e2e: $(E2E_TESTS:%=check-%)

$(E2E_TESTS:%=check-%): all
$(TESTS:%=check-%): check-%: $(BUILD)/tests/% subjects
	@tests/support/run-tests $< $(TEST_ARGS)

# A shim that leaves the program's own code unpatched, for the parity test to find fault with.
UNHOOKED_SHIM := $(BUILD)/tests/libfstrace-unhooked.so
check-e2e/parity: $(UNHOOKED_SHIM)
$(UNHOOKED_SHIM): $(SHIM)
	@mkdir -p $(@D)
	$(CC) $(COMMON) $(SHIM_FLAGS) -DFSTRACE_NO_HOOKS $(SHIM_LINK_FLAGS) -o $@ $(SHIM_SOURCES)

check-sanitized: subjects
	$(MAKE) BUILD=$(BUILD)/sanitized SUBJECT_DIR=$(SUBJECT_DIR) CFLAGS='-O1 -g' \
		SANITIZE='$(SANITIZERS)' $(SANITIZED_GOAL)

-include $(wildcard $(BUILD)/tests/*/*.d)
.PHONY: check check-unit check-e2e check-sanitized $(TESTS:%=check-%)

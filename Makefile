VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Werror
COMMON := -std=gnu11 -D_GNU_SOURCE -Iinclude $(WARNINGS) -MMD -MP
COLLECTOR_FLAGS := $(COMMON) -Icollector -DFSTRACE_VERSION='"$(VERSION)"'
COLLECTOR_LIBS := -lbsd -lcjson -lZydis -lzstd
include preload/flags.mk

PROGRAM := $(BUILD)/bin/fstrace
SHIM := $(BUILD)/lib/fstrace/libfstrace.so
COLLECTOR_SOURCES := include/tables.c $(sort $(shell find collector -name '*.c'))
SHIM_SOURCES := include/tables.c $(wildcard preload/*.c preload/x86_64/*.c preload/x86_64/*.S)
COLLECTOR_OBJECTS := $(COLLECTOR_SOURCES:%=$(BUILD)/collector/%.o)
SHIM_OBJECTS := $(SHIM_SOURCES:%=$(BUILD)/shim/%.o)

all: $(PROGRAM) $(SHIM)

$(PROGRAM): $(COLLECTOR_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(COLLECTOR_LIBS)

$(SHIM): $(SHIM_OBJECTS) $(SHIM_LINK_INPUTS)
	@mkdir -p $(@D)
	$(CC) $(SHIM_FLAGS) $(SHIM_LINK_FLAGS) -o $@ $(SHIM_OBJECTS)

$(BUILD)/collector/%.o: %
	@mkdir -p $(@D)
	$(CC) $(COLLECTOR_FLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/shim/%.o: %
	@mkdir -p $(@D)
	$(CC) $(COMMON) $(SHIM_FLAGS) -c -o $@ $<

-include $(COLLECTOR_OBJECTS:.o=.d) $(SHIM_OBJECTS:.o=.d)
.PHONY: all

VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Werror
COMMON := -std=gnu11 -D_GNU_SOURCE -Iinclude $(WARNINGS)
DEPEND := -MMD -MP
COLLECTOR_FLAGS := $(COMMON) -Icollector -DFSTRACE_VERSION='"$(VERSION)"'
COLLECTOR_LIBS := -lbsd -lcjson -lZydis
# ld.so tries an RPATH before LD_LIBRARY_PATH, so a dead directory there cannot hang fstrace itself.
library_directory = $(dir $(realpath $(shell $(CC) -print-file-name=$1)))
RPATH ?= $(sort $(foreach name,libc.so.6 $(COLLECTOR_LIBS:-l%=lib%.so),$(call library_directory,$(name))))
# Sanitizer flags for the collector and its tests. The shim and the subjects never take them.
SANITIZE :=

PROGRAM := $(BUILD)/bin/fstrace
SHIM := $(BUILD)/lib/fstrace/libfstrace.so
SHARED_SOURCES := $(sort $(wildcard include/*.c))
COLLECTOR_SOURCES := $(SHARED_SOURCES) $(sort $(shell find collector -name '*.c'))
SHIM_SOURCES := $(SHARED_SOURCES) $(sort $(wildcard preload/*.c preload/x86_64/*.[cS]))
COLLECTOR_OBJECTS = $(COLLECTOR_SOURCES:%=$(BUILD)/collector/%.o)
SHIM_OBJECTS = $(SHIM_SOURCES:%=$(BUILD)/shim/%.o)

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:
.PHONY: all clean

# Each part keeps its own rules beside its code, and may add to the variables above.
include $(sort $(shell find preload collector -name '*.mk'))
include $(sort $(shell find tests scripts -name '*.mk'))

all: $(PROGRAM) $(SHIM)

# Commands register through a linker set, so an archive would leave them out.
$(PROGRAM): $(COLLECTOR_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -Wl,--disable-new-dtags $(RPATH:%=-Wl,-rpath,%) \
		-o $@ $(COLLECTOR_OBJECTS) $(COLLECTOR_LIBS)

$(SHIM): $(SHIM_OBJECTS) $(SHIM_LINK_INPUTS)
	@mkdir -p $(@D)
	$(CC) $(SHIM_FLAGS) $(SHIM_LINK_FLAGS) -o $@ $(SHIM_OBJECTS)

$(BUILD)/collector/%.o: %
	@mkdir -p $(@D)
	$(CC) $(COLLECTOR_FLAGS) $(DEPEND) $(CPPFLAGS) $(CFLAGS) $(SANITIZE) -c -o $@ $<

$(BUILD)/shim/%.o: % preload/flags.mk
	@mkdir -p $(@D)
	$(CC) $(COMMON) $(DEPEND) $(SHIM_FLAGS) -c -o $@ $<

clean:
	rm -rf $(BUILD)

-include $(COLLECTOR_OBJECTS:.o=.d) $(SHIM_OBJECTS:.o=.d)

# make audit-sites checks the planner against objdump on this machine's ELF files.
# AUDIT_PATHS names other files and directories.

AUDIT_PATHS ?= /usr/bin /usr/lib
SHOW_PLAN := $(BUILD)/bin/show-plan

$(SHOW_PLAN): $(BUILD)/collector/scripts/sites/show-plan.c.o $(BUILD)/collector.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(COLLECTOR_LIBS)

audit-sites: $(SHOW_PLAN)
	python3 -B scripts/sites/audit.py $(SHOW_PLAN) $(AUDIT_PATHS)

-include $(BUILD)/collector/scripts/sites/show-plan.c.d
.PHONY: audit-sites

/* The processes and mounts that a reader has met, numbered afresh from 1. Starts as all zeros. */
#ifndef FSTRACE_TRACE_CATALOG_H
#define FSTRACE_TRACE_CATALOG_H

#include "trace/event.h"
#include "trace/numbered.h"

enum {
    CATALOG_RECENT = 4096
};

struct catalog {
    struct trace_process **in_order;
    uint32_t process_count;
    uint32_t unchanged; /* ids up to this are as in the file, as all are in a whole trace */
    struct numbered renumbered;
    struct numbered mounts;
    uint32_t mount_count;
    struct bytes recent_strings[CATALOG_RECENT];
};

/* These take ids as the file has them, and keep the first description of each. */
void catalog_add_process(struct catalog *catalog, const struct trace_process *process);
const struct trace_mount *catalog_add_mount(struct catalog *catalog,
                                            const struct trace_mount *mount);

/* The new id, or 0 for a process that was not described. */
uint32_t catalog_process_id(const struct catalog *catalog, uint32_t stored_id);

/* By its new id. NULL if there is none. */
const struct trace_process *catalog_process(const struct catalog *catalog, uint32_t id);

void catalog_free(struct catalog *catalog);

#endif

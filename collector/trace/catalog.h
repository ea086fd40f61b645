/* The processes and mounts that a reader has met, numbered afresh from 1. Starts as all zeros. */
#ifndef FSTRACE_TRACE_CATALOG_H
#define FSTRACE_TRACE_CATALOG_H

#include "trace/event.h"
#include "trace/numbered.h"

enum {
    CATALOG_RECENT = 256
};

struct catalog {
    struct numbered processes; /* by the ids in the file */
    struct numbered mounts;
    struct catalog_process *recent[CATALOG_RECENT];
    const struct trace_process **in_order;
    uint32_t process_count;
    uint32_t mount_count;
    void *strings;
};

/* These take ids as the file has them, and keep the first description of each. */
void catalog_add_process(struct catalog *catalog, const struct trace_process *process);
const struct trace_mount *catalog_add_mount(struct catalog *catalog,
                                            const struct trace_mount *mount);

/* NULL and 0 for one that was not described. */
const struct trace_process *catalog_process(struct catalog *catalog, uint32_t stored_id);
uint32_t catalog_process_id(struct catalog *catalog, uint32_t stored_id);

void catalog_free(struct catalog *catalog);

#endif

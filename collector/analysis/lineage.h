/* Remembers who started each process, for events that last only as long as a call. */
#ifndef FSTRACE_ANALYSIS_LINEAGE_H
#define FSTRACE_ANALYSIS_LINEAGE_H

#include "analysis/table.h"

/* One process between its fork or exec and its next exec or end. */
struct image {
    const struct image *parent; /* the one that forked the process, or NULL */
    struct bytes exe;
    int32_t pid;
};

struct lineage {
    struct table images; /* by id */
    struct table exes;
};

#define LINEAGE_INIT ((struct lineage){.images.value_size = sizeof(struct image)})

/* The image of `process`, which lasts until lineage_free. Parents must have been asked for first.
 */
const struct image *lineage_image(struct lineage *lineage, const struct trace_process *process);

void lineage_free(struct lineage *lineage);

/* Who made a call, and how it went. */
struct witness {
    const struct image *image;
    int64_t time;
    int32_t tid;
    uint16_t call;
    uint16_t error;
    uint8_t api;
    uint8_t outcome;
};

struct witness witness_of(struct lineage *lineage, const struct trace_event *event);

#endif

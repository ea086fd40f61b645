/* The payloads of the blocks that hold no events. */
#ifndef FSTRACE_TRACE_FACTS_H
#define FSTRACE_TRACE_FACTS_H

#include "trace/format.h"

/* A file that the user named is part 0; the parts of a stored trace count from 1. */
void put_run(struct buffer *out, const struct trace_run *run, uint32_t part);

/* For free(3). */
struct trace_run *get_run(struct cursor *in, uint32_t *part);

/* How an access ended that was stored as unfinished. */
struct late_outcome {
    uint64_t serial;
    int64_t duration;
    uint16_t error;
    uint16_t flags;
    uint8_t outcome;
    struct bytes *real; /* two, under ACCESS_RESOLVED_LATE; else NULL */
};

void put_outcome(struct buffer *out, const struct trace_access *access);
struct late_outcome get_outcome(struct cursor *in);
void late_outcome_free(struct late_outcome *late);

void put_totals(struct buffer *out, const struct trace_totals *totals);
struct trace_totals get_totals(struct cursor *in);

#endif

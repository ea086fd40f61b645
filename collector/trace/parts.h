/* Finds the files of one trace. All are opened at once, since the store may remove any later. */
#ifndef FSTRACE_TRACE_PARTS_H
#define FSTRACE_TRACE_PARTS_H

#include "trace/part.h"

/* Starts as all zeros. */
struct parts {
    struct part *items; /* in order; some may be missing */
    size_t count;
    struct late_outcomes outcomes; /* of all of them, by serial */
};

/* Returns NULL, or why the trace cannot be read. */
const char *parts_open(struct parts *parts, const char *path);

/* Surveys what was written since, in new parts too. */
void parts_refresh(struct parts *parts, const char *path);

/* NULL if the access has none so far. */
const struct late_outcome *parts_outcome(const struct parts *parts, uint64_t serial);

/* Closes the parts from `first` on, and frees the rest. */
void parts_close(struct parts *parts, size_t first);

#endif

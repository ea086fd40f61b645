/* What a trace does not cover. */
#ifndef FSTRACE_ANALYSIS_COVERAGE_H
#define FSTRACE_ANALYSIS_COVERAGE_H

#include "trace/reader.h"

/* All gaps of one executable and reason; `time` and `pid` are the first one's. */
struct coverage_gap {
    struct trace_gap gap;
    int64_t time;
    int32_t pid; /* or 0 */
    uint64_t count;
};

/* Starts as all zeros. */
struct coverage {
    struct coverage_gap *gaps; /* in order of appearance */
    size_t gap_count;
    enum trace_state state; /* the least whole of the traces */
    void *index;
};

/* Takes note of a gap, and ignores other events. */
void coverage_observe(struct coverage *coverage, const struct trace_event *event);

/* Takes note of how a trace ended. */
void coverage_end(struct coverage *coverage, enum trace_state state);

bool coverage_is_complete(const struct coverage *coverage);
void coverage_free(struct coverage *coverage);

/* The executable that a gap event is about, if that is known. */
struct bytes gap_exe(const struct trace_event *event);

#endif

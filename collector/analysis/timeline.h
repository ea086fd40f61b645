/* When each process lived and made its calls. Memory is bounded by merging calls that are close. */
#ifndef FSTRACE_ANALYSIS_TIMELINE_H
#define FSTRACE_ANALYSIS_TIMELINE_H

#include "trace/event.h"

enum {
    TIMELINE_BARS = 100000
};

/* A process, through all its execs. */
struct lane {
    const struct trace_process **images;
    size_t image_count;
    size_t parent; /* its index plus 1, or 0 */
    int64_t start;
    int64_t end; /* or -1 if it was not seen to end */
    int status;
    uint64_t calls;
    size_t open_bar; /* the index plus 1 of the bar that may take in more calls, or 0 */
};

/* A call, or several of one lane; then `path`, `call` and `error` are the first one's. */
struct bar {
    int64_t start;
    int64_t end; /* -1 if the call never returned */
    struct bytes path;
    uint32_t lane;
    uint32_t count;
    uint32_t failed;
    uint16_t kinds;
    uint16_t call;
    uint16_t error;
};

/* Starts as all zeros. It takes a reader's events, and points to its processes. */
struct timeline {
    struct lane *lanes; /* in order of appearance */
    size_t lane_count;
    struct bar *bars; /* by their start */
    size_t bar_count;
    int64_t grain; /* a merged bar is at most this long; 0 while every call has its own */
    size_t bar_capacity;
    size_t bars_after_merging;
    uint32_t *lane_of; /* by process id, the lane's index plus 1 */
    size_t id_count;
};

void timeline_observe(struct timeline *timeline, const struct trace_event *event);
void timeline_free(struct timeline *timeline);

#endif

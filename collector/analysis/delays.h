/* What made a run slow or lame without blocking it: slow calls, retried locks, the watch limit. */
#ifndef FSTRACE_ANALYSIS_DELAYS_H
#define FSTRACE_ANALYSIS_DELAYS_H

#include "trace/evidence.h"

/* Starts as all zeros, but for `slower_ns`. */
struct delays {
    int64_t slower_ns; /* as for hang_open */
    void *slow_paths;
    void *slow_mounts;
    void *refused_locks;
    void *watchers;
    cJSON *watch_limit; /* the first call that met it */
    uint64_t watch_failures;
};

/* Takes an access. Its process and mounts must last. */
void delays_observe(struct delays *delays, const struct trace_event *event);

/* Adds `slow`, `slow_mounts`, `retried` and `inotify`, to which `counted` (or NULL) contributes. */
void delays_report(struct delays *delays, const cJSON *counted, cJSON *report);

void delays_free(struct delays *delays);

#endif

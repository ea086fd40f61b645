/* A live run of the daemon: as its collector reports it, in the daemon's log, and in `status`. */
#ifndef FSTRACE_OUTPUT_STATUS_H
#define FSTRACE_OUTPUT_STATUS_H

#include "trace/evidence.h"
#include <sys/types.h>

enum run_total {
    TOTAL_ACCESSES,
    TOTAL_STALLS,
    TOTAL_GAPS,
    TOTAL_LOST_RECORDS,
    TOTAL_DROPPED_LINES,
    RUN_TOTALS
};

/* Their names in JSON and in the metrics, and what they count. */
extern const struct run_total_name {
    const char *name;
    const char *meaning;
} run_total_names[RUN_TOTALS];

struct run_status {
    struct bytes trace;
    struct bytes program;
    struct bytes arguments; /* of the first process; only with --args */
    pid_t pid;
    pid_t collector;
    int64_t started_ns; /* CLOCK_REALTIME */
    int64_t since;      /* the same moment on CLOCK_MONOTONIC */
    uint64_t totals[RUN_TOTALS];
};

void run_status_free(struct run_status *status);

/* Writes its members into an open object. */
void json_run_status(struct json *json, const struct run_status *status);

/* Reads them back, but for `arguments` and `started_ns`. The bytes last as long as `object`. */
struct run_status run_status_from(const cJSON *object);

/* A gap, as of now, that the trace itself cannot hold. */
struct trace_event run_status_gap(const struct run_status *status, const char *reason);

/* Appends the event's line of `log --json`, led by what tells its run from the others. */
void add_daemon_log_line(struct buffer *lines, const struct run_status *status,
                         const struct trace_event *event, bool arguments);

/* Prints as text what `status --json` prints. */
void print_status(FILE *out, const cJSON *status);

#endif

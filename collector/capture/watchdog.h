/*
 * Finds the threads of a run that are stuck on a file. It stores a stall event for each, and a note
 * when that ends. All that it hands out is evidence (trace/evidence.h), which lasts for the call.
 */
#ifndef FSTRACE_CAPTURE_WATCHDOG_H
#define FSTRACE_CAPTURE_WATCHDOG_H

#include "capture/run.h"
#include "host/examine.h"

struct watchdog;

typedef void evidence_visitor(void *context, const cJSON *evidence);

struct watchdog_listener {
    evidence_visitor *blocked; /* an array of what was found at one time */
    evidence_visitor *ended;   /* one of those, with its `outcome` and final `seconds` */
    void *context;
};

/* Whoever drives the run drives its watchdog. With a `stall_ns` of 0 it only surveys. */
struct watchdog *watchdog_open(struct run *run, int64_t stall_ns,
                               struct watchdog_listener listener);

/* To be given each event of the run's observer. */
void watchdog_observe(struct watchdog *watchdog, const struct trace_event *event);

/* To be called after each run_step. Never blocks. */
void watchdog_step(struct watchdog *watchdog);

/* Visits what was reported and is still blocked, with `seconds` as of now. */
void watchdog_each_blocked(struct watchdog *watchdog, evidence_visitor *visit, void *context);

/*
 * Looks at all threads of `pids` whatever the threshold, and steps the run meanwhile. Stores what
 * is newly found blocked, and what the others wait on. The caller frees the result of survey().
 */
cJSON *watchdog_survey(struct watchdog *watchdog, const struct id_list *pids, int64_t patience_ns);

/* Before run_close. */
void watchdog_close(struct watchdog *watchdog);

#endif

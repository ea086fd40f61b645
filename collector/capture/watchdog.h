/* Finds the threads of a run that are stuck on a file, and stores a stall event for each. */
#ifndef FSTRACE_CAPTURE_WATCHDOG_H
#define FSTRACE_CAPTURE_WATCHDOG_H

#include "capture/run.h"

struct watchdog;

/* Whoever drives the run drives its watchdog. */
struct watchdog *watchdog_open(struct run *run, int64_t stall_ns);

/* To be given each event of the run's observer. */
void watchdog_observe(struct watchdog *watchdog, const struct trace_event *event);

/* To be called after each run_step. Never blocks. */
void watchdog_step(struct watchdog *watchdog);

void watchdog_close(struct watchdog *watchdog);

#endif

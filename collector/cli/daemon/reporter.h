/*
 * How a run's collector keeps the daemon informed. It never waits for the daemon, and if that is
 * killed it holds its news until it finds the next one.
 */
#ifndef FSTRACE_CLI_DAEMON_REPORTER_H
#define FSTRACE_CLI_DAEMON_REPORTER_H

#include "cli/stalls.h"

struct reporter;

/* Takes over `link_fd`. `first` is the run's first process; `arguments` is --args. */
struct reporter *reporter_open(int link_fd, const struct run *run, pid_t first, bool arguments);

/* To be given each event of the run's observer, those of run_close too. */
void reporter_observe(struct reporter *reporter, const struct trace_event *event);

/* To be called before the first process joins, and after each run_step. */
void reporter_step(struct reporter *reporter, const struct stalls *stalls);

/* After run_close, with its result. Waits a moment for the daemon to take the last news. */
void reporter_close(struct reporter *reporter, int write_error);

#endif

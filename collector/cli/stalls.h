/*
 * What a recorder does about stalls: it owns the run's watchdog, tells of what that finds, runs the
 * user's hook, and ends a run that has timed out.
 */
#ifndef FSTRACE_CLI_STALLS_H
#define FSTRACE_CLI_STALLS_H

#include "capture/run.h"

struct stalls;

struct stalls_options {
    int64_t stall_ns;
    bool print;     /* reports, and calls that return after all, on stderr */
    bool arguments; /* reports hold the commands' arguments, not only the programs' names */
    /*
     * Run by sh -c for each report, untraced, below an errand. Its stdin is the report, in the form
     * of `hang --json`, and its output goes to stderr. May be NULL.
     */
    const char *on_stall;
};

/* Stalls are stored in the run, so its observer sees each as an EVENT_STALL. */
struct stalls *stalls_open(struct run *run, const struct stalls_options *options);

/* To be given each event of the run's observer. */
void stalls_observe(struct stalls *stalls, const struct trace_event *event);

/* To be called after each run_step. Never blocks. */
void stalls_step(struct stalls *stalls);

/* A call that was reported and has not returned. The strings last only for the visit. */
struct blocked_call {
    int32_t pid;
    int32_t tid;
    int64_t since; /* on the clock of run_now */
    const char *exe;
    const char *syscall;
    const char *path;        /* "" if unknown, as are the next two */
    const char *mount_point; /* like `exe` and `path`, raw bytes */
    const char *mount_type;
    const char *evidence; /* JSON: an element of `blocked`, as stored */
};

/* Visits what is blocked right now, in the order of the reports. */
typedef void blocked_call_visitor(void *context, const struct blocked_call *call);
void stalls_each_blocked(const struct stalls *stalls, blocked_call_visitor *visit, void *context);

/*
 * For --timeout. Reports on stderr what the tree is blocked on or waits for, sends SIGTERM and then
 * SIGKILL to all the caller's descendants but errands, and names those that cannot die. It drives
 * run_step itself, and returns in about 2 s at most.
 */
void stalls_time_out(struct stalls *stalls);

/* Before run_close, whose events must not be passed on. A hook that still runs is left to finish.
 */
void stalls_close(struct stalls *stalls);

#endif

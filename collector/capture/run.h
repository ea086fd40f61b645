/*
 * The collector of one process tree: it drains the channel, follows processes and writes the trace.
 * It has one thread, and a process holds one run: it takes SIGCHLD and SIGIO and reaps all
 * children.
 */
#ifndef FSTRACE_CAPTURE_RUN_H
#define FSTRACE_CAPTURE_RUN_H

#include "trace/event.h"
#include <sys/types.h>

struct run;

struct run_options {
    const char *output; /* NULL for a new trace in the store */
    struct trace_run
        facts; /* the run fills in started_ns and home_real, and makes tmpdir a fingerprint */
    bool ptrace_only;
    /*
     * Sees each event as it is stored. A slow access comes first as ACCESS_PROVISIONAL, and once
     * more when it ends or the run does. Processes and mounts last only for the call. May be NULL.
     */
    void (*observe)(void *context, const struct trace_event *event);
    void *context;
};

/* Opens the trace, the channel and the socket. NULL after saying why on stderr. */
struct run *run_open(const struct run_options *options);

const struct trace_run *run_facts(const struct run *run);
const char *run_trace_path(const struct run *run);

/* The memfd that the first process must be given, to join. */
int run_channel(const struct run *run);

/* Names the first process, before it joins. It is the caller's child or, for a daemon, a peer. */
void run_expect(struct run *run, pid_t pid);

/* Waits up to 20 ms for something to do, and does it. */
void run_step(struct run *run);

/* Ends the wait of run_step. Safe in a signal handler. */
void run_wake(void);

/* Whether the first process has ended, and if so its wait status or STATUS_UNKNOWN. */
bool run_first_ended(const struct run *run, int *status);

/* The signal that has stopped the first process since the last call of this, or 0. */
int run_first_stop(struct run *run);

/* Whether any process of the tree is still alive. */
bool run_has_processes(const struct run *run);

/* Nanoseconds from the start of the run to the last step, up to which all records are known. */
int64_t run_now(const struct run *run);

/* Names the processes that go on as gaps and completes the trace. Returns 0 or a write's errno. */
int run_close(struct run *run);

/* For the watchdog. */

/* Stores a stall, note or gap event, and shows it to the observer. A stall is synced to disk. */
void run_store(struct run *run, const struct trace_event *event);

/* The live process with this pid, or NULL. */
const struct trace_process *run_process(const struct run *run, pid_t pid);

typedef void run_process_visitor(void *context, const struct trace_process *process);
void run_each_process(const struct run *run, run_process_visitor *visit, void *context);

/* Visits the accesses of live threads that are stored as unfinished, oldest first. Any that has
 * been pending for 70 ms is. */
typedef void run_access_visitor(void *context, const struct trace_event *event);
void run_each_pending(const struct run *run, run_access_visitor *visit, void *context);

/* What the thread last closed, which /proc no longer shows while close blocks. False if unknown. */
bool run_last_closed(const struct run *run, pid_t pid, pid_t tid, struct trace_name *name);

#endif

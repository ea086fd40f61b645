/* Ptrace brings the shim into programs that no loader will, and traces what cannot be hooked. */
#ifndef FSTRACE_CAPTURE_PTRACE_H
#define FSTRACE_CAPTURE_PTRACE_H

#include "record.h"
#include <sys/types.h>

struct tracer;

/* What the tracer needs of its run. */
struct tracer_host {
    void *context;
    /*
     * Takes a record as the shim would have made it, with pids and tids as the collector sees them
     * and `time` left 0. The record is resolved before this returns. An image may be spoken for
     * once it is given to the tracer, or announced by RECORD_HELLO or RECORD_FORK and RECORD_BIRTH.
     */
    void (*submit)(void *context, struct record *record);
    uint32_t (*new_image)(void *context);
    int channel_fd;
    const char *shim_path;
    bool ptrace_only; /* otherwise the engine hands a process back to the shim at its next exec */
};

struct tracer *tracer_open(const struct tracer_host *host);

/*
 * REQUEST_ESCORT: attaches to `tid`, which waits for the answer and then calls exec. That exec is
 * recorded already. If it succeeds, the tracer starts the shim (protocol.h) and lets go. Under
 * HANDOVER_STAY, or where the shim cannot be started, it says hello for the new image and traces
 * that and its descendants. False if it cannot attach.
 */
bool tracer_escort(struct tracer *tracer, pid_t tid, const struct handover *handover);

/* REQUEST_WITHDRAW: the escorted exec has failed. The thread is let go before it runs on. */
void tracer_withdraw(struct tracer *tracer, pid_t tid);

/* REQUEST_TAKE_OVER: traces all threads of `pid` as `image`, and their descendants, from now on.
 * The shim in it falls silent. False if it cannot attach. */
bool tracer_take_over(struct tracer *tracer, pid_t pid, uint32_t image);

/*
 * REQUEST_RELEASE: the hooked thread `asker` wants to attach to the one that it knows as `tid`.
 * Starts to let go of that one's process. True for as long as the thread is still a tracee.
 */
bool tracer_release(struct tracer *tracer, pid_t asker, pid_t tid);

/*
 * Is given every status that waitpid reports, whether or not of a tracee. True for a stop that only
 * a tracer sees, such as that for a SIGTSTP which the process may yet catch.
 */
bool tracer_handle(struct tracer *tracer, pid_t tid, int status);

/* Resumes the tracees that waited for an errand, whose end raises SIGIO. Call it in each step. */
void tracer_step(struct tracer *tracer);

/* Lets all tracees go on unharmed, without waiting for one that is stuck. */
void tracer_close(struct tracer *tracer);

#endif

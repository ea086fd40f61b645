/* How processes come under the engine and leave it: clone, exec, death and letting go. */
#ifndef FSTRACE_CAPTURE_PTRACE_FAMILY_H
#define FSTRACE_CAPTURE_PTRACE_FAMILY_H

#include "capture/ptrace/tracee.h"

/* Attaches to all threads of a running process. False if it reached none. */
bool family_take_over(struct tracer *tracer, pid_t pid, uint32_t image);

/* `parent` is stopped at the event of a clone that made `tid`. */
void family_at_clone(struct thread *parent, pid_t tid);

/* Puts a thread that has just made an exec under the engine, and announces its new image. */
void family_start_image(struct thread *thread, uint32_t previous);

/* Frees a thread that has ended with this wait status. */
void family_at_death(struct thread *thread, int status);

/* Names the gap, and lets go of each thread of `member`'s process at its next stop. */
void family_release(struct thread *member, enum gap_cause cause, bool after_exec);

/* Holds a stopped thread until the others of the released process `pid` are let go. */
void family_await_release(struct thread *thread, pid_t pid);

/*
 * Resumes the held threads that have nothing more to wait for, up to the first newborn among them,
 * which it returns: that one's first stop is still to be handled.
 */
struct thread *family_settle(struct tracer *tracer);

#endif

/* A thread has one tracer, so the engine gives way to a subject that uses ptrace itself. */
#ifndef FSTRACE_CAPTURE_PTRACE_RIVALS_H
#define FSTRACE_CAPTURE_PTRACE_RIVALS_H

#include "capture/ptrace/tracee.h"

/*
 * If the call that the thread has entered needs a tracee to be free, releases that one's process,
 * holds the thread meanwhile and returns true.
 */
bool rivals_make_way(struct thread *thread);

#endif

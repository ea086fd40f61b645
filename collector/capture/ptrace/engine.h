/* Turns a thread's syscall stops into the records that the shim would have made. */
#ifndef FSTRACE_CAPTURE_PTRACE_ENGINE_H
#define FSTRACE_CAPTURE_PTRACE_ENGINE_H

#include "capture/ptrace/tracee.h"

/* Takes a stopped thread, and resumes it, holds it or lets it go. */
void engine_at_syscall(struct thread *thread, const struct __ptrace_syscall_info *stop);

#endif

/* At each exec of a tracee, brings the shim in and lets go, or else has the engine go on. */
#ifndef FSTRACE_CAPTURE_PTRACE_ESCORT_H
#define FSTRACE_CAPTURE_PTRACE_ESCORT_H

#include "capture/ptrace/tracee.h"

/* Each takes a stopped thread, and resumes it or lets it go. */
void escort_at_syscall(struct thread *thread, const struct __ptrace_syscall_info *stop);
void escort_at_exec(struct thread *thread);

#endif

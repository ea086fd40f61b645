/* Stays with one thread from just before its exec until the shim is on its way in. */
#ifndef FSTRACE_CAPTURE_PTRACE_ESCORT_H
#define FSTRACE_CAPTURE_PTRACE_ESCORT_H

#include "capture/ptrace/tracee.h"

/* Each takes a stopped thread, and resumes it or lets it go. */
void escort_at_syscall(struct thread *thread, const struct __ptrace_syscall_info *stop);
void escort_at_exec(struct thread *thread);

#endif

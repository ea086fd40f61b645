/* An exec under ptrace gains no privilege, so the engine must know beforehand if one would. */
#ifndef FSTRACE_CAPTURE_PTRACE_PRIVILEGE_H
#define FSTRACE_CAPTURE_PTRACE_PRIVILEGE_H

#include "capture/ptrace/tracee.h"

/* Takes a thread stopped at the entry of an exec. It goes on traced or, for privilege, let go. */
void privilege_guard_exec(struct thread *thread, int directory, const char *path);

#endif

/* Getting the shim, or failing that the ptrace engine, into the next image. */
#ifndef FSTRACE_PRELOAD_EXEC_H
#define FSTRACE_PRELOAD_EXEC_H

#include "thread.h"

/* Makes the execve or execveat, which is recorded already. Returns only if it fails. */
long exec_perform(const struct frame *frame, struct thread *thread);

#endif

/* Follows a tracee's io_uring rings through io_rings.h. */
#ifndef FSTRACE_CAPTURE_PTRACE_URING_H
#define FSTRACE_CAPTURE_PTRACE_URING_H

#include "capture/ptrace/tracee.h"

/* For every syscall, before its own record. May be called again after a memory_fetch. */
void uring_at_entry(struct thread *thread);

/* For a syscall of the table. */
void uring_at_exit(struct thread *thread, int64_t result);

#endif

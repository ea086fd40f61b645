/* Tells the collector what a descriptor is when no recorded call made it. */
#ifndef FSTRACE_CAPTURE_PTRACE_DESCRIPTORS_H
#define FSTRACE_CAPTURE_PTRACE_DESCRIPTORS_H

#include "capture/ptrace/tracee.h"

/* Before a record that names `fd`. */
void descriptors_introduce(const struct thread *thread, int fd);

/* Follows the thread's call, which has returned `result`. */
void descriptors_follow(const struct thread *thread, int64_t result);

#endif

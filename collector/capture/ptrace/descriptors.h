/* Tells the collector what a descriptor is when no recorded call made it. */
#ifndef FSTRACE_CAPTURE_PTRACE_DESCRIPTORS_H
#define FSTRACE_CAPTURE_PTRACE_DESCRIPTORS_H

#include "capture/ptrace/tracee.h"

/* Before a record that names `fd`. */
void descriptors_introduce(const struct thread *thread, int fd);

/* Likewise for one in a path such as /dev/fd/N or /proc/self/fd/N/name. */
void descriptors_introduce_in(const struct thread *thread, const char *path, size_t length);

void descriptors_set_known(struct process *process, uint32_t fd, bool known);

/* Follows the thread's call, which has returned `result`. */
void descriptors_follow(const struct thread *thread, int64_t result);

#endif

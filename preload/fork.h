/* Following processes from their fork to their end. */
#ifndef FSTRACE_PRELOAD_FORK_H
#define FSTRACE_PRELOAD_FORK_H

#include "thread.h"

bool hook_clone(struct frame *frame);
bool hook_wait(struct frame *frame);

/* Announces the calling process, which has found that it is a new one. Returns its image. */
uint32_t child_is_born(struct thread *thread, int32_t pid);

#endif

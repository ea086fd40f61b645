/*
 * A subject's seccomp filter may kill it for a syscall that only the shim makes. So the shim keeps
 * a copy of each filter and runs it before a call of its own.
 */
#ifndef FSTRACE_PRELOAD_FILTER_H
#define FSTRACE_PRELOAD_FILTER_H

#include "shim.h"
#include <linux/seccomp.h>

bool filters_allow(struct seccomp_data *call);

/* Whether a new image, which inherits the filters but not their copies, can run the shim. */
bool filters_allow_new_shim(void);

/* For prctl and seccomp. */
bool hook_confine(struct frame *frame);

#endif

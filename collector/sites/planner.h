/* From a file to its patch plan. */
#ifndef FSTRACE_SITES_PLANNER_H
#define FSTRACE_SITES_PLANNER_H

#include "plan.h"
#include <stddef.h>

/*
 * Plans the regular file open at `fd`; the caller frees the result. Any content gives a plan, at
 * worst an unsound one. Reads the file, so it may block: call it in an errand.
 */
struct plan *plan_file(int fd);

/* Whether the `size` bytes at `plan` are one plan whose counts and offsets all stay within it. */
bool plan_is_well_formed(const struct plan *plan, size_t size);

#endif

/* From a file to its patch plan. */
#ifndef FSTRACE_SITES_PLANNER_H
#define FSTRACE_SITES_PLANNER_H

#include "plan.h"
#include <stddef.h>

/* A flag of a plan whose file may change without a new identity. The cache refuses such a plan. */
enum {
    PLAN_UNSETTLED = 1 << 15
};

/*
 * Plans the regular file open at `fd`; the caller frees the result. Any content gives a plan, at
 * worst an unsound one. Reads the file, so it may block: call it in an errand.
 */
struct plan *plan_file(int fd);

/* Likewise for a file's content. The plan has no identity. */
struct plan *plan_content(const uint8_t *bytes, size_t size);

/* Whether the `size` bytes at `plan` are one plan whose counts and offsets all stay within it. */
bool plan_is_well_formed(const struct plan *plan, size_t size);

#endif

/* Keeps plans between runs, in the store. Many runs may use it at once. */
#ifndef FSTRACE_SITES_CACHE_H
#define FSTRACE_SITES_CACHE_H

#include "plan.h"

#define PLAN_CACHE_NAME "plans"

/* In bytes. The older half is dropped when the file is full. */
enum {
    PLAN_CACHE_LIMIT = 1 << 20
};

/* Calls `take` for each intact plan that this build's planner stored in the directory. */
void plan_cache_load(int directory, void (*take)(void *context, const struct plan *plan),
                     void *context);

/* A failure only costs time, so it is silent. */
void plan_cache_store(int directory, const struct plan *plan);

#endif

/* Assembles samples for the planner's tests. Needs a scratch directory. */
#ifndef FSTRACE_SUPPORT_SAMPLES_H
#define FSTRACE_SUPPORT_SAMPLES_H

#include "sites/planner.h"

/*
 * Links `source` after a `_start` and these macros, and returns the path of the program:
 *
 *   FUNCTION ... END    bounds with unwind information, as a compiler gives them
 *   PATCH               a patch is expected to start here
 */
const char *sample_build(const char *source, const char *link_flags);

/* Asserts that it is well formed. It lasts until the test ends. */
const struct plan *sample_plan(const char *path);

/* Asserts that the patches start where the last sample that was built has PATCH, and only there. */
void assert_patched_as_marked(const struct plan *plan);

/* The plan of a stripped sample, which must be sound and patched as marked. */
const struct plan *assert_sound(const char *source);
void assert_unsound(const char *source);

/* Leaves the file with program headers only. */
void sample_drop_sections(const char *path);

#endif

/*
 * Finds the other ways to what deny rules guard. A rule may name a file through a symlink that the
 * subject resolves by itself, and a file may be renamed, linked or mounted before it is read.
 */
#ifndef FSTRACE_ANALYSIS_ROUTES_H
#define FSTRACE_ANALYSIS_ROUTES_H

#include "analysis/aliases.h"
#include "analysis/glob.h"

struct routes {
    struct aliases aliases;
    const struct trace_run *run;
    const struct glob **guarded;
    size_t guarded_count;
    struct table fresh; /* bool: all that the file holds was put there by the run */
    struct view *view;
};

void routes_init(struct routes *routes, const struct trace_run *run);
void routes_free(struct routes *routes);

/* `glob` must outlive the routes. Looks at where its fixed directories lead on this machine. */
void routes_guard(struct routes *routes, const struct glob *glob);

/* To be given each access, after it was judged. */
void routes_observe(struct routes *routes, const struct trace_access *access);

#endif

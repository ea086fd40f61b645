/* A report's rows as a tree of directories, opened as far as fits in some number of lines. */
#ifndef FSTRACE_ANALYSIS_TREE_H
#define FSTRACE_ANALYSIS_TREE_H

#include "analysis/report.h"

/* A run of directories with one child each is one branch. */
struct branch {
    struct bytes path; /* lies in a row's path, and has no NUL after it */
    struct tally tally;
    const struct path_row **rows;
    struct branch *children; /* those that are shown, in order */
    size_t child_count;
    struct tally hidden; /* of the other children */
    size_t hidden_count;
    unsigned rank; /* the lower, the sooner it opens */
};

/* The children of the result are HOME, the cwd and the rest. SIZE_MAX lines open all. */
struct branch *tree_open(const struct report *report, size_t lines);
void tree_close(struct branch *tree);

static inline bool branch_is_leaf(const struct branch *branch)
{
    return branch->tally.reached == 1;
}

#endif

/* How two groups of runs compare on one path. */
#ifndef FSTRACE_ANALYSIS_DIFF_H
#define FSTRACE_ANALYSIS_DIFF_H

#include "analysis/corpus.h"

enum standing {
    STANDING_CHANGED,
    STANDING_ONLY_A,
    STANDING_ONLY_B,
    STANDING_BOTH,
    STANDING_FLAKY,
    STANDINGS
};

/* A difference is what every run of one side does and no run of the other. */
struct comparison {
    unsigned standings;     /* bits; STANDING_FLAKY may come with another */
    unsigned steady[SIDES]; /* deeds of every run */
    unsigned seen[SIDES];   /* deeds of any run */
    unsigned flaky_deeds;
    unsigned flaky_runs[SIDES]; /* how many did what is flaky */
};

struct comparison compare_sides(const struct corpus *corpus, const struct general_path *path);

/* Counts the paths of each standing. Returns whether the sides differ. */
bool count_standings(const struct corpus *corpus, size_t counts[STANDINGS]);

#endif

/* Chooses a few globs that cover all that the runs of a corpus did, as tightly as few can. */
#ifndef FSTRACE_ANALYSIS_LEARN_H
#define FSTRACE_ANALYSIS_LEARN_H

#include "analysis/check.h"
#include "analysis/corpus.h"

/* What the `marks` of a path mean afterwards: the kinds to allow there. */
enum {
    ALLOW_ITSELF,
    ALLOW_WITHIN,
};

/* Starts as all zeros, but for the corpus. */
struct lesson {
    struct corpus *corpus;
    struct table sought; /* keys: the names of programs that were looked for along a PATH */
    struct table unseen; /* keys: the executables whose gaps must be accepted */
};

/* For a check's `on_offence`, with a lesson: whatever offends is what the policy must allow. */
void learn_offence(void *lesson, const struct trace_access *access, const struct offence *offence);

/* Takes the gaps of a check that has ended. False if its run would not pass even so. */
bool learn_gaps(struct lesson *lesson, const struct check *check);

/* After corpus_finish. */
void learn_allows(struct corpus *corpus);

#endif

/* Chooses a few globs that cover all that the runs of a corpus did, as tightly as few can. */
#ifndef FSTRACE_ANALYSIS_LEARN_H
#define FSTRACE_ANALYSIS_LEARN_H

#include "analysis/corpus.h"

/* What the `marks` of a path mean afterwards: the kinds to allow there. */
enum {
    ALLOW_ITSELF,
    ALLOW_WITHIN,
};

void learn_allows(struct corpus *corpus);

#endif

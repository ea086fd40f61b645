/* The part of a glob that follows its fixed directories, matched without backtracking. */
#ifndef FSTRACE_ANALYSIS_WILDCARD_H
#define FSTRACE_ANALYSIS_WILDCARD_H

#include "trace/event.h"

enum {
    WILDCARD_LIMIT = 2047 /* bytes of pattern */
};

struct wildcard;

/* `pattern` is empty or starts with a slash, keeps to the limit and has no braces left to expand.
 */
struct wildcard *wildcard_compile(const char *pattern);
void wildcard_free(struct wildcard *wildcard);

/* With `or_below`, whether `text` matches as it is or with more names after it. */
bool wildcard_match(const struct wildcard *wildcard, struct bytes text, bool or_below);

#endif

/* How two groups of runs compare. */
#ifndef FSTRACE_OUTPUT_DIFF_H
#define FSTRACE_OUTPUT_DIFF_H

#include "analysis/coverage.h"
#include "analysis/diff.h"
#include "trace/json.h"

/* Without `all`, noise is counted, and of what is no difference only the most telling is listed. */
void print_diff(FILE *out, const struct corpus *corpus, const struct coverage *coverage, bool all);
void json_diff(struct json *json, const struct corpus *corpus, const struct coverage *coverage);

#endif

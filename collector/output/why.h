/* Who reached a path. */
#ifndef FSTRACE_OUTPUT_WHY_H
#define FSTRACE_OUTPUT_WHY_H

#include "analysis/coverage.h"
#include "analysis/why.h"
#include "trace/json.h"

/* `path` is what was asked for. Without `all`, only the first visits are shown. */
void print_why(FILE *out, const char *path, const struct why *why, const struct coverage *coverage,
               bool all);
void json_why(struct json *json, const struct why *why, const struct coverage *coverage);

#endif

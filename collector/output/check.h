/* The verdict on a run, and the grounds for it. */
#ifndef FSTRACE_OUTPUT_CHECK_H
#define FSTRACE_OUTPUT_CHECK_H

#include "analysis/check.h"
#include "trace/json.h"

/* `lead` starts the first line. Without `all`, only the first paths of each rule are listed. */
void print_check(FILE *out, const char *lead, const struct check *check, bool all);

/* `coverage` has the accepted gaps too. */
void json_check(struct json *json, const struct check *check, const struct coverage *coverage);

#endif

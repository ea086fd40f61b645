/* For the tests of report, why, check and diff. */
#ifndef FSTRACE_SUPPORT_AUDIT_H
#define FSTRACE_SUPPORT_AUDIT_H

#include "support/e2e.h"

/* Traces a shell script that must succeed, and returns the trace's path. */
const char *trace_of(const char *script);

/* The first object in the array `list` whose "path" matches the fnmatch(3) pattern, or NULL. */
const cJSON *listed(const cJSON *object, const char *list, const char *pattern);

#endif

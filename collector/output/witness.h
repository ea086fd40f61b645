/* Says who made a call. */
#ifndef FSTRACE_OUTPUT_WITNESS_H
#define FSTRACE_OUTPUT_WITNESS_H

#include "analysis/lineage.h"
#include "trace/json.h"

/* "make[70] > sh[71] > cc[72]", and the thread if it is not the main one. As text.h's. */
const char *text_chain(const struct witness *witness);

/* "openat in fopen failed with ENOENT at 12 ms". As text.h's. */
const char *text_call(const struct witness *witness);

/* Adds "time", "pid", "tid", "exe", "chain", "syscall", "api", "outcome" and "errno". */
void json_witness(struct json *json, const struct witness *witness);

#endif

/* Says what a trace does not cover. */
#ifndef FSTRACE_OUTPUT_COVERAGE_H
#define FSTRACE_OUTPUT_COVERAGE_H

#include "analysis/coverage.h"
#include "trace/json.h"

/* Adds the members "complete", "state" and "gaps" to an open object. */
void json_coverage(struct json *json, const struct coverage *coverage);

/* Adds the members "exe", "reason" and "lost". */
void json_gap(struct json *json, const struct trace_gap *gap);

/* "whole", "live", "cut" or "damaged". */
const char *state_name(enum trace_state state);

/* "the trace is cut short" and the like; "" for a whole one. */
const char *state_flaw(enum trace_state state);

/* "coverage complete", "coverage incomplete: 2 gaps; the trace is cut short". As text.h's. */
const char *text_coverage(const struct coverage *coverage);

/* "/usr/bin/sudo: set-id program". `run` may be NULL. As text.h's. */
const char *text_gap(const struct trace_run *run, const struct trace_gap *gap);

/* An indented line for each of the first `limit` gaps, and one that counts the rest. */
void print_gaps(FILE *out, const struct trace_run *run, const struct coverage *coverage,
                size_t limit);

#endif

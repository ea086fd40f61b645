/* What a run reached. */
#ifndef FSTRACE_OUTPUT_REPORT_H
#define FSTRACE_OUTPUT_REPORT_H

#include "analysis/report.h"
#include "trace/json.h"

/* A tree takes about `lines` in all; SIZE_MAX opens all of it. */
void print_report(FILE *out, const struct report *report, const struct coverage *coverage,
                  size_t lines);

/* Nothing is folded out of "paths". */
void json_report(struct json *json, const struct report *report, const struct coverage *coverage,
                 size_t lines);

#endif

/* The lines that close a recorded run. */
#ifndef FSTRACE_OUTPUT_SUMMARY_H
#define FSTRACE_OUTPUT_SUMMARY_H

#include "analysis/summary.h"
#include <stdio.h>

/* All but the line that names the trace. If writing failed, call coverage_end on its coverage. */
void print_summary(FILE *out, const struct summary *summary, int64_t duration);

/* Only its table. */
void print_summary_places(FILE *out, const struct summary *summary);

#endif

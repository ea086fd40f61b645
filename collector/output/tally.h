/* Tables that set loaded beside reached. */
#ifndef FSTRACE_OUTPUT_TALLY_H
#define FSTRACE_OUTPUT_TALLY_H

#include "analysis/summary.h"
#include <stdio.h>

/* `heading` stands over the labels. */
void print_tally_heading(FILE *out, const char *heading);

/* The numbers come first, so that a label of any length leaves them in line. `note` may be NULL. */
void print_tally(FILE *out, const struct tally *tally, const char *label, size_t label_width,
                 const char *note);

/* "probed only", or the kinds other than probe. */
const char *text_kinds(unsigned kinds);

/* "once", "8 times". As text.h's. */
const char *text_times(uint64_t count);

#endif

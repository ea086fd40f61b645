/* Writes the paths of a corpus. */
#ifndef FSTRACE_OUTPUT_GENERAL_H
#define FSTRACE_OUTPUT_GENERAL_H

#include "analysis/corpus.h"

/* "~/logs/<time>.log", not yet escaped. Takes the place of what `buffer` holds. */
struct bytes general_text(struct buffer *buffer, const struct general_path *path);

/* A glob that matches all that it stands for, as printable text that is safe in a policy. */
struct bytes general_glob(struct buffer *buffer, const struct general_path *path);

/* Appends part of a path in that form. */
void add_policy_text(struct buffer *buffer, struct bytes text);

#endif

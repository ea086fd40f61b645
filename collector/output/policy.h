/* Writes a policy that was learned from runs. */
#ifndef FSTRACE_OUTPUT_POLICY_H
#define FSTRACE_OUTPUT_POLICY_H

#include "analysis/learn.h"
#include "analysis/rules.h"
#include <stdio.h>

/* The rules that learning started from, the allows of learn_allows, and an accept-gap for each key
 * of `unseen`. */
void print_policy(FILE *out, const struct rules *rules, const struct corpus *corpus,
                  const struct table *unseen);

#endif

/* Writes a policy that was learned from runs. */
#ifndef FSTRACE_OUTPUT_POLICY_H
#define FSTRACE_OUTPUT_POLICY_H

#include "analysis/learn.h"
#include "analysis/rules.h"
#include <stdio.h>

/* The rules that learning started from, and then what it found. */
void print_policy(FILE *out, const struct rules *rules, const struct lesson *lesson);

#endif

/* The rule options, which `check` and `record` share. */
#ifndef FSTRACE_CLI_RULES_H
#define FSTRACE_CLI_RULES_H

#include "analysis/check.h"
#include "cli/options.h"

/* --deny, --allow, --require, --policy, --accept-gap. A wrong rule ends the program at once. */
extern const struct command_option rule_options[];
extern struct rules given_rules;

/* Whether any of the options was given, even a policy that is empty. */
bool rules_given(void);

/*
 * Starts to hold a run against the rules; `run` must outlive the check. Returns NULL after saying
 * why on stderr if no rule could fail or one cannot apply, like `~` without a HOME.
 */
struct check *rules_start(const struct trace_run *run);

#endif

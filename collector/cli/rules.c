#include "cli/rules.h"

#include "output/text.h"
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    POLICY_LIMIT = 4 << 20,
    READ_SIZE = 64 << 10,
    QUOTED_LIMIT = 200
};

struct rules given_rules;
static bool policy_given;

static const char *take_rule(void *target, const char *text)
{
    return rules_add(&given_rules, *(enum rule_verb *)target, bytes_of(text));
}

static const char *read_policy(const char *path, struct buffer *policy)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return strerror(errno);
    while (policy->length <= POLICY_LIMIT && !feof(file) && !ferror(file))
        policy->length += fread(buffer_reserve(policy, READ_SIZE), 1, READ_SIZE, file);
    const char *problem = ferror(file) ? strerror(errno) : NULL;
    fclose(file);
    return policy->length > POLICY_LIMIT ? "a policy is at most 4 MiB" : problem;
}

static const char *take_policy(void *target, const char *path)
{
    (void)target;
    struct buffer policy = {0};
    const char *problem = read_policy(path, &policy);
    size_t line;
    struct bytes wrong;
    const char *fault =
        problem ? NULL : rules_add_policy(&given_rules, path, buffer_bytes(&policy), &line, &wrong);
    if (fault) {
        wrong.length = wrong.length < QUOTED_LIMIT ? wrong.length : QUOTED_LIMIT;
        errx(failure_status, "%s:%zu: %s%s%s", text_escaped(bytes_of(path)), line, fault,
             wrong.length ? "\n  " : "", text_escaped(wrong));
    }
    buffer_free(&policy);
    policy_given = true;
    return problem;
}

static enum rule_verb verbs[] = {RULE_DENY, RULE_ALLOW, RULE_REQUIRE, RULE_ACCEPT_GAP};

const struct command_option rule_options[] = {
    {0, "deny", "KINDS:GLOB", "fail on any such attempt: read:~/.ssh/**", take_rule,
     &verbs[RULE_DENY]},
    {0, "allow", "KINDS:GLOB", "an exception to every deny", take_rule, &verbs[RULE_ALLOW]},
    {0, "require", "KINDS:GLOB", "fail unless such an access succeeds", take_rule,
     &verbs[RULE_REQUIRE]},
    {0, "policy", "FILE", "read rules from FILE, one a line", take_policy, NULL},
    {0, "accept-gap", "GLOB", "trust this program where it was not traced", take_rule,
     &verbs[RULE_ACCEPT_GAP]},
    {0},
};

bool rules_given(void)
{
    return policy_given || given_rules.count;
}

struct check *rules_start(const struct trace_run *run)
{
    if (!rules_have(&given_rules, RULE_DENY) && !rules_have(&given_rules, RULE_REQUIRE)) {
        warnx("no rules that could fail: give a deny or a require, by option or in a policy");
        return NULL;
    }
    const struct rule *wrong;
    const char *problem;
    struct check *check = check_open(&given_rules, run, &wrong, &problem);
    if (!check)
        warnx("%s%s: %s",
              wrong->file
                  ? text_format("%s:%zu: ", text_escaped(bytes_of(wrong->file)), wrong->line)
                  : "",
              text_escaped(bytes_of(wrong->text)), problem);
    return check;
}

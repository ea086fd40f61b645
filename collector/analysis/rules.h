/* Rules, as options and policy files give them. */
#ifndef FSTRACE_ANALYSIS_RULES_H
#define FSTRACE_ANALYSIS_RULES_H

#include "trace/bytes.h"

enum rule_verb {
    RULE_DENY,
    RULE_ALLOW,
    RULE_REQUIRE,
    RULE_ACCEPT_GAP,
    RULE_VERBS
};

struct rule {
    enum rule_verb verb;
    unsigned kinds;
    char *pattern;
    char *text;       /* in one spelling, however it was typed: "deny read,list:~/x" */
    const char *file; /* or NULL for an option */
    size_t line;
};

/* Starts as all zeros. */
struct rules {
    struct rule *items;
    size_t count;
};

const char *rule_verb_name(enum rule_verb verb);

/* Adds "KINDS:GLOB". Returns NULL, or a static text that says what is wrong. */
const char *rules_add(struct rules *rules, enum rule_verb verb, struct bytes text);

/*
 * Adds a policy's rules; `file` must outlive them. Returns NULL, or as above with the number of the
 * line in `*line` and its text in `*wrong`.
 */
const char *rules_add_policy(struct rules *rules, const char *file, struct bytes policy,
                             size_t *line, struct bytes *wrong);

bool rules_have(const struct rules *rules, enum rule_verb verb);
void rules_free(struct rules *rules);

#endif

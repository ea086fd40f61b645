/* Holds a run against rules, event by event. */
#ifndef FSTRACE_ANALYSIS_CHECK_H
#define FSTRACE_ANALYSIS_CHECK_H

#include "analysis/coverage.h"
#include "analysis/lineage.h"
#include "analysis/reach.h"
#include "analysis/routes.h"
#include "analysis/rules.h"

enum verdict {
    VERDICT_PASS,
    VERDICT_FAIL,
    VERDICT_INCONCLUSIVE,
};

/* How an access came to match a deny. */
enum route {
    ROUTE_DIRECT,  /* as named, or where it led */
    ROUTE_SYMLINK, /* `via` leads to the same file */
    ROUTE_ORIGIN,  /* the file was renamed, linked or mounted from `via` */
    ROUTE_PARENT,  /* a rename of a directory above `via` */
};

struct offence {
    struct bytes path;
    struct bytes real;
    struct bytes via; /* no bytes for ROUTE_DIRECT */
    enum route route;
    unsigned kinds;
};

/* What an allow would have to cover. */
static inline struct bytes offence_place(const struct offence *offence)
{
    return offence->route == ROUTE_ORIGIN ? offence->via : offence->real;
}

/* All the offences against one rule that differ only in their kinds. */
struct violation {
    struct witness first;
    uint64_t count;
    uint16_t kinds;
    uint8_t route;
};

struct offence violation_offence(const struct violation *violation);

struct judged_rule {
    const struct rule *rule;
    struct glob *glob;
    struct table violations; /* struct violation */
    uint64_t unlisted;       /* offences for which there was no room in the table */
    uint64_t matches;        /* of a require, those that succeeded */
    unsigned near_kinds;     /* of the attempts that matched the glob to no effect */
    bool missed_below;       /* it has no wildcard, and paths below it were reached */
    bool literal;
};

/* An access that a deny may cover, but whose real path is not known. Its key is what it named. */
struct doubt {
    struct witness first;
    uint16_t kinds;
};

struct check {
    const struct trace_run *run;
    struct judged_rule *rules[RULE_VERBS]; /* by verb */
    size_t counts[RULE_VERBS];
    struct table doubts;       /* the first ones */
    struct table doubted_exes; /* only keys */
    uint64_t doubt_count;
    struct coverage unaccepted;
    uint64_t accepted_gaps;
    uint64_t accesses;
    /* If set, is told of each offence, and no violation is kept. */
    void (*on_offence)(void *context, const struct trace_access *access,
                       const struct offence *offence);
    void *context;

    unsigned denied_kinds;
    size_t violation_count;
    size_t last_allow;
    struct routes routes;
    struct lineage lineage;
    struct exec_watch execs;
    struct buffer key;
};

/* Both arguments must outlive the check. Returns NULL with the rule that cannot apply, and why. */
struct check *check_open(const struct rules *rules, const struct trace_run *run,
                         const struct rule **wrong, const char **problem);
void check_close(struct check *check);

/* To be given every event. Nothing that it points to need outlive the call. */
void check_observe(struct check *check, const struct trace_event *event);

/* Says how the trace ended, before the verdict is asked for. */
void check_end(struct check *check, enum trace_state state);

/* Whether all that the run did is known, but for accepted gaps. */
bool check_saw_all(const struct check *check);

/* An unmet require is broken only if the check saw all. */
bool check_rule_is_broken(const struct check *check, const struct judged_rule *rule);

/* A broken rule outranks what is not known. */
enum verdict check_verdict(const struct check *check);

#endif

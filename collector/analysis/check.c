#include "analysis/check.h"

#include <errno.h>
#include <stdlib.h>

enum {
    VIOLATION_LIMIT = 1 << 20,
    VIOLATION_FLOOR = 100, /* a rule may list this many, past the limit too */
    DOUBT_LIMIT = 1000,
};

/* One name of one access, on its way past one deny. */
struct hearing {
    struct check *check;
    const struct trace_event *event;
    const struct trace_name *name;
    struct judged_rule *deny;
    bool offended; /* against this deny */
};

static struct glob *compile(const struct rule *rule, const struct trace_run *run,
                            const char **problem)
{
    if (rule->verb != RULE_ACCEPT_GAP || strchr(rule->pattern, '/'))
        return glob_compile(rule->pattern, run, problem);
    char *anywhere = xasprintf("/**/%s", rule->pattern);
    struct glob *glob = glob_compile(anywhere, run, problem);
    free(anywhere);
    return glob;
}

struct check *check_open(const struct rules *rules, const struct trace_run *run,
                         const struct rule **wrong, const char **problem)
{
    struct check *check = xcalloc(1, sizeof *check);
    check->run = run;
    check->doubts.value_size = sizeof(struct doubt);
    check->lineage = LINEAGE_INIT;
    routes_init(&check->routes, run);
    for (size_t i = 0; i < rules->count; i++) {
        const struct rule *rule = &rules->items[i];
        struct glob *glob = compile(rule, run, problem);
        if (!glob) {
            *wrong = rule;
            check_close(check);
            return NULL;
        }
        ARRAY_PUSH(check->rules[rule->verb], check->counts[rule->verb]) = (struct judged_rule){
            .rule = rule,
            .glob = glob,
            .violations.value_size = sizeof(struct violation),
            .literal = !strpbrk(rule->pattern, "*?[{") && glob_stem_count(glob),
        };
        if (rule->verb == RULE_DENY) {
            check->denied_kinds |= rule->kinds;
            routes_guard(&check->routes, glob);
        }
    }
    return check;
}

void check_close(struct check *check)
{
    for (int verb = 0; verb < RULE_VERBS; verb++) {
        for (size_t i = 0; i < check->counts[verb]; i++) {
            glob_free(check->rules[verb][i].glob);
            table_free(&check->rules[verb][i].violations);
        }
        free(check->rules[verb]);
    }
    table_free(&check->doubts);
    table_free(&check->doubted_exes);
    coverage_free(&check->unaccepted);
    routes_free(&check->routes);
    lineage_free(&check->lineage);
    buffer_free(&check->key);
    free(check);
}

/* A violation's key is its path, its real path if that differs, and `via`, with NULs between. */
static struct bytes key_of(struct buffer *key, const struct offence *offence)
{
    key->length = 0;
    buffer_add_bytes(key, offence->path);
    buffer_add_char(key, '\0');
    if (!bytes_equal(offence->path, offence->real))
        buffer_add_bytes(key, offence->real);
    buffer_add_char(key, '\0');
    buffer_add_bytes(key, offence->via);
    return buffer_bytes(key);
}

struct offence violation_offence(const struct violation *violation)
{
    struct bytes path = bytes_of(table_key(violation).data);
    struct bytes real = bytes_of(path.data + path.length + 1);
    struct bytes via = bytes_of(real.data + real.length + 1);
    return (struct offence){path, real.length ? real : path, via.length ? via : NO_BYTES,
                            violation->route, violation->kinds};
}

static void keep_offence(struct hearing *hearing, const struct offence *offence)
{
    struct check *check = hearing->check;
    struct table *violations = &hearing->deny->violations;
    struct bytes key = key_of(&check->key, offence);
    bool has_room = check->violation_count < VIOLATION_LIMIT || violations->count < VIOLATION_FLOOR;
    struct violation *violation =
        has_room ? table_get(violations, key) : table_find(violations, key);
    if (!violation) {
        hearing->deny->unlisted++;
        return;
    }
    if (violation->count++ == 0) {
        violation->first = witness_of(&check->lineage, hearing->event);
        violation->route = offence->route;
        check->violation_count++;
    }
    violation->kinds |= offence->kinds;
}

/* Starts at the allow that last applied, since a run tends to stay in one place. */
static unsigned not_allowed(struct check *check, struct bytes place, unsigned kinds)
{
    size_t count = check->counts[RULE_ALLOW];
    for (size_t tried = 0, i = check->last_allow; kinds && tried < count; tried++) {
        const struct judged_rule *allow = &check->rules[RULE_ALLOW][i];
        if ((allow->rule->kinds & kinds) && glob_match(allow->glob, place)) {
            kinds &= ~allow->rule->kinds;
            check->last_allow = i;
        }
        i = i + 1 < count ? i + 1 : 0;
    }
    return kinds;
}

/* The deny's glob has matched. */
static void charge(struct hearing *hearing, enum route route, struct bytes via, unsigned kinds)
{
    struct check *check = hearing->check;
    struct offence offence = {hearing->name->path, hearing->name->real, via, route, 0};
    offence.kinds = not_allowed(check, offence_place(&offence), kinds & hearing->deny->rule->kinds);
    hearing->deny->near_kinds |= kinds & ~hearing->deny->rule->kinds;
    if (!offence.kinds)
        return;
    if (check->on_offence)
        check->on_offence(check->context, &hearing->event->access, &offence);
    else if (!hearing->offended)
        keep_offence(hearing, &offence);
    hearing->offended = true;
}

static void hear_alias(void *context, struct alias alias)
{
    struct hearing *hearing = context;
    bool moved = alias.type == ALIAS_ORIGIN;
    /* Removing a file's new name leaves its old one alone. */
    unsigned spared = moved && !alias.inherited ? KIND_DELETE : 0;
    if (glob_match(hearing->deny->glob, alias.name))
        charge(hearing, moved ? ROUTE_ORIGIN : ROUTE_SYMLINK, alias.name,
               hearing->name->kinds & ~spared);
}

static bool is_above(const struct trace_name *name, struct bytes path)
{
    return path_is_under(path, name->path) || path_is_under(path, name->real);
}

static void hear_deny(struct hearing *hearing)
{
    const struct trace_name *name = hearing->name;
    struct judged_rule *deny = hearing->deny;
    /* Other kinds are matched only to remark on them, which takes one match. */
    if (!(name->kinds & (deny->rule->kinds | ~deny->near_kinds)))
        return;
    const struct call *call = call_find(hearing->event->access.call);
    if (glob_match(deny->glob, name->path) ||
        (!bytes_equal(name->path, name->real) && glob_match(deny->glob, name->real))) {
        charge(hearing, ROUTE_DIRECT, NO_BYTES, name->kinds);
    } else if (call && call->action == ACTION_RENAME) {
        for (size_t i = 0; i < glob_stem_count(deny->glob); i++) {
            if (is_above(name, glob_stem(deny->glob, i)))
                charge(hearing, ROUTE_PARENT, glob_stem(deny->glob, i), name->kinds);
        }
    } else if (deny->literal && (name->kinds & deny->rule->kinds)) {
        deny->missed_below |= path_is_under(name->path, glob_stem(deny->glob, 0));
    }
    if (name->kinds & deny->rule->kinds)
        aliases_visit(&hearing->check->routes.aliases, name->real, hear_alias, hearing);
}

static void hear_require(struct judged_rule *require, const struct trace_access *access,
                         const struct trace_name *name)
{
    bool real_is_known = !(access->flags & ACCESS_UNVERIFIED);
    if (require->matches || !(glob_match(require->glob, name->path) ||
                              (real_is_known && glob_match(require->glob, name->real))))
        return;
    if ((name->kinds & require->rule->kinds) && access->outcome == OUTCOME_OK)
        require->matches++;
    else
        require->near_kinds |= name->kinds;
}

static bool is_accepted(const struct check *check, struct bytes exe)
{
    for (size_t i = 0; i < check->counts[RULE_ACCEPT_GAP]; i++) {
        if (exe.length && glob_match(check->rules[RULE_ACCEPT_GAP][i].glob, exe))
            return true;
    }
    return false;
}

static bool may_lead_anywhere(const struct trace_access *access, const struct trace_name *name)
{
    if (access->flags & ACCESS_UNVERIFIED)
        return true;
    if (name->path.length || (access->flags & ACCESS_BY_DESCRIPTOR))
        return false;
    /* With no path, either the kernel had nowhere to look or we could not tell where it did. */
    if (access->outcome != OUTCOME_ERROR)
        return name->arg.length || access->call == CALL_open_by_handle_at;
    return name->arg.length && access->error != EBADF && access->error != ENOTDIR &&
           access->error != ENAMETOOLONG && access->error != EFAULT;
}

static void note_doubt(struct check *check, const struct trace_event *event,
                       const struct trace_name *name)
{
    if (is_accepted(check, event->process->exe)) {
        check->accepted_gaps++;
        return;
    }
    check->doubt_count++;
    table_get(&check->doubted_exes, event->process->exe);
    if (check->doubts.count == DOUBT_LIMIT)
        return;
    struct doubt *doubt = table_get(&check->doubts, name->path.length ? name->path : name->arg);
    if (!doubt->kinds)
        doubt->first = witness_of(&check->lineage, event);
    doubt->kinds |= name->kinds;
}

static void hear_name(struct check *check, const struct trace_event *event,
                      const struct trace_name *name)
{
    bool offended = false;
    for (size_t i = 0; name->path.length && i < check->counts[RULE_DENY]; i++) {
        struct hearing hearing = {check, event, name, &check->rules[RULE_DENY][i], false};
        hear_deny(&hearing);
        offended |= hearing.offended;
    }
    for (size_t i = 0; name->path.length && i < check->counts[RULE_REQUIRE]; i++)
        hear_require(&check->rules[RULE_REQUIRE][i], &event->access, name);
    if (!offended && (name->kinds & check->denied_kinds) && may_lead_anywhere(&event->access, name))
        note_doubt(check, event, name);
}

void check_observe(struct check *check, const struct trace_event *event)
{
    if (event->type == EVENT_PROCESS && event->change.change != PROCESS_EXIT)
        lineage_image(&check->lineage, event->process);
    /* Lost records may be anybody's. */
    if (event->type == EVENT_GAP && !event->gap.lost && is_accepted(check, gap_exe(event)))
        check->accepted_gaps++;
    else if (event->type == EVENT_GAP)
        coverage_observe(&check->unaccepted, event);

    event = exec_watch_access(&check->execs, event);
    if (!event || (event->access.flags & ACCESS_PROVISIONAL))
        return;
    const struct trace_access *access = &event->access;
    for (int i = 0; i < 2; i++) {
        if (name_is_attempted(access, &access->name[i]))
            hear_name(check, event, &access->name[i]);
    }
    check->accesses +=
        name_is_reached(access, &access->name[0]) || name_is_reached(access, &access->name[1]);
    routes_observe(&check->routes, access);
}

void check_end(struct check *check, enum trace_state state)
{
    coverage_end(&check->unaccepted, state);
}

bool check_saw_all(const struct check *check)
{
    return coverage_is_complete(&check->unaccepted) && !check->doubt_count &&
           !check->routes.aliases.overflowed && (check->accesses || check->accepted_gaps);
}

bool check_rule_is_broken(const struct check *check, const struct judged_rule *rule)
{
    if (rule->rule->verb == RULE_REQUIRE)
        return !rule->matches && check_saw_all(check);
    return rule->violations.count > 0;
}

enum verdict check_verdict(const struct check *check)
{
    for (int verb = 0; verb < RULE_VERBS; verb++) {
        for (size_t i = 0; i < check->counts[verb]; i++) {
            if (check_rule_is_broken(check, &check->rules[verb][i]))
                return VERDICT_FAIL;
        }
    }
    return check_saw_all(check) ? VERDICT_PASS : VERDICT_INCONCLUSIVE;
}

#include "output/check.h"

#include "output/coverage.h"
#include "output/tally.h"
#include "output/terminal.h"
#include "output/text.h"
#include "output/witness.h"
#include "trace/names.h"

enum {
    LISTED = 5
};

static const enum rule_verb binding_verbs[] = {RULE_DENY, RULE_REQUIRE};

static const char *const verdict_names[] = {"pass", "fail", "inconclusive"};

static const char *const route_phrases[] = {
    [ROUTE_SYMLINK] = "also known as",
    [ROUTE_ORIGIN] = "renamed, linked or mounted from",
    [ROUTE_PARENT] = "a directory above",
};

static void print_witness(FILE *out, const struct witness *witness)
{
    const struct palette *palette = palette_for(out);
    fprintf(out, "        %sby %s: %s%s\n", palette->dim, text_chain(witness), text_call(witness),
            palette->reset);
}

static void print_violation(FILE *out, const struct trace_run *run,
                            const struct violation *violation)
{
    struct offence offence = violation_offence(violation);
    fprintf(out, "      %s %s", kinds_name(offence.kinds), text_path(run, offence.path));
    if (!bytes_equal(offence.path, offence.real))
        fprintf(out, " -> %s", text_path(run, offence.real));
    if (offence.via.data)
        fprintf(out, ", %s %s", route_phrases[offence.route], text_path(run, offence.via));
    fputs(violation->count > 1 ? text_format(" (%s)\n", text_times(violation->count)) : "\n", out);
    print_witness(out, &violation->first);
}

static const char *rule_remark(const struct judged_rule *judged)
{
    const struct rule *rule = judged->rule;
    if (rule->verb == RULE_REQUIRE && judged->matches)
        return "";
    if (rule->verb == RULE_REQUIRE && (judged->near_kinds & rule->kinds))
        return "every attempt failed";
    if (judged->violations.count)
        return "";
    if (judged->missed_below)
        return "paths below it were reached; to cover them, end the glob with /**";
    if (judged->near_kinds)
        return text_format("reached only by %s", kinds_name(judged->near_kinds));
    return rule->verb == RULE_REQUIRE ? "never reached" : "";
}

static void print_rule(FILE *out, const struct check *check, const struct judged_rule *judged,
                       size_t limit)
{
    const struct palette *palette = palette_for(out);
    const struct rule *rule = judged->rule;
    bool broken = check_rule_is_broken(check, judged);
    bool held = rule->verb == RULE_REQUIRE ? judged->matches : check_saw_all(check);
    if (broken)
        fprintf(out, "%sFAIL%s", palette->red, palette->reset);
    else
        fprintf(out, "%s%-4s%s", held ? palette->green : palette->yellow, held ? "ok" : "?",
                palette->reset);
    fprintf(out, "  %s", text_escaped(bytes_of(rule->text)));
    if (rule->file)
        fprintf(out, "  (%s:%zu)", text_escaped(bytes_of(rule->file)), rule->line);
    const char *remark = rule_remark(judged);
    fputs(*remark ? text_format("  %s%s%s\n", palette->dim, remark, palette->reset) : "\n", out);

    const struct table *violations = &judged->violations;
    for (size_t i = 0; i < violations->count && i < limit; i++)
        print_violation(out, check->run, violations->values[i]);
    if (violations->count > limit)
        fprintf(out, "      and %s; check --all lists them\n",
                text_counted(violations->count - limit, "more path", "more paths"));
    if (judged->unlisted)
        fprintf(out, "      and %s, too many to list\n",
                text_counted(judged->unlisted, "more access", "more accesses"));
}

static void print_unknowns(FILE *out, const struct check *check, size_t limit)
{
    const struct coverage *coverage = &check->unaccepted;
    if (!coverage_is_complete(coverage)) {
        fprintf(out, "%s\n", text_coverage(coverage));
        print_gaps(out, check->run, coverage, limit);
    }
    for (size_t i = 0; i < coverage->gap_count; i++) {
        const struct trace_gap *gap = &coverage->gaps[i].gap;
        if (gap->exe.length && !gap->lost) {
            fprintf(out, "  to trust a program unseen: --accept-gap %s\n", text_quoted(gap->exe));
            break;
        }
    }
    if (check->doubt_count)
        fprintf(out, "could not tell where %s really led\n",
                text_counted(check->doubt_count, "access", "accesses"));
    for (size_t i = 0; i < check->doubts.count && i < limit; i++) {
        const struct doubt *doubt = check->doubts.values[i];
        fprintf(out, "      %s %s\n", kinds_name(doubt->kinds),
                text_path(check->run, table_key(doubt)));
        print_witness(out, &doubt->first);
    }
    if (check->routes.aliases.overflowed)
        fprintf(out, "a guarded file had more than %s names\n", text_count(ALIAS_LIMIT));
    if (!check->accesses && !check->accepted_gaps)
        fputs("no access was traced\n", out);
}

static size_t count_broken(const struct check *check)
{
    size_t count = 0;
    for (size_t v = 0; v < COUNT_OF(binding_verbs); v++) {
        for (size_t i = 0; i < check->counts[binding_verbs[v]]; i++)
            count += check_rule_is_broken(check, &check->rules[binding_verbs[v]][i]);
    }
    return count;
}

static void print_verdict(FILE *out, const char *lead, const struct check *check)
{
    const struct palette *palette = palette_for(out);
    const char *colours[] = {palette->green, palette->red, palette->yellow};
    enum verdict verdict = check_verdict(check);
    const char *rules =
        text_counted(check->counts[RULE_DENY] + check->counts[RULE_REQUIRE], "rule", "rules");
    fprintf(out, "%s%s%s%s: ", lead, colours[verdict], verdict_names[verdict], palette->reset);
    if (verdict == VERDICT_FAIL)
        fprintf(out, "%s of %s broken", text_count(count_broken(check)), rules);
    else if (verdict == VERDICT_PASS)
        fprintf(out, "%s held over %s", rules, text_counted(check->accesses, "access", "accesses"));
    else
        fputs("no rule is known to be broken, but not all that the run did is known", out);
    if (check->accepted_gaps)
        fprintf(out, "; %s accepted", text_counted(check->accepted_gaps, "gap", "gaps"));
    fputc('\n', out);
}

void print_check(FILE *out, const char *lead, const struct check *check, bool all)
{
    size_t limit = all ? SIZE_MAX : LISTED;
    print_verdict(out, lead, check);
    for (int broken = 1; broken >= 0; broken--) {
        for (size_t v = 0; v < COUNT_OF(binding_verbs); v++) {
            for (size_t i = 0; i < check->counts[binding_verbs[v]]; i++) {
                const struct judged_rule *judged = &check->rules[binding_verbs[v]][i];
                if (check_rule_is_broken(check, judged) == broken)
                    print_rule(out, check, judged, limit);
            }
        }
    }
    print_unknowns(out, check, limit);
}

static void json_begin_violation(struct json *json, const struct rule *rule)
{
    json_begin_object(json, NULL);
    json_string(json, "rule", rule->text);
    if (rule->file) {
        json_string(json, "file", rule->file);
        json_integer(json, "line", (int64_t)rule->line);
    }
}

static void json_denied(struct json *json, const struct judged_rule *judged)
{
    for (size_t i = 0; i < judged->violations.count; i++) {
        const struct violation *violation = judged->violations.values[i];
        struct offence offence = violation_offence(violation);
        json_begin_violation(json, judged->rule);
        json_bytes(json, "path", offence.path);
        json_bytes(json, "real", offence.real);
        if (offence.via.data)
            json_bytes(json, "via", offence.via);
        json_kinds(json, "kinds", offence.kinds);
        json_integer(json, "count", (int64_t)violation->count);
        json_witness(json, &violation->first);
        json_end_object(json);
    }
}

void json_check(struct json *json, const struct check *check, const struct coverage *coverage)
{
    uint64_t unlisted = 0;
    json_begin_object(json, NULL);
    json_string(json, "verdict", verdict_names[check_verdict(check)]);
    json_coverage(json, coverage);
    json_begin_array(json, "violations");
    for (size_t i = 0; i < check->counts[RULE_DENY]; i++) {
        json_denied(json, &check->rules[RULE_DENY][i]);
        unlisted += check->rules[RULE_DENY][i].unlisted;
    }
    for (size_t i = 0; i < check->counts[RULE_REQUIRE]; i++) {
        const struct judged_rule *judged = &check->rules[RULE_REQUIRE][i];
        if (!check_rule_is_broken(check, judged))
            continue;
        json_begin_violation(json, judged->rule);
        json_string(json, "path", judged->rule->pattern);
        json_kinds(json, "kinds", judged->rule->kinds);
        json_integer(json, "count", 0);
        json_end_object(json);
    }
    json_end_array(json);
    json_integer(json, "unlisted", (int64_t)unlisted);
    json_begin_array(json, "unverified");
    for (size_t i = 0; i < check->doubts.count; i++) {
        const struct doubt *doubt = check->doubts.values[i];
        json_begin_object(json, NULL);
        json_bytes(json, "path", table_key(doubt));
        json_kinds(json, "kinds", doubt->kinds);
        json_witness(json, &doubt->first);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

/* Verdicts and summaries on events that real programs do not make on demand. */
#include "analysis/check.h"
#include "analysis/summary.h"
#include <criterion/criterion.h>
#include <errno.h>
#include <stdio.h>

static const struct trace_run run = {
    .cwd = {"/nowhere/w", 10}, .home = {"/nowhere/h", 10}, .home_real = {"/nowhere/h", 10}};
static const struct trace_process process = {.id = 1, .pid = 7, .exe = {"/bin/tool", 9}};

static struct trace_event reading(const char *path, unsigned flags)
{
    struct trace_name name = {bytes_of("x"), bytes_of(path), bytes_of(path), KIND_READ, NULL};
    return (struct trace_event){.process = &process,
                                .access = {.call = CALL_openat, .flags = flags, .name = {name}}};
}

static struct trace_event gap(uint64_t lost)
{
    return (struct trace_event){
        .type = EVENT_GAP, .process = &process, .gap = {.reason = bytes_of("why"), .lost = lost}};
}

/* Of a harmless read and then `event`. */
static enum verdict verdict_of(const char *policy, struct trace_event event, enum trace_state state)
{
    struct rules rules = {0};
    size_t line;
    struct bytes text;
    cr_assert_null(rules_add_policy(&rules, "p", bytes_of(policy), &line, &text));
    const struct rule *wrong;
    const char *problem;
    struct check *check = check_open(&rules, &run, &wrong, &problem);
    struct trace_event harmless = reading("/nowhere/harmless", 0);
    check_observe(check, &harmless);
    check_observe(check, &event);
    check_end(check, state);
    enum verdict verdict = check_verdict(check);
    check_close(check);
    rules_free(&rules);
    return verdict;
}

Test(verdict, an_unknown_path_matters_only_for_a_denied_kind)
{
    struct trace_event unknown[] = {reading("/nowhere/x", ACCESS_UNVERIFIED), reading(NULL, 0)};
    for (size_t i = 0; i < COUNT_OF(unknown); i++) {
        cr_expect_eq(verdict_of("deny read:~/**", unknown[i], TRACE_WHOLE), VERDICT_INCONCLUSIVE);
        cr_expect_eq(verdict_of("deny write:~/**", unknown[i], TRACE_WHOLE), VERDICT_PASS);
    }
    unknown[1].access.outcome = OUTCOME_ERROR;
    unknown[1].access.error = EBADF;
    cr_expect_eq(verdict_of("deny read:~/**", unknown[1], TRACE_WHOLE), VERDICT_PASS);
}

Test(verdict, only_a_named_program_s_gap_is_accepted)
{
    cr_expect_eq(verdict_of("deny ~/**", gap(0), TRACE_WHOLE), VERDICT_INCONCLUSIVE);
    cr_expect_eq(verdict_of("deny ~/**\naccept-gap /bin/t*", gap(0), TRACE_WHOLE), VERDICT_PASS);
    cr_expect_eq(verdict_of("deny ~/**\naccept-gap tool", gap(0), TRACE_WHOLE), VERDICT_PASS);
    cr_expect_eq(verdict_of("deny ~/**\naccept-gap ool", gap(0), TRACE_WHOLE),
                 VERDICT_INCONCLUSIVE);
    cr_expect_eq(verdict_of("deny ~/**\naccept-gap /**", gap(5), TRACE_WHOLE),
                 VERDICT_INCONCLUSIVE);
    cr_expect_eq(verdict_of("deny ~/**\naccept-gap /**", gap(0), TRACE_CUT), VERDICT_INCONCLUSIVE);
    cr_expect_eq(verdict_of("require ~/x", gap(0), TRACE_WHOLE), VERDICT_INCONCLUSIVE);
}

Test(verdict, a_violation_outranks_what_is_unknown)
{
    struct trace_event event = reading("/nowhere/h/key", ACCESS_UNVERIFIED);
    event.access.outcome = OUTCOME_UNFINISHED;
    cr_expect_eq(verdict_of("deny ~/**", event, TRACE_CUT), VERDICT_FAIL);
}

Test(summary, goes_on_past_the_paths_that_it_can_tell_apart)
{
    const unsigned paths = 1500000;
    struct summary *summary = summary_open(&run);
    for (unsigned i = 0; i < paths; i++) {
        char path[64];
        snprintf(path, sizeof path, "/nowhere/w/%u", i);
        struct trace_event event = reading(path, 0);
        summary_observe(summary, &event);
    }
    struct trace_event late = reading("/nowhere/h/.ssh/key", 0);
    summary_observe(summary, &late);
    cr_expect(summary->saturated);
    cr_expect_float_eq((double)summary_paths(summary) / paths, 1, 0.03);
    const struct summary_group *group = table_find(&summary->personal, bytes_of("/.ssh/key"));
    cr_expect(group && group->tally.loaded == 1);
    summary_close(summary);
}

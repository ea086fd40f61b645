#include "output/check.h"
#include "cli/command.h"
#include "cli/rules.h"
#include "cli/scan.h"
#include "output/policy.h"
#include "output/terminal.h"
#include "output/text.h"
#include <err.h>
#include <stdlib.h>

static const int statuses[] = {[VERDICT_PASS] = 0, [VERDICT_FAIL] = 1, [VERDICT_INCONCLUSIVE] = 3};

static bool learn;
static bool all;

static struct check *start_check(const struct scan *scan)
{
    struct check *check = rules_start(scan->run);
    if (!check)
        exit(failure_status);
    return check;
}

static int judge_trace(const char *path)
{
    struct coverage coverage = {0};
    struct scan scan;
    scan_open(&scan, path, &coverage);
    struct check *check = start_check(&scan);
    for (const struct trace_event *event; (event = scan_next_unfiltered(&scan));)
        check_observe(check, event);
    check_end(check, coverage.state);
    if (wants_json) {
        struct json json = {.out = stdout};
        json_check(&json, check, &coverage);
        json_free(&json);
    } else {
        pager_start();
        print_check(stdout, "", check, all);
    }
    int status = statuses[check_verdict(check)];
    check_close(check);
    scan_close(&scan);
    coverage_free(&coverage);
    return status;
}

static bool learn_from(struct lesson *lesson, const char *path)
{
    struct corpus *corpus = lesson->corpus;
    struct coverage coverage = {0};
    struct scan scan;
    scan_open(&scan, path, &coverage);
    if (!rules_have(&given_rules, RULE_DENY)) {
        if (scan.run->home_real.length)
            rules_add(&given_rules, RULE_DENY, bytes_of("any:~/**"));
        rules_add(&given_rules, RULE_DENY, bytes_of("read,write,delete,exec,connect:/**"));
    }
    struct check *check = start_check(&scan);
    check->on_offence = learn_offence;
    check->context = lesson;
    struct paths *paths = paths_open();
    corpus_begin_run(corpus, scan.run, 0);
    for (const struct trace_event *event; (event = scan_next_unfiltered(&scan));) {
        check_observe(check, event);
        paths_add(paths, event, NULL);
        corpus_observe(corpus, event);
    }
    check_end(check, coverage.state);
    corpus_add_paths(corpus, paths, false);
    paths_close(paths);
    corpus_end_run(corpus);
    bool passes = learn_gaps(lesson, check);
    if (!passes)
        warnx("%s will not pass: it is cut short, has lost records or misses a require",
              text_escaped(bytes_of(trace_reader_path(scan.reader))));
    check_close(check);
    scan_close(&scan);
    coverage_free(&coverage);
    return passes;
}

static int learn_policy(int count, char **paths)
{
    struct corpus *corpus = corpus_open();
    struct lesson lesson = {.corpus = corpus};
    bool passes = true;
    for (int i = 0; i == 0 || i < count; i++)
        passes &= learn_from(&lesson, paths[i]);
    corpus_finish(corpus, false);
    learn_allows(corpus);
    print_policy(stdout, &given_rules, &lesson);
    table_free(&lesson.sought);
    table_free(&lesson.unseen);
    corpus_close(corpus);
    return statuses[passes ? VERDICT_PASS : VERDICT_INCONCLUSIVE];
}

static int run_check(int count, char **operands)
{
    if (learn && wants_json)
        usage_error("--learn writes a policy, which has no JSON form");
    if (count > (learn ? CORPUS_RUN_LIMIT : 1))
        usage_error(learn ? "too many traces"
                          : "check takes one trace; quote globs, or the shell expands them");
    if (!learn && !rules_given())
        usage_error("no rules: give --deny, --require or --policy");
    return learn ? learn_policy(count, operands) : judge_trace(operands[0]);
}

static const char *refuse_filter(void *target, const char *text)
{
    (void)target;
    (void)text;
    return "check takes no filters, since they could hide a violation; narrow the rule";
}

static const struct command_option refused_filters[] = {
    {0, "under", "DIR", NULL, refuse_filter, NULL},
    {0, "path", "GLOB", NULL, refuse_filter, NULL},
    {0, "kind", "K", NULL, refuse_filter, NULL},
    {0, "failed", NULL, NULL, refuse_filter, NULL},
    {0, "pid", "N", NULL, refuse_filter, NULL},
    {0, "slower", "DUR", NULL, refuse_filter, NULL},
    {0},
};

static const struct command_option options[] = {
    {0, "learn", NULL, "print a policy that these traces pass", take_flag, &learn},
    {0, "all", NULL, "list every violation", take_flag, &all},
    {0},
};

COMMAND(check) = {
    .name = "check",
    .order = 60,
    .synopsis = "[TRACE] RULES\n--learn [TRACE...]",
    .summary = "hold a trace against rules",
    .help = "Exits 1 if a rule is broken, and 3 if the trace cannot show that none is.",
    .options = {rule_options, options, json_option, refused_filters},
    .most_operands = ANY_OPERANDS,
    .run = run_check,
};

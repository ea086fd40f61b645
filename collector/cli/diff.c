#include "output/diff.h"
#include "cli/command.h"
#include "cli/scan.h"
#include "output/terminal.h"

static int first_of_b = -1;
static bool all;

static const char *take_divide(void *target, const char *text)
{
    return first_of_b < 0 ? take_position(target, text) : "it may be given only once";
}

static void add_trace(struct corpus *corpus, const char *path, int side, struct coverage *coverage)
{
    struct scan scan;
    scan_open(&scan, path, coverage);
    struct paths *paths = paths_open();
    corpus_begin_run(corpus, scan.run, side);
    for (const struct trace_event *event; (event = scan_next_unfiltered(&scan));) {
        paths_add(paths, event, scan.filter);
        corpus_observe(corpus, event);
    }
    corpus_add_paths(corpus, paths, true);
    paths_close(paths);
    corpus_end_run(corpus);
    scan_close(&scan);
}

static int run_diff(int count, char **operands)
{
    if (first_of_b < 0 && count != 2)
        usage_error("give two traces, or two groups of them with --vs between");
    int divide = first_of_b < 0 ? 1 : first_of_b;
    if (divide == 0 || divide == count)
        usage_error("--vs needs a trace on each side");
    if (count > CORPUS_RUN_LIMIT)
        usage_error("too many traces: the limit is %d", CORPUS_RUN_LIMIT);

    struct coverage coverage = {0};
    struct corpus *corpus = corpus_open();
    for (int i = 0; i < count; i++)
        add_trace(corpus, operands[i], i >= divide, &coverage);
    corpus_finish(corpus, true);
    if (wants_json) {
        struct json json = {.out = stdout};
        json_diff(&json, corpus, &coverage);
        json_free(&json);
    } else {
        pager_start();
        print_diff(stdout, corpus, &coverage, all);
    }
    size_t counts[STANDINGS];
    bool differ = count_standings(corpus, counts);
    corpus_close(corpus);
    coverage_free(&coverage);
    return differ;
}

static const struct command_option options[] = {
    {0, "vs", NULL, "stands between the two groups of traces", take_divide, &first_of_b},
    {0, "all", NULL, "list every path", take_flag, &all},
    {0},
};

COMMAND(diff) = {
    .name = "diff",
    .order = 70,
    .synopsis = "[OPTIONS] A B\n[OPTIONS] A... --vs B...",
    .summary = "show what one group of runs reaches and another does not",
    .help =
        "What only some of a side's runs do is flaky, and no difference. Exits 1 if they differ.",
    .options = {options, json_option, filter_options},
    .most_operands = ANY_OPERANDS,
    .run = run_diff,
};

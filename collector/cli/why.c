#include "output/why.h"
#include "cli/command.h"
#include "cli/scan.h"
#include "output/terminal.h"
#include "output/text.h"

static bool all;

static int run_why(int count, char **operands)
{
    (void)count;
    struct coverage coverage = {0};
    struct scan scan;
    scan_open(&scan, operands[1], &coverage);
    const char *problem;
    struct why *why = why_open(operands[0], scan.run, &problem);
    if (!why)
        usage_error("%s: %s", text_quoted(bytes_of(operands[0])), problem);
    for (const struct trace_event *event; (event = scan_next_unfiltered(&scan));)
        why_observe(why, event, scan.filter);

    if (wants_json) {
        struct json json = {.out = stdout};
        json_why(&json, why, &coverage);
        json_free(&json);
    } else {
        pager_start();
        print_why(stdout, operands[0], why, &coverage, all);
    }
    int status = why->accesses == 0;
    why_close(why);
    scan_close(&scan);
    coverage_free(&coverage);
    return status;
}

static const struct command_option options[] = {
    {0, "all", NULL, "show every caller, not the first ten", take_flag, &all},
    {0},
};

COMMAND(why) = {
    .name = "why",
    .order = 40,
    .synopsis = "[OPTIONS] PATH [TRACE]",
    .summary = "show who reached a path, and what they read just before",
    .help = "PATH may be a glob, or DIR/ for all in a directory. Exits 1 if nobody reached it.",
    .options = {options, json_option, filter_options},
    .least_operands = 1,
    .most_operands = 2,
    .run = run_why,
};

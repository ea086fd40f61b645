#include "output/report.h"
#include "cli/command.h"
#include "cli/scan.h"
#include "output/terminal.h"

enum {
    SMALL_SCREEN = 24,
    LINES_AROUND_TREE = 4
};

static enum report_view view;
static bool all;

static const char *take_view(void *target, const char *text)
{
    static const char *const names[] = {"path", "dir", "mount", "process"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(text, names[i]) == 0) {
            *(enum report_view *)target = i;
            return NULL;
        }
    }
    return "a report is by path, dir, mount or process";
}

static int run_report(int count, char **operands)
{
    (void)count;
    struct coverage coverage = {0};
    struct scan scan;
    scan_open(&scan, operands[0], &coverage);
    struct report *report = report_open(scan.run, view);
    for (const struct trace_event *event; (event = scan_next_unfiltered(&scan));)
        paths_add(report->paths, event, scan.filter);
    bool asks_for_places = filter_settings.directory_count || filter_settings.pattern_count;
    report_finish(report, !all && !asks_for_places, !all);

    int rows = wants_json ? 0 : terminal_rows(stdout);
    size_t lines =
        all ? SIZE_MAX : (size_t)(rows > SMALL_SCREEN ? rows : SMALL_SCREEN) - LINES_AROUND_TREE;
    if (wants_json) {
        struct json json = {.out = stdout};
        json_report(&json, report, &coverage, lines);
        json_free(&json);
    } else {
        pager_start();
        print_report(stdout, report, &coverage, lines);
    }
    report_close(report);
    scan_close(&scan);
    coverage_free(&coverage);
    return 0;
}

static const struct command_option options[] = {
    {0, "by", "VIEW", "path (the default), dir, mount or process", take_view, &view},
    {0, "all", NULL, "fold nothing", take_flag, &all},
    {0},
};

COMMAND(report) = {
    .name = "report",
    .order = 30,
    .synopsis = "[OPTIONS] [TRACE]",
    .summary = "show what was loaded and what was reached",
    .help = "A path is loaded if a read or exec of it succeeded, and reached if any call named it.",
    .options = {options, json_option, filter_options},
    .most_operands = 1,
    .run = run_report,
};

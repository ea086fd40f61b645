#include "analysis/hang.h"
#include "cli/command.h"
#include "cli/rules.h"
#include "cli/scan.h"
#include "output/export/file.h"
#include "output/export/html.h"
#include "output/export/perfetto.h"
#include <stdlib.h>

static bool wants_html;
static bool wants_perfetto;
static bool wants_arguments;
static const char *output;

static void export_perfetto(struct scan *scan, FILE *out)
{
    struct perfetto *perfetto = perfetto_begin(out, scan->run, wants_arguments);
    for (const struct trace_event *event; !ferror_unlocked(out) && (event = scan_next(scan));)
        if (filter_accepts_process(scan->filter, event))
            perfetto_add(perfetto, event);
    perfetto_end(perfetto, trace_reader_ending(scan->reader), scan->coverage);
}

static void export_html(struct scan *scan, struct check *check, FILE *out)
{
    struct hang *hang = hang_open(scan->reader, scan->filter, filter_settings.slower_ns);
    struct summary *summary = summary_open(scan->run);
    struct paths *paths = paths_open();
    struct timeline timeline = {0};
    for (const struct trace_event *event; (event = scan_next_unfiltered(scan));) {
        hang_observe(hang, event);
        if (check)
            check_observe(check, event);
        paths_add(paths, event, scan->filter);
        if (!filter_accepts(scan->filter, event))
            continue;
        summary_observe(summary, event);
        timeline_observe(&timeline, event);
    }
    if (check)
        check_end(check, scan->coverage->state);
    cJSON *report = hang_report(hang);
    if (wants_arguments)
        hang_add_arguments(hang, report);
    struct picture picture = {
        .run = scan->run,
        .ending = trace_reader_ending(scan->reader),
        .coverage = scan->coverage,
        .summary = summary,
        .paths = paths,
        .timeline = &timeline,
        .check = check,
        .hang = report,
        .filtered = filter_selects_accesses(scan->filter) || filter_settings.pid_count > 0,
        .with_arguments = wants_arguments,
    };
    print_html(out, &picture);
    cJSON_Delete(report);
    timeline_free(&timeline);
    paths_close(paths);
    summary_close(summary);
    hang_close(hang);
}

static int run_export(int count, char **operands)
{
    (void)count;
    if (wants_html == wants_perfetto)
        usage_error("give either --html or --perfetto");
    if (!output)
        usage_error("name the file to write: -o FILE, or -o - for standard output");
    if (wants_perfetto && rules_given())
        usage_error("only --html shows the verdict of rules");
    struct coverage coverage = {0};
    struct scan scan;
    scan_open(&scan, operands[0], &coverage);
    struct check *check = rules_given() ? rules_start(scan.run) : NULL;
    if (rules_given() && !check)
        exit(failure_status);
    FILE *out = export_file_open(output);
    if (wants_html)
        export_html(&scan, check, out);
    else
        export_perfetto(&scan, out);
    if (check)
        check_close(check);
    scan_close(&scan);
    coverage_free(&coverage);
    export_file_close(out, output);
    return 0;
}

static const struct command_option options[] = {
    {0, "html", NULL, "one page: verdict, tree of paths and timeline", take_flag, &wants_html},
    {0, "perfetto", NULL, "Trace Event JSON, with every call", take_flag, &wants_perfetto},
    {'o', "output", "FILE", "write to FILE, or with - to standard output", take_string, &output},
    {0, "args", NULL, "show the commands' arguments, not only their names", take_flag,
     &wants_arguments},
    {0},
};

COMMAND(export) = {
    .name = "export",
    .order = 80,
    .synopsis = "--html|--perfetto -o FILE [OPTIONS] [TRACE]",
    .summary = "a picture of a trace, for a browser or Perfetto",
    .options = {options, filter_options, rule_options},
    .most_operands = 1,
    .run = run_export,
};

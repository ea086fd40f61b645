#include "cli/scan.h"

#include "analysis/glob.h"
#include "output/terminal.h"
#include "trace/memory.h"
#include "trace/names.h"
#include <stdlib.h>

enum {
    PROGRESS_STRIDE = 1 << 14
};

bool wants_json;
bool met_damage;
struct filter_settings filter_settings;

static const char *take_directory(void *target, const char *text)
{
    struct filter_settings *settings = target;
    return take_string(&ARRAY_PUSH(settings->directories, settings->directory_count), text);
}

static const char *take_pattern(void *target, const char *text)
{
    struct filter_settings *settings = target;
    const char *error;
    struct glob *glob = glob_compile(text, NULL, &error);
    if (!glob)
        return error;
    glob_free(glob);
    ARRAY_PUSH(settings->patterns, settings->pattern_count) = text;
    return NULL;
}

static const char *take_kinds(void *target, const char *text)
{
    unsigned kinds = kinds_parse(text, strlen(text));
    *(unsigned *)target |= kinds;
    return kinds ? NULL : "a kind is " KINDS_HINT;
}

static const char *take_another_pid(void *target, const char *text)
{
    struct filter_settings *settings = target;
    return take_pid(&ARRAY_PUSH(settings->pids, settings->pid_count), text);
}

const struct command_option json_option[] = {
    {0, "json", NULL, "print JSON", take_flag, &wants_json},
    {0},
};

const struct command_option filter_options[] = {
    {0, "under", "DIR", "only DIR and what is below it", take_directory, &filter_settings},
    {0, "path", "GLOB", "only paths that match", take_pattern, &filter_settings},
    {0, "kind", "K,...", "only these kinds, such as read,write", take_kinds,
     &filter_settings.kinds},
    {0, "failed", NULL, "only calls that failed or never returned", take_flag,
     &filter_settings.failed},
    {0, "pid", "N", "only this process or thread", take_another_pid, &filter_settings},
    {0, "slower", "DUR", "only calls that took this long or never returned", take_duration,
     &filter_settings.slower_ns},
    {0},
};

void scan_start(struct scan *scan, struct trace_reader *reader, struct coverage *coverage)
{
    if (!reader)
        exit(failure_status);
    *scan = (struct scan){
        .reader = reader,
        .run = trace_reader_run(reader),
        .filter = filter_open(&filter_settings, trace_reader_run(reader)),
        .coverage = coverage,
        .shows_progress = true,
    };
    if (!scan->filter)
        exit(failure_status);
}

void scan_open(struct scan *scan, const char *path, struct coverage *coverage)
{
    scan_start(scan, trace_reader_open(path, false), coverage);
}

const struct trace_event *scan_next_unfiltered(struct scan *scan)
{
    const struct trace_event *event = trace_read(scan->reader);
    if (!event) {
        progress_clear();
        coverage_end(scan->coverage, trace_reader_ending(scan->reader).state);
        met_damage |= scan->coverage->state == TRACE_DAMAGED;
        return NULL;
    }
    coverage_observe(scan->coverage, event);
    if (scan->events++ % PROGRESS_STRIDE == 0 && scan->shows_progress)
        progress_show("reading the trace:", trace_reader_progress(scan->reader));
    return event;
}

const struct trace_event *scan_next(struct scan *scan)
{
    const struct trace_event *event = scan_next_unfiltered(scan);
    while (event && !filter_accepts(scan->filter, event))
        event = scan_next_unfiltered(scan);
    return event;
}

void scan_close(struct scan *scan)
{
    progress_clear();
    filter_close(scan->filter);
    trace_reader_close(scan->reader);
}

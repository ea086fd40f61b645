/*
 * What the commands that read traces share:
 *
 *     struct coverage coverage = {0};
 *     struct scan scan;
 *     scan_open(&scan, operands[0], &coverage);
 *     for (const struct trace_event *event; (event = scan_next(&scan));)
 *         ...
 *     scan_close(&scan);
 */
#ifndef FSTRACE_CLI_SCAN_H
#define FSTRACE_CLI_SCAN_H

#include "analysis/coverage.h"
#include "analysis/filter.h"
#include "cli/options.h"

/* --json */
extern const struct command_option json_option[];
extern bool wants_json;

/* --under, --path, --kind, --failed, --pid, --slower */
extern const struct command_option filter_options[];
extern struct filter_settings filter_settings;

/* Whether a scan has ended at damage, which is an error even if the command found nothing wrong. */
extern bool met_damage;

struct scan {
    struct trace_reader *reader;
    const struct trace_run *run;
    struct filter *filter;
    struct coverage *coverage; /* complete once the last event is read; scans may share one */
    bool shows_progress;
    uint64_t events;
};

/* Opens `path`, or if that is NULL the newest stored trace. On failure says why and exits. */
void scan_open(struct scan *scan, const char *path, struct coverage *coverage);

/* The same with a reader that is open, or NULL after a failure. */
void scan_start(struct scan *scan, struct trace_reader *reader, struct coverage *coverage);

/* The next event that the filters accept, or NULL at the end. */
const struct trace_event *scan_next(struct scan *scan);

/* The next event, for one who applies `scan->filter` itself. */
const struct trace_event *scan_next_unfiltered(struct scan *scan);

void scan_close(struct scan *scan);

#endif

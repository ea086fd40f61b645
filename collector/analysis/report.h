/* The views of a table of paths: its rows, a folded tree, and groups by mount or process. */
#ifndef FSTRACE_ANALYSIS_REPORT_H
#define FSTRACE_ANALYSIS_REPORT_H

#include "analysis/paths.h"
#include "analysis/places.h"
#include "analysis/summary.h"

enum report_view {
    VIEW_PATHS,
    VIEW_DIRECTORIES,
    VIEW_MOUNTS,
    VIEW_PROCESSES,
};

enum {
    GROUP_SAMPLES = 5
};

struct report_sample {
    const struct path_row *row;
    uint16_t kinds;
    bool loaded;
    bool personal;
};

/* What lies on one mount, or what one process reached. */
struct report_group {
    const struct trace_mount *mount; /* NULL if unknown, and for a process */
    const struct trace_process *process;
    struct tally tally;
    uint64_t count;
    uint64_t failed;
    struct report_sample samples[GROUP_SAMPLES]; /* the most telling paths */
    size_t sample_count;
};

struct report {
    const struct trace_run *run;
    enum report_view view;
    struct paths *paths;
    struct table groups; /* struct report_group, in order of appearance */
    struct marks members;

    /* Set by report_finish. */
    const struct path_row **rows;  /* all `paths->reached` of them, sorted */
    const struct path_row **shown; /* those that are not folded */
    size_t shown_count;
    struct tally noise[NOISE_LIMIT];
    struct tally temporary;
};

/* The events' processes and mounts must outlive the report. */
struct report *report_open(const struct trace_run *run, enum report_view view);
void report_close(struct report *report);

/* After all events were given to `paths`. */
void report_finish(struct report *report, bool fold_noise, bool fold_temporary);

enum noise row_noise(const struct trace_run *run, const struct path_row *row);
void tally_row(struct tally *tally, const struct path_row *row);

#endif

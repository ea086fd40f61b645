/* A trace as one HTML file: the verdict, a tree of paths and a timeline. */
#ifndef FSTRACE_OUTPUT_EXPORT_HTML_H
#define FSTRACE_OUTPUT_EXPORT_HTML_H

#include "analysis/check.h"
#include "analysis/paths.h"
#include "analysis/summary.h"
#include "analysis/timeline.h"
#include "trace/evidence.h"

/* The analyses of a trace that has been read to its end, and is still open. */
struct picture {
    const struct trace_run *run;
    struct trace_ending ending;
    const struct coverage *coverage;
    const struct summary *summary;
    const struct paths *paths;
    const struct timeline *timeline;
    const struct check *check; /* NULL without rules */
    const cJSON *hang;         /* from hang_report */
    bool filtered;
    bool with_arguments; /* else a command is shown by its program alone */
};

void print_html(FILE *out, const struct picture *picture);

/* Each adds to an open object the members that the script of its name reads. */
void json_verdict(struct json *json, const struct picture *picture);
void json_tree(struct json *json, const struct picture *picture);
void json_timeline(struct json *json, const struct picture *picture);

#endif

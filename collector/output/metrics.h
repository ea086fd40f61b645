/* The daemon's figures, in the text format of Prometheus. */
#ifndef FSTRACE_OUTPUT_METRICS_H
#define FSTRACE_OUTPUT_METRICS_H

#include "output/status.h"

/* What every file of these metrics starts with. */
#define METRICS_START "# HELP fstrace_"

enum {
    METRICS_MOUNT_LIMIT = 32, /* further mounts are counted together as "other" */
    METRICS_LABEL_LIMIT = 256 /* bytes, after which a label's value is cut */
};

struct daemon_totals {
    uint64_t runs;
    uint64_t refused_runs;
    uint64_t of_runs[RUN_TOTALS];
};

/* `status` is what `status --json` prints. */
void add_metrics(struct buffer *text, const struct daemon_totals *totals, const cJSON *status);

#endif

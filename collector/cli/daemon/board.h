/* What the daemon knows of its runs, and tells through stdout, the metrics and `status`. */
#ifndef FSTRACE_CLI_DAEMON_BOARD_H
#define FSTRACE_CLI_DAEMON_BOARD_H

#include "cli/daemon/outlets.h"
#include "output/metrics.h"
#include <bsd/sys/queue.h>

struct live_run;

struct board {
    TAILQ_HEAD(, live_run) runs;
    size_t run_count;
    struct daemon_totals totals;
    struct outlet log;
    struct outlet metrics;
    int64_t metrics_written; /* CLOCK_MONOTONIC */
    bool metrics_stale;
};

/* `metrics_path` may be NULL. Exits if it cannot be used. */
void board_open(struct board *board, const char *metrics_path);

/* What an `adopted` run did under an earlier daemon is not counted again. */
struct live_run *board_add(struct board *board, bool adopted);

/* Takes a line from the run's collector. */
void board_hear(struct live_run *run, struct bytes line);

/* Its collector is gone. If it did not take its leave, that is a gap. */
void board_remove(struct live_run *run);

/* A process could not be given a collector, and runs untraced. */
void board_refuse(struct board *board, pid_t pid, const char *reason);

/* What `status --json` prints, for cJSON_Delete. */
cJSON *board_status(const struct board *board);

/* Feeds the outlets. Returns when it wants to be called again, on CLOCK_MONOTONIC. */
int64_t board_step(struct board *board);

void board_close(struct board *board);

#endif

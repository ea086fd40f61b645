/*
 * Finds threads that stay in one call, hooked or not. It is a long-lived errand that samples the
 * scheduler's counters, and looks closer only at a thread that has stopped running.
 */
#ifndef FSTRACE_CAPTURE_WATCHDOG_SCANNER_H
#define FSTRACE_CAPTURE_WATCHDOG_SCANNER_H

#include "host/proc.h"

struct scanner;

enum sighting_kind {
    SIGHTING_STILL, /* in one call for the threshold, and not plainly an ordinary wait */
    SIGHTING_MOVED, /* such a thread has gone on */
    SIGHTING_GONE,  /* or ended */
};

struct sighting {
    enum sighting_kind kind;
    pid_t pid;
    pid_t tid;
    int64_t since; /* CLOCK_MONOTONIC */
};

/* News raises SIGIO. NULL if no errand can be made. */
struct scanner *scanner_start(int64_t stall_ns);

/* Replaces the processes that are watched. False if the scanner cannot take them now. */
bool scanner_watch(struct scanner *scanner, const struct id_list *pids);

/* Never blocks. False if there is no news. */
bool scanner_next(struct scanner *scanner, struct sighting *sighting);

void scanner_end(struct scanner *scanner);

/* Makes input on `fd` end the wait of run_step. */
void wake_run_on_input(int fd);

#endif

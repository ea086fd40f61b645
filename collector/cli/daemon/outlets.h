/* The daemon's stdout and its metrics file. Errands write both, so neither can hold it up. */
#ifndef FSTRACE_CLI_DAEMON_OUTLETS_H
#define FSTRACE_CLI_DAEMON_OUTLETS_H

#include "host/errand.h"
#include "trace/bytes.h"

/* Starts as all zeros but for `path`. */
struct outlet {
    const char *path; /* a file to be replaced each time; NULL for stdout */
    struct buffer waiting;
    struct errand *writer;
    int error; /* of the last write */
};

/* Exits if the file cannot be replaced, or is something other than these metrics. */
void outlet_open_metrics(struct outlet *outlet, const char *path);

/* False if too much is waiting already, and the line is dropped. */
bool outlet_add_line(struct outlet *outlet, struct bytes line);

/* Takes note of a write that has ended, and starts to write what waits. Never blocks. */
void outlet_step(struct outlet *outlet);

/* Readable when outlet_step has something to do, or -1. */
int outlet_descriptor(const struct outlet *outlet);

/* Writes what waits, unless that takes too long. */
void outlet_close(struct outlet *outlet);

#endif

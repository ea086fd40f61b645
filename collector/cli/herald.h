/*
 * Writes to stderr without waiting for it: that may be a full pipe, or a file on the mount that
 * hangs. Each message goes out in one piece, as the subject writes there too.
 */
#ifndef FSTRACE_CLI_HERALD_H
#define FSTRACE_CLI_HERALD_H

#include "host/errand.h"
#include "trace/memory.h"
#include <stdio.h>

/* Starts as all zeros. */
struct herald {
    FILE *message;
    char *text;
    size_t length;
    struct buffer queue;
    struct errand *writer;
};

FILE *herald_begin(struct herald *herald);
void herald_end(struct herald *herald);

/* Passes messages on for up to `patience_ns`, which may be 0. True if all are out. */
bool herald_flush(struct herald *herald, int64_t patience_ns);

/* Drops what is not out. */
void herald_free(struct herald *herald);

#endif

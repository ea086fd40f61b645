/* The file that a writer appends blocks to. It is locked for as long as it is written. */
#ifndef FSTRACE_TRACE_SINK_H
#define FSTRACE_TRACE_SINK_H

#include "trace/format.h"

struct sink {
    int fd;
    int error; /* the first; nothing is written after it */
    uint64_t size;
    uint32_t check;
    struct aiocb *sync;
};

/* Replaces a trace or an empty file, or writes to a pipe or device. Returns NULL, or why not. */
const char *sink_open_named(struct sink *sink, const char *path);

/* Makes a new file. False with errno set. */
bool sink_create(struct sink *sink, int directory, const char *name);

/* The file's header goes before the first block. */
void sink_write(struct sink *sink, enum block_kind kind, const struct buffer *payload);

/* Starts bringing the file to the disk. False if an earlier request is still under way. */
bool sink_sync(struct sink *sink);

/* With `sync`, first gives the disk a second to take the file. Returns the first error or 0. */
int sink_close(struct sink *sink, bool sync);

/* A closed pipe or the file size limit gives `work` an error, and the process no signal. */
void without_write_signals(void (*work)(void *context), void *context);

#endif

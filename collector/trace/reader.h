/* Streams a trace in time order. Memory grows with the number of processes, not of calls. */
#ifndef FSTRACE_TRACE_READER_H
#define FSTRACE_TRACE_READER_H

#include "trace/event.h"

struct trace_reader;

enum trace_state {
    TRACE_WHOLE,
    TRACE_LIVE,    /* still being written */
    TRACE_CUT,     /* ends early, or earlier parts are gone */
    TRACE_DAMAGED, /* read up to the damage, which was named on stderr */
};

struct trace_ending {
    enum trace_state state;
    int64_t time; /* of the end or the last event; for a live trace, now */
    int status;   /* CMD's wait status, or STATUS_UNKNOWN */
};

/*
 * Opens `path`, or if that is NULL the newest stored trace. With `follow`, reading waits for a live
 * trace to grow, and may give ACCESS_PROVISIONAL events. Returns NULL after saying why on stderr.
 * Before it waits it flushes stdout. "-" is stdin.
 */
struct trace_reader *trace_reader_open(const char *path, bool follow);

const struct trace_run *trace_reader_run(const struct trace_reader *reader);
const char *trace_reader_path(const struct trace_reader *reader);

/*
 * The next event, or NULL at the end. An access comes once, at its start, with its final outcome.
 * The event and its bytes last until the next call; processes and mounts until the reader closes.
 * Their ids count from 1 in order of appearance, and an id that refers to a process that has not
 * appeared is 0.
 */
const struct trace_event *trace_read(struct trace_reader *reader);

/* A process that has appeared so far, or NULL. */
const struct trace_process *trace_reader_process(const struct trace_reader *reader, uint32_t id);

/* From 0 to 1. */
double trace_reader_progress(const struct trace_reader *reader);

/* Valid once trace_read has returned NULL. */
struct trace_ending trace_reader_ending(const struct trace_reader *reader);

void trace_reader_close(struct trace_reader *reader);

#endif

/* Writes a trace. After a write error it keeps what it has written and drops the rest. */
#ifndef FSTRACE_TRACE_WRITER_H
#define FSTRACE_TRACE_WRITER_H

#include "trace/event.h"

struct trace_writer;

/*
 * Writes to `path`, or if that is NULL to a new trace in the store. Refuses a file that exists and
 * is no trace. Returns NULL after saying why on stderr.
 */
struct trace_writer *trace_writer_open(const char *path, const struct trace_run *run);

/*
 * Events come in time order, and a process's FORK or EXEC before anything else of it. Nothing that
 * the event points to need outlive the call.
 */
void trace_write(struct trace_writer *writer, const struct trace_event *event);

/* Gives the outcome of an access that was written as unfinished. */
void trace_write_outcome(struct trace_writer *writer, const struct trace_event *event);

/* Hands all that is buffered to the kernel; `durable` also asks for it to reach the disk. */
void trace_writer_flush(struct trace_writer *writer, bool durable);

const char *trace_writer_path(const struct trace_writer *writer);

/* The errno of the first failed write, or 0. */
int trace_writer_error(const struct trace_writer *writer);

/* Marks the trace as whole, with CMD's wait status, and frees the writer. Returns as above. */
int trace_writer_close(struct trace_writer *writer, int64_t time, int status);

#endif

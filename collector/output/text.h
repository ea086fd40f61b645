/* Arbitrary bytes and numbers as text that is safe on a terminal. */
#ifndef FSTRACE_OUTPUT_TEXT_H
#define FSTRACE_OUTPUT_TEXT_H

#include "trace/bytes.h"

/* These suit printf: a string lasts until TEXT_RESULTS more have been asked for. */
enum {
    TEXT_RESULTS = 16
};

/* Backslashes, controls, invisible characters and what is not UTF-8 become \\, \n or \xHH. */
const char *text_escaped(struct bytes bytes);

/* Escaped, with the subject's HOME as `~`. `run` may be NULL. */
const char *text_path(const struct trace_run *run, struct bytes path);

/* One word for a shell, quoted only if need be; $'...' where it needs escapes. */
const char *text_quoted(struct bytes word);

/* NUL-ended arguments as a command line of quoted words. */
const char *text_command(struct bytes arguments);

/* "1,259" */
const char *text_count(uint64_t count);

/* "1 path", "1,259 paths" */
const char *text_counted(uint64_t count, const char *one, const char *many);

/* "4 us", "12 ms", "0.7 s", "3 min 20 s", "2 h 5 min" */
const char *text_duration(int64_t ns);

/* "512 B", "1.5 MiB" */
const char *text_size(uint64_t size);

/* A wait status: "exit 0", "killed by SIGKILL" or "status unknown". */
const char *text_status(int status);

const char *text_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The columns that a result of these takes on a terminal. */
size_t text_width(const char *text);

/* The same, appended to a buffer, for output in bulk. */
void add_escaped(struct buffer *buffer, struct bytes bytes);
void add_path(struct buffer *buffer, const struct trace_run *run, struct bytes path);

#endif

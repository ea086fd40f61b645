/* Events, one a line. Notes print nothing. */
#ifndef FSTRACE_OUTPUT_LOG_H
#define FSTRACE_OUTPUT_LOG_H

#include "trace/json.h"

/* Writes the line to `out` in one piece. */
void print_event(FILE *out, const struct trace_run *run, const struct trace_event *event);

/* A whole line of `log --json`. */
void json_event(struct json *json, const struct trace_event *event);

/* Adds the members "status", which is null unless the process exited, and "signal". */
void json_status(struct json *json, int status);

#endif

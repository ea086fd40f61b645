/* The report of `hang`, and of a stall as it happens, as text. `run` may be NULL throughout. */
#ifndef FSTRACE_OUTPUT_HANG_H
#define FSTRACE_OUTPUT_HANG_H

#include "trace/evidence.h"

/* An array of evidence, each first waiter in full and those behind it in a line each. */
void print_blocked(FILE *out, const char *prefix, const struct trace_run *run,
                   const cJSON *blocked);

/* "cat (pid 71): openat ~/a" */
void print_call_briefly(FILE *out, const struct trace_run *run, const cJSON *evidence);

/* "openat ~/a". As text.h's. */
const char *text_blocked_call(const struct trace_run *run, const cJSON *evidence);

/* "cat (pid 71)". As text.h's. */
const char *text_process(const cJSON *process);

/* "/net (autofs, auto.net)". As text.h's. */
const char *text_mount(const struct trace_run *run, const cJSON *mount);

/* A member that holds a path, or any other text. As text.h's; "?" if it is absent. */
const char *text_path_in(const struct trace_run *run, const cJSON *object, const char *key);

/* Lines that say what of a thread could not be read. */
void print_unreadable(FILE *out, const cJSON *object);

/* hang_delays.c: each prints nothing if it has nothing to say. */

void print_waits(FILE *out, const cJSON *waits);
void print_delays(FILE *out, const struct trace_run *run, const cJSON *report);

#endif

/* Copies that outlive their original. Each is one allocation, for free(3). */
#ifndef FSTRACE_TRACE_COPY_H
#define FSTRACE_TRACE_COPY_H

#include "trace/event.h"

/* With its own strings and mounts. The process is still the original's. */
struct trace_event *event_copy(const struct trace_event *event);

struct trace_process *process_copy(const struct trace_process *process);
struct trace_mount *mount_copy(const struct trace_mount *mount);
struct trace_run *run_copy(const struct trace_run *run);

#endif

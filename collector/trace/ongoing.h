/* The live processes and pending calls of a trace, which each new part must start with. */
#ifndef FSTRACE_TRACE_ONGOING_H
#define FSTRACE_TRACE_ONGOING_H

#include "trace/event.h"

struct ongoing;

struct ongoing *ongoing_open(void);
void ongoing_close(struct ongoing *ongoing);

/* To be given each change of a process and each unfinished access. */
void ongoing_observe(struct ongoing *ongoing, const struct trace_event *event);

/* The access is no longer pending. */
void ongoing_settle(struct ongoing *ongoing, uint64_t serial);

/* Calls `repeat` for the events that began them, in their order. */
void ongoing_each(struct ongoing *ongoing,
                  void (*repeat)(void *context, const struct trace_event *event), void *context);

#endif

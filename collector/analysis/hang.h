/*
 * From a trace's events to the report of `hang`, which is a JSON tree described in fstrace-hang(1):
 * `blocked`, `waits`, `slow`, `slow_mounts`, `retried` and `inotify`.
 */
#ifndef FSTRACE_ANALYSIS_HANG_H
#define FSTRACE_ANALYSIS_HANG_H

#include "analysis/filter.h"
#include "host/proc.h"
#include "trace/evidence.h"
#include "trace/reader.h"

struct hang;

/* `slower_ns` is what counts as slow, or 0 for what is unusual on each kind of mount. */
struct hang *hang_open(const struct trace_reader *reader, const struct filter *filter,
                       int64_t slower_ns);

/* Takes every event, unfiltered. */
void hang_observe(struct hang *hang, const struct trace_event *event);

/* Once all is read. For a live trace it also asks /proc. The caller frees the report. */
cJSON *hang_report(struct hang *hang);

/* Adds `args` to each process in the report's chains. */
void hang_add_arguments(const struct hang *hang, cJSON *report);

void hang_close(struct hang *hang);

/* The report on live processes, from /proc alone. */
cJSON *hang_of_processes(const struct id_list *pids, const struct filter *filter);

/* Adds `args` to each process in the chains of an array of evidence. */
typedef struct bytes argument_finder(void *context, int32_t pid);
void add_arguments(cJSON *blocked, argument_finder *find, void *context);

#endif

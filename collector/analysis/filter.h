/* The filters that all readers share. An access must pass every one that is set. */
#ifndef FSTRACE_ANALYSIS_FILTER_H
#define FSTRACE_ANALYSIS_FILTER_H

#include "trace/event.h"
#include <sys/types.h>

/* Within a list, one match is enough. All zeros lets everything pass. */
struct filter_settings {
    const char **directories; /* `~` is the subject's HOME; a relative one starts at our cwd */
    size_t directory_count;
    const char **patterns;
    size_t pattern_count;
    pid_t *pids; /* of a process or a thread */
    size_t pid_count;
    unsigned kinds;
    bool failed;       /* with an error, or unfinished */
    int64_t slower_ns; /* an unfinished call is slower than any */
};

struct filter;

/* `settings` must outlive the filter. NULL after saying why on stderr. */
struct filter *filter_open(const struct filter_settings *settings, const struct trace_run *run);
void filter_close(struct filter *filter);

/* Whether anything but a pid is asked for. */
bool filter_selects_accesses(const struct filter *filter);

/* Events that are no access always pass. */
bool filter_accepts(const struct filter *filter, const struct trace_event *event);

/* By pid alone, for any event. */
bool filter_accepts_process(const struct filter *filter, const struct trace_event *event);

/* By kind and place alone: which of a rename's names made it pass. As named or where it led. */
bool filter_accepts_name(const struct filter *filter, const struct trace_name *name);

#endif

/* Who reached a path, and what they had read just before. */
#ifndef FSTRACE_ANALYSIS_WHY_H
#define FSTRACE_ANALYSIS_WHY_H

#include "analysis/filter.h"
#include "analysis/glob.h"
#include "analysis/lineage.h"
#include "analysis/reach.h"

enum {
    WHY_READS = 3,
    WHY_LIMIT = 100000 /* visits */
};

/* The calls of one sort by one thread to one path. */
struct visit {
    struct witness first;
    const struct trace_process *process;
    struct bytes path;
    struct bytes real;
    struct bytes caller;
    struct bytes reads[WHY_READS]; /* before the first call, the latest first */
    size_t read_count;
    bool reads_by_process; /* the thread had read nothing, so these are its process's */
    uint16_t kinds;
    uint64_t count;
};

struct why {
    const struct trace_run *run;
    struct glob **globs; /* one match is enough */
    size_t glob_count;
    struct table visits;
    uint64_t accesses;
    uint64_t unlisted; /* accesses of visits past the limit */
    bool below;        /* something below the path was reached */

    struct table readers;
    struct lineage lineage;
    struct exec_watch execs;
    struct buffer key;
};

/*
 * `path` is a name or a glob; a relative one may start at our cwd or at the run's. The events'
 * processes must outlive the result. NULL and `*problem` if it is neither.
 */
struct why *why_open(const char *path, const struct trace_run *run, const char **problem);
void why_close(struct why *why);

/* To be given every event, unfiltered. */
void why_observe(struct why *why, const struct trace_event *event, const struct filter *filter);

#endif

/* What a run did to each path. Memory grows with the number of paths, not of calls. */
#ifndef FSTRACE_ANALYSIS_PATHS_H
#define FSTRACE_ANALYSIS_PATHS_H

#include "analysis/filter.h"
#include "analysis/reach.h"
#include "analysis/table.h"

/* What the calls show of a path's life, whatever the filter. */
enum path_history {
    HISTORY_EXISTED = 1 << 0,   /* it was there before the run made it */
    HISTORY_CREATED = 1 << 1,   /* by an open that may create, a mkdir, a link, a rename... */
    HISTORY_EXCLUSIVE = 1 << 2, /* ...which would have failed, had it existed */
    HISTORY_GONE = 1 << 3,      /* it was removed or renamed, and not made again */
    HISTORY_STILLBORN = 1 << 4, /* an exclusive call could not create it */
};

/* A place where a path led through symlinks. */
struct path_target {
    struct path_target *next;
    struct bytes real;
    uint16_t kinds;
    bool loaded;
};

struct path_row {
    const struct trace_mount *mount;      /* the reader's; a remote one if there was any; or NULL */
    struct path_target *targets;          /* the latest first */
    const struct path_row *temporary_for; /* the run made this file and renamed it to that */
    uint64_t count;
    uint64_t failed;   /* with an error, or unfinished */
    uint32_t replaced; /* by a temporary file, this many times */
    uint16_t kinds;
    uint16_t error; /* of the last failure; 0 if that call never returned */
    uint8_t history;
    bool loaded;
};

static inline struct bytes row_path(const struct path_row *row)
{
    return table_key(row);
}

struct paths {
    struct table rows;    /* a row whose count is 0 was only named by what the filter refused */
    struct table targets; /* by row and real path */
    struct exec_watch execs;
    struct buffer key;
    uint64_t accesses;
    size_t reached;
    size_t loaded;
    /* Told of each name that is counted. May be NULL. */
    void (*on_counted)(void *context, const struct trace_event *event,
                       const struct trace_name *name, const struct path_row *row);
    void *context;
};

struct paths *paths_open(void);
void paths_close(struct paths *paths);

/* To be given every event, unfiltered. `filter` may be NULL. */
void paths_add(struct paths *paths, const struct trace_event *event, const struct filter *filter);

/* The `reached` rows that count, in the order of path_compare. The caller frees the array. */
const struct path_row **paths_sorted(const struct paths *paths);

#endif

/*
 * The short form of a report, gathered while a command runs: cheap for each access, and about
 * 13 MiB at most however many paths there are.
 */
#ifndef FSTRACE_ANALYSIS_SUMMARY_H
#define FSTRACE_ANALYSIS_SUMMARY_H

#include "analysis/coverage.h"
#include "analysis/marks.h"
#include "analysis/reach.h"
#include "analysis/table.h"

/* Loaded beside reached, for some set of paths. */
struct tally {
    uint64_t loaded;
    uint64_t reached;
    uint16_t kinds;
    bool changed; /* a write or a delete succeeded; only a summary tells */
};

static inline void tally_add(struct tally *sum, const struct tally *part)
{
    sum->loaded += part->loaded;
    sum->reached += part->reached;
    sum->kinds |= part->kinds;
    sum->changed |= part->changed;
}

/* A remote mount, or the first two names of personal paths. Its key is that directory or file. */
struct summary_group {
    struct tally tally;
    struct bytes first_loaded;
    struct bytes mount_type; /* only for a mount */
    uint64_t replaced;       /* how often a temporary file was renamed to the key itself */
    bool created;
    bool temporary; /* the key itself was created, and then removed or renamed */
};

struct summary {
    const struct trace_run *run;
    uint64_t accesses;
    uint64_t processes;
    struct table personal; /* struct summary_group, by what follows HOME */
    struct table mounts;   /* struct summary_group, by mount point */
    struct tally cwd;
    struct tally elsewhere;
    struct tally noise;
    bool saturated; /* there were too many paths to tell apart, so the tallies are lower bounds */
    struct coverage coverage;

    uint64_t paths;
    struct marks seen;
    struct sketch sketch;
    struct exec_watch execs;
};

/* `run` must outlive the summary. */
struct summary *summary_open(const struct trace_run *run);
void summary_close(struct summary *summary);

/* To be given every event. Nothing that it points to need outlive the call. */
void summary_observe(struct summary *summary, const struct trace_event *event);

/* The number of paths reached: an estimate if `saturated`. */
uint64_t summary_paths(const struct summary *summary);

/* The groups, the most telling first, ended by NULL. The caller frees the array. */
const struct summary_group **summary_groups(const struct summary *summary);

#endif

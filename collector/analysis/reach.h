/* What it means to reach a path and to load it, for all who count or judge accesses. */
#ifndef FSTRACE_ANALYSIS_REACH_H
#define FSTRACE_ANALYSIS_REACH_H

#include "trace/bytes.h"

/* Whether a name counts as an attempt. An fstat does not: it asks about a descriptor. */
static inline bool name_is_attempted(const struct trace_access *access,
                                     const struct trace_name *name)
{
    return name->kinds && !(access->flags & ACCESS_PROVISIONAL) &&
           !((access->flags & ACCESS_BY_DESCRIPTOR) && name->kinds == KIND_PROBE);
}

static inline bool name_is_reached(const struct trace_access *access, const struct trace_name *name)
{
    return name->path.length && name_is_attempted(access, name);
}

static inline bool name_is_loaded(const struct trace_access *access, const struct trace_name *name)
{
    return access->outcome == OUTCOME_OK && (name->kinds & (KIND_READ | KIND_EXEC));
}

/* Whether the call is of this sort and has succeeded. */
static inline bool access_did(const struct trace_access *access, enum call_action action)
{
    const struct call *call = access->outcome == OUTCOME_OK ? call_find(access->call) : NULL;
    return call && call->action == action;
}

/* Whether an EVENT_PROCESS is the first that is heard of a process. */
static inline bool process_is_new(const struct trace_event *event)
{
    return event->change.change == PROCESS_FORK ||
           (event->change.change == PROCESS_EXEC && !event->change.replaces);
}

enum {
    EXEC_WATCH_SLOTS = 1024
};

/*
 * The kernel starts a script's interpreter by itself, so that no access names it. This makes up
 * that access. Starts as all zeros.
 */
struct exec_watch {
    uint64_t attempts[EXEC_WATCH_SLOTS]; /* by pid, a hash of the last exec's target */
    struct trace_event implied;
};

/* To be given every event. Returns the access that it is or implies, or NULL. */
const struct trace_event *exec_watch_access(struct exec_watch *watch,
                                            const struct trace_event *event);

#endif

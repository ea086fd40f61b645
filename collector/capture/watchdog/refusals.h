/* Calls that fail at once, but leave a program just as stuck: it retries, or waits for no event. */
#ifndef FSTRACE_CAPTURE_WATCHDOG_REFUSALS_H
#define FSTRACE_CAPTURE_WATCHDOG_REFUSALS_H

#include "trace/bytes.h"
#include <errno.h>

static inline bool names_lock_file(struct bytes path)
{
    const char *suffix = path.data ? memrchr(path.data, '.', path.length) : NULL;
    return suffix && (strcmp(suffix, ".lock") == 0 || strcmp(suffix, ".lck") == 0);
}

/* A lock call, or the exclusive creation of a file or directory that is named like a lock. */
static inline bool tries_lock(const struct trace_access *access)
{
    if (access->name[0].kinds & KIND_LOCK)
        return !(access->flags & ACCESS_UNLOCKS) && access->name[0].real.data;
    return (access->flags & ACCESS_EXCLUSIVE) && names_lock_file(access->name[0].real);
}

/* Of an access that tries a lock. */
static inline bool lock_was_refused(const struct trace_access *access)
{
    if (access->outcome != OUTCOME_ERROR)
        return false;
    return access->name[0].kinds & KIND_LOCK ? access->error == EAGAIN || access->error == EACCES
                                             : access->error == EEXIST;
}

static inline bool hit_watch_limit(const struct trace_access *access)
{
    return access->call == CALL_inotify_add_watch && access->error == ENOSPC;
}

#endif

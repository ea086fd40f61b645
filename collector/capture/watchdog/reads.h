/* The files that each thread read last: one of them often named the path that it is stuck on. */
#ifndef FSTRACE_CAPTURE_WATCHDOG_READS_H
#define FSTRACE_CAPTURE_WATCHDOG_READS_H

#include "trace/evidence.h"

struct recent_reads;

struct recent_reads *reads_open(void);
void reads_close(struct recent_reads *reads);

static inline bool is_read(const struct trace_access *access)
{
    return (access->name[0].kinds & KIND_READ) && access->outcome == OUTCOME_OK;
}

/* Takes an access for which is_read holds. Libraries, locales, /proc and the like are left out. */
void reads_add(struct recent_reads *reads, const struct trace_event *event);

void reads_forget(struct recent_reads *reads, int32_t pid);

/*
 * Puts `last_read` into the evidence of a thread: its own latest reads before `time`, those of its
 * process's other threads, and if there are none of either those of the nearest ancestor with any.
 */
void reads_testify(const struct recent_reads *reads, cJSON *evidence);

#endif

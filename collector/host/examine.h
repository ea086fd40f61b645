/*
 * Gathers from /proc the evidence of why threads are stuck, without stopping them and without
 * touching a mount that may not answer. examine and send_tree are for use in errands.
 */
#ifndef FSTRACE_HOST_EXAMINE_H
#define FSTRACE_HOST_EXAMINE_H

#include "host/proc.h"
#include "trace/evidence.h"

/*
 * Completes the evidence of the thread `tid` in it. False if that is not stuck on a file.
 *   With `syscall`, it is the record of a pending call, and the thread must still be in that call.
 *   With `retries`, it is the record of a lock that was refused again and again.
 *   With `closing`, that is the name of what the thread closed last.
 */
bool examine(cJSON *evidence);

/* Puts `on` and `cause`, as far as a record alone shows them. Reads nothing. */
void explain_record(cJSON *evidence);

/*
 * Looks at every thread of `pids` for up to `patience_ns`, in an errand, and calls `idle` (which
 * may be NULL) meanwhile. `records` is an array of pending calls, or NULL; threads with a record
 * that has `cause` are passed over. Returns `blocked`, `waits`, and `complete`.
 */
cJSON *survey(const struct id_list *pids, const cJSON *records, int64_t patience_ns,
              void (*idle)(void *context), void *context);

/* What such an errand has found so far: the user's inotify `limit`, and each process's `watches`.
 */
struct errand *watches_start_counting(void);
cJSON *watches_counted(const struct errand *errand);

/* Sends a tree from an errand, on a line of its own. */
void send_tree(int output, const cJSON *tree);

/* The next whole line that an errand has sent from `*offset` on, or NULL. */
cJSON *receive_tree(const struct errand *errand, size_t *offset);

#endif

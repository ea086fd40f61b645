/*
 * Reads a stopped thread's memory without waiting. A page that is not present may have to come from
 * a dead mount, so the read fails and notes it; memory_fetch then brings it in through an errand.
 */
#ifndef FSTRACE_CAPTURE_PTRACE_MEMORY_H
#define FSTRACE_CAPTURE_PTRACE_MEMORY_H

#include "capture/ptrace/tracee.h"

/* An operand_reader, whose context is the thread. */
bool memory_read(void *thread, void *to, uint64_t from, size_t size);

/* Copies up to a NUL or `limit` bytes, and gives their number. False if it met unreadable ones. */
bool memory_read_string(struct thread *thread, char *to, uint64_t from, size_t limit,
                        size_t *length);

/* Forgets the pages that the last call needed. */
void memory_begin_call(struct thread *thread);

/* Whether a read has met an absent page that memory_fetch would bring in. */
bool memory_needs_fetch(const struct thread *thread);

/*
 * If a read has met an absent page, holds the thread until that is fetched, then calls `again`.
 * False if there is nothing to fetch.
 */
bool memory_fetch(struct thread *thread, errand_sequel *again);

/* After a fetch that did not end in time: absent pages stay unreadable for this call. */
void memory_give_up(struct thread *thread);

#endif

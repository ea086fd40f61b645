/* Path operations that are submitted through io_uring; io_rings.h does the reading. */
#ifndef FSTRACE_PRELOAD_URING_H
#define FSTRACE_PRELOAD_URING_H

#include "io_rings.h"
#include "shim.h"

extern struct rings rings;

/* For the io_uring calls, and the waits of event loops. Returns as any hook does. */
bool hook_uring(struct frame *frame);

/* Told of each mmap of a descriptor that succeeded; the frame's `number` is the address. */
void uring_mapped(const struct frame *frame);

/* Told before a munmap. */
void uring_unmapping(const struct frame *frame);

/* Told before descriptors are closed. */
void uring_closing(uint32_t first, uint32_t last);

void uring_collect_awaited(void);

/* Before any record: the call may use a descriptor that a ring has opened. */
INLINE void uring_collect(void)
{
    if (!likely(atomic_load_explicit(&rings.awaited, memory_order_relaxed) == 0))
        uring_collect_awaited();
}

#endif

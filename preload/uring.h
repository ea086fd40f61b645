/* Path operations that are submitted through io_uring. */
#ifndef FSTRACE_PRELOAD_URING_H
#define FSTRACE_PRELOAD_URING_H

#include "shim.h"

/* For io_uring_setup, io_uring_enter and io_uring_register. Returns as any hook does. */
bool hook_uring(struct frame *frame);

/* Told of each mmap of a descriptor that succeeded; the frame's `number` is the address. */
void uring_mapped(const struct frame *frame);

/* Told before descriptors are closed. */
void uring_closing(uint32_t first, uint32_t last);

#endif

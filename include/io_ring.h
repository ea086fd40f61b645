/* One io_uring ring, as io_rings.c and io_ring.c share it. */
#ifndef FSTRACE_IO_RING_H
#define FSTRACE_IO_RING_H

#include "io_rings.h"
#include <linux/io_uring.h>

#pragma GCC visibility push(hidden)

/* Newer than the headers of Linux 6.1. */
enum {
    RING_SETUP_NO_MMAP = 1 << 14,
    RING_SETUP_REGISTERED_FD_ONLY = 1 << 15,
    RING_SETUP_NO_SQARRAY = 1 << 16,
    RING_SETUP_UNDERSTOOD = (1 << 18) - 1,
    RING_REGISTER_RESIZE_RINGS = 33,
    RING_REGISTER_BY_INDEX = INT32_MIN,
    RING_OP_BIND = 56,
};

enum {
    RING_FLIGHT_LIMIT = 1 << 15, /* the largest submission ring */
};

/* An operation whose completion has not been seen. */
struct flight {
    uint64_t user_data;
    uint32_t token; /* 0 for one that is not recorded, but may be mistaken for one that is */
    int32_t tid;    /* 0 once it has landed */
    uint32_t chain; /* operations that are linked complete in order */
    bool opens;
    bool direct; /* into the ring's own file table */
};

struct ring {
    struct ring *next;
    _Atomic bool used;
    _Atomic bool locked;
    int32_t fd; /* or -1 */
    /* A thread may register the ring, and name it by an index of its own. */
    int32_t registered_by;
    uint32_t index;
    int32_t polled_for; /* under IORING_SETUP_SQPOLL, the thread that last used it */

    struct io_uring_params params;
    /* 0 while they are not mapped. One mapping holds both queues, and one the submissions. */
    uint64_t queues;
    uint64_t entries;

    uint32_t next_submission;
    uint32_t next_completion;
    uint32_t chain;

    /* Too large for a goroutine's stack. */
    struct io_uring_sqe entry;
    uint64_t args[6];
    struct {
        uint64_t user_data;
        int32_t result;
        uint32_t flags;
    } completion;

    uint32_t first_flight;
    uint32_t flight_end;
    struct flight flights[RING_FLIGHT_LIMIT];
};

/* These take a locked ring. */

/* Records up to `count` submissions. Returns whether one may change a symlink. */
bool ring_submit(const struct ring_user *user, struct ring *ring, uint32_t count);
void ring_collect(const struct ring_user *user, struct ring *ring);
/* No more results will be seen. */
void ring_abandon(const struct ring_user *user, struct ring *ring);

#pragma GCC visibility pop

#endif

/*
 * The shared memory of one run: a memfd that all its processes map.
 *
 * Records go through lanes. A writer locks a lane for one record, normally its CPU's, and takes the
 * next one if that is locked or full. So threads share no cache line, and a writer that is frozen,
 * killed or interrupted by a signal handler holds up nobody. The collector merges lanes by time.
 *
 * Subjects map `control` and `records` writable, so the collector trusts nothing there.
 */
#ifndef FSTRACE_CHANNEL_H
#define FSTRACE_CHANNEL_H

#include "protocol.h"
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

enum {
    CHANNEL_PAGE = 4096,
    LANE_COUNT = 32,
    LANE_SIZE = 1 << 19,
    LANE_CANARY = 0x656e616c,
    ANSWER_SLOTS = 256,
    SHELF_SLOTS = 1 << 13,
    SHELF_PROBES = 4,
    SHELF_SIZE = 1 << 23,
};

/* A lane's owner is the writer's image, its tid, and some bits of its frame's address. */
enum {
    OWNER_TID_SHIFT = 32,
    OWNER_TID_BITS = 22,
    OWNER_FRAME_SHIFT = OWNER_TID_SHIFT + OWNER_TID_BITS,
};

/* Positions count bytes since the run began. */
struct lane {
    _Alignas(64) _Atomic uint64_t owner; /* 0 if free */
    _Atomic uint64_t owner_frame;
    _Atomic uint64_t head; /* records are complete up to here */
    uint64_t limit;        /* the head may go this far without a look at the tail */
    uint32_t canary;
};

/* An answer slot holds a ticket, which is a multiple of ANSWER_STATES, plus its state. */
enum answer {
    ANSWER_AWAITED,
    ANSWER_YES,
    ANSWER_NO,
    ANSWER_ABANDONED,
    ANSWER_STATES
};

struct channel_control {
    struct lane lanes[LANE_COUNT];
    _Atomic uint64_t tails[LANE_COUNT];
    _Atomic uint32_t answers[ANSWER_SLOTS];
    _Atomic uint32_t doorbell; /* the futex that the collector sleeps on */
    _Atomic uint32_t last_image;
    _Atomic uint32_t last_ticket;
    _Atomic uint32_t stalled_at; /* a heartbeat at which some writer gave up waiting */
    _Atomic uint64_t lost;
};

struct channel_notice {
    uint32_t version;
    int32_t collector_pid;
    int32_t collector_fd;
    bool use_counter; /* time is the time-stamp counter */
    bool is_ancestor; /* so Yama lets the collector attach */
    bool ptrace_only;
    _Atomic bool has_automounts; /* so a look at a missing name may start a mount */
    uint64_t run_id;
    _Atomic uint32_t heartbeat;
    /* Robust, and held by the collector: the kernel marks it at the collector's death. */
    union {
        pthread_mutex_t mutex;
        _Atomic uint32_t word;
    } life;
    char audit_variable[CHANNEL_PAGE / 2]; /* LD_AUDIT=, and the shim's path */
};

struct channel {
    _Alignas(CHANNEL_PAGE) struct channel_control control;
    _Alignas(CHANNEL_PAGE) char records[LANE_COUNT][LANE_SIZE];
    char overrun[RECORD_SIZE_LIMIT]; /* where a writer misled by a damaged head ends up */
    /* Read-only for subjects from here on. */
    _Alignas(CHANNEL_PAGE) struct channel_notice notice;
    _Atomic uint32_t shelf_index[SHELF_SLOTS]; /* places of plans; 0 if free */
    _Alignas(8) char shelf[SHELF_SIZE];
};

_Static_assert(sizeof(struct channel_control) <= CHANNEL_PAGE, "each page costs a fault per exec");

static inline _Atomic uint32_t *channel_answer(struct channel *channel, uint32_t ticket)
{
    return &channel->control.answers[ticket / ANSWER_STATES % ANSWER_SLOTS];
}

static inline uint32_t channel_new_image(struct channel *channel)
{
    return atomic_fetch_add(&channel->control.last_image, 1) + 1;
}

static inline const struct plan *shelf_plan(const struct channel *channel, uint32_t place)
{
    return (const struct plan *)(channel->shelf + place);
}

static inline uint32_t shelf_slot(const struct file_identity *identity, uint32_t probe)
{
    uint64_t mixed = (identity->inode ^ identity->changed_ns) * UINT64_C(0x9e3779b97f4a7c15);

    return ((mixed >> 32) + probe) % SHELF_SLOTS;
}

/* The place of the file's plan, or 0. */
static inline uint32_t shelf_find(const struct channel *channel,
                                  const struct file_identity *identity)
{
    for (uint32_t probe = 0; probe < SHELF_PROBES; probe++) {
        /* Acquire: the collector copies a plan before it gives it a slot. */
        uint32_t place = atomic_load_explicit(&channel->shelf_index[shelf_slot(identity, probe)],
                                              memory_order_acquire);

        if (place && file_identity_equal(&shelf_plan(channel, place)->identity, identity))
            return place;
    }
    return 0;
}

#endif

/* Writing records to the channel. */
#ifndef FSTRACE_PRELOAD_LANE_H
#define FSTRACE_PRELOAD_LANE_H

#include "shim.h"

enum {
    PREFETCH_AHEAD = 256
};

/* A record that is being written, in a locked lane. */
struct draft {
    void *record; /* NULL if it is lost */
    struct lane *lane;
};

uint64_t kernel_clock(void);

/* Finds room in any lane, waiting a bounded time for the collector. `held` is already locked. */
struct lane *lane_search(struct actor actor, size_t size, struct lane *held, uintptr_t frame);

INLINE uint64_t lane_owner(struct actor actor, uintptr_t frame)
{
    return actor.image | (uint64_t)actor.tid << OWNER_TID_SHIFT |
           frame / sizeof frame << OWNER_FRAME_SHIFT;
}

INLINE bool lane_lock(struct lane *lane, struct actor actor, uintptr_t frame)
{
    uint64_t nobody = 0;

    /* Acquire: pairs with the last writer's release, which covers its head and limit. */
    if (!atomic_compare_exchange_strong_explicit(&lane->owner, &nobody, lane_owner(actor, frame),
                                                 memory_order_acquire, memory_order_relaxed))
        return false;
    atomic_store_explicit(&lane->owner_frame, frame, memory_order_relaxed);
    return true;
}

INLINE void lane_unlock(struct lane *lane)
{
    atomic_store_explicit(&lane->owner_frame, 0, memory_order_relaxed);
    atomic_store_explicit(&lane->owner, 0, memory_order_release);
}

INLINE uint64_t lane_head(const struct lane *lane)
{
    return atomic_load_explicit(&lane->head, memory_order_relaxed);
}

INLINE struct record *lane_next_record(const struct lane *lane)
{
    struct channel *channel = shim.channel;

    return (struct record *)&channel
        ->records[lane - channel->control.lanes][lane_head(lane) % LANE_SIZE];
}

INLINE size_t record_size(size_t size)
{
    return (size + sizeof(uint64_t) - 1) & -sizeof(uint64_t);
}

/* Fills in the head of a record of `size` bytes. Nothing may block until draft_publish. */
INLINE struct draft draft_begin(struct actor actor, enum record_type type, size_t size,
                                uint32_t token)
{
    uintptr_t frame = (uintptr_t)__builtin_dwarf_cfa();
    uint32_t cpu = 0;
    uint64_t time = likely(shim.use_counter) ? cpu_counter(&cpu) : kernel_clock();
    struct lane *lane = &shim.channel->control.lanes[cpu % LANE_COUNT];
    bool locked = lane_lock(lane, actor, frame);
    struct record *record;

    size = record_size(size);
    if (!likely(locked && lane_head(lane) + size <= lane->limit)) {
        lane = lane_search(actor, size, locked ? lane : NULL, frame);
        if (!lane)
            return (struct draft){NULL, NULL};
    }
    record = lane_next_record(lane);
    /* The collector's CPU has read these lines since they were last written. */
    cpu_prefetch_for_writing((const char *)record + PREFETCH_AHEAD);
    *record = (struct record){.words = size / sizeof(uint64_t),
                              .type = type,
                              .image = actor.image,
                              .time = time,
                              .tid = actor.tid,
                              .token = token};
    return (struct draft){record, lane};
}

INLINE void draft_publish(struct draft draft)
{
    size_t size = ((const struct record *)draft.record)->words * sizeof(uint64_t);

    /* Release: the collector reads the record once it sees the head. */
    atomic_store_explicit(&draft.lane->head, lane_head(draft.lane) + size, memory_order_release);
    lane_unlock(draft.lane);
}

/* draft_begin for all but the hottest records, to keep the shim small. */
struct draft draft_open(struct actor actor, enum record_type type, size_t size);

#endif

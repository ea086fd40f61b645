/* Finds the ring that a syscall means, and keeps track of where it is mapped. */
#include "io_ring.h"

enum {
    LOCK_TRIES = 100000
};

static bool try_lock(struct ring *ring)
{
    return !atomic_exchange(&ring->locked, true);
}

/* The holder may be the code that this signal handler interrupted, so the wait is bounded. */
static bool lock(const struct ring_user *user, struct ring *ring)
{
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
        if (try_lock(ring))
            return true;
        ring_host_yield();
    }
    ring_host_gap(user);
    return false;
}

static struct ring *find(const struct ring_user *user, uint32_t name, bool by_index)
{
    for (struct ring *ring = user->rings->first; ring; ring = ring->next) {
        if (ring->used && (by_index ? ring->registered_by == user->tid && ring->index == name
                                    : ring->fd >= 0 && ring->fd == (int32_t)name))
            return ring;
    }
    return NULL;
}

/* A block is never freed while its process runs, since other threads walk the list. */
static struct ring *claim(const struct ring_user *user)
{
    for (struct ring *ring = user->rings->first; ring; ring = ring->next) {
        if (!atomic_exchange(&ring->used, true))
            return ring;
    }
    struct ring *ring = ring_host_allocate(sizeof *ring);
    if (!ring)
        return NULL;
    ring->used = true;
    ring->fd = -1;
    ring->next = user->rings->first;
    while (!atomic_compare_exchange_weak(&user->rings->first, &ring->next, ring))
        continue;
    return ring;
}

static void drop(const struct ring_user *user, struct ring *ring)
{
    if (!lock(user, ring))
        return;
    ring_collect(user, ring);
    ring_abandon(user, ring);
    ring->fd = -1;
    user->rings->awaited -= ring->polled_for != 0;
    ring->registered_by = ring->polled_for = 0;
    ring->queues = ring->entries = 0;
    ring->next_submission = ring->next_completion = 0;
    ring->locked = false;
    ring->used = false;
}

static void register_as(const struct ring_user *user, struct ring *ring, uint32_t index)
{
    struct ring *before = find(user, index, true);
    if (before)
        before->registered_by = 0;
    if (ring) {
        ring->index = index;
        ring->registered_by = user->tid;
    }
}

/* Under IORING_SETUP_NO_MMAP the last word of each set of offsets is the program's own memory. */
static uint64_t own_address(const void *offsets)
{
    uint64_t address;
    __builtin_memcpy(&address, (const char *)offsets + sizeof(struct io_sqring_offsets) - 8, 8);
    return address;
}

void rings_after_setup(const struct ring_user *user, const uint64_t args[6], int64_t result)
{
    struct ring *ring = claim(user);
    if (!ring)
        return;
    struct io_uring_params *params = &ring->params;
    bool understood = ring_host_read(user, params, args[1], sizeof *params) &&
                      !(params->flags & ~RING_SETUP_UNDERSTOOD);
    if (!understood) {
        ring_host_gap(user);
        ring->used = false;
        return;
    }
    /* What goes through it is seen late, and not for certain. */
    if (params->flags & IORING_SETUP_SQPOLL) {
        ring_host_gap(user);
        ring->polled_for = user->tid;
        user->rings->awaited++;
    }
    if (params->flags & RING_SETUP_NO_MMAP) {
        ring->entries = own_address(&params->sq_off);
        ring->queues = own_address(&params->cq_off);
    }
    if (params->flags & RING_SETUP_REGISTERED_FD_ONLY) {
        register_as(user, ring, result);
    } else {
        rings_before_close(user, result, result);
        ring->fd = result;
    }
}

void rings_after_register(const struct ring_user *user, const uint64_t args[6], int64_t result)
{
    uint32_t opcode = args[1] & ~RING_REGISTER_BY_INDEX;
    if (opcode == RING_REGISTER_RESIZE_RINGS) {
        struct ring *ring = find(user, args[0], (uint32_t)args[1] != opcode);
        if (ring)
            drop(user, ring);
    }
    for (int64_t i = 0; opcode == IORING_REGISTER_RING_FDS && i < result; i++) {
        struct io_uring_rsrc_update update;
        if (ring_host_read(user, &update, args[2] + i * sizeof update, sizeof update))
            register_as(user, find(user, update.data, false), update.offset);
    }
}

void rings_after_mmap(const struct ring_user *user, const uint64_t args[6], uint64_t address)
{
    struct ring *ring = find(user, args[4], false);
    if (!ring)
        return;
    if (args[5] == IORING_OFF_SQES)
        ring->entries = address;
    else if (args[5] == IORING_OFF_SQ_RING || args[5] == IORING_OFF_CQ_RING)
        ring->queues = address;
}

bool rings_before_enter(const struct ring_user *user, const uint64_t args[6])
{
    uint32_t count = args[1];
    struct ring *ring = find(user, args[0], args[3] & IORING_ENTER_REGISTERED_RING);
    if (!ring || !ring->entries || !ring->queues) {
        if (count > 0 || args[3] & IORING_ENTER_SQ_WAKEUP)
            ring_host_gap(user);
        return false;
    }
    if (!lock(user, ring))
        return false;
    if (ring->polled_for)
        ring->polled_for = user->tid;
    ring_collect(user, ring);
    bool changes_links = !ring->polled_for && ring_submit(user, ring, count);
    ring->locked = false;
    return changes_links;
}

void rings_before_close(const struct ring_user *user, uint32_t first, uint32_t last)
{
    for (struct ring *ring = user->rings->first; ring; ring = ring->next) {
        if (ring->fd < 0 || (uint32_t)ring->fd < first || (uint32_t)ring->fd > last)
            continue;
        ring->fd = -1;
        if (!ring->registered_by)
            drop(user, ring);
    }
}

void rings_before_munmap(const struct ring_user *user, uint64_t start, uint64_t size)
{
    for (struct ring *ring = user->rings->first; ring; ring = ring->next) {
        if (ring->queues && ring->queues - start < size)
            drop(user, ring);
    }
}

void rings_collect(const struct ring_user *user)
{
    for (struct ring *ring = user->rings->first; ring; ring = ring->next) {
        if ((ring->polled_for ? ring->polled_for == user->tid : ring->flight_end > 0) &&
            try_lock(ring)) {
            ring_collect(user, ring);
            ring->locked = false;
        }
    }
}

void rings_forget(struct rings *rings, void (*release)(void *block))
{
    for (struct ring *ring = atomic_exchange(&rings->first, NULL), *next; ring; ring = next) {
        next = ring->next;
        release(ring);
    }
    rings->awaited = 0;
}

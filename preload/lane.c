#include "lane.h"
#include "request.h"
#include <time.h>

enum {
    /* How often a busy writer looks whether the collector needs waking. */
    LOOK_INTERVAL = LANE_SIZE / 8,
    WAKE_BACKLOG = LANE_SIZE / 4,
    ROOM_WAIT_NS = 1000 * 1000,
    ROOM_WAIT_LIMIT_US = 5 * 1000 * 1000,
};

OWN_FRAME uint64_t kernel_clock(void)
{
    struct timespec now = {0};

    own(clock_gettime, CLOCK_MONOTONIC, &now);
    return RECORD_TIME_IN_NS | (now.tv_sec * UINT64_C(1000000000) + now.tv_nsec);
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* Moves the limit of a locked lane, and its head past the lane's end, so that `size` bytes fit. */
static bool make_room(struct lane *lane, size_t size, bool *needs_collector)
{
    struct channel_control *control = &shim.channel->control;
    /* Acquire: the collector has copied out all that lies before the tail. */
    uint64_t tail =
        atomic_load_explicit(&control->tails[lane - control->lanes], memory_order_acquire);
    uint64_t head = lane_head(lane);
    uint64_t to_end = LANE_SIZE - head % LANE_SIZE;
    uint64_t start = size > to_end ? head + to_end : head;

    *needs_collector |= head - tail >= WAKE_BACKLOG;
    if (start + size - tail > LANE_SIZE)
        return false;
    if (start != head) {
        struct record *padding = lane_next_record(lane);

        padding->words = to_end / sizeof(uint64_t);
        padding->type = RECORD_PADDING;
        atomic_store_explicit(&lane->head, start, memory_order_release);
    }
    lane->limit =
        least(least(tail, start - start % LANE_SIZE) + LANE_SIZE, start + size + LOOK_INTERVAL);
    return true;
}

/*
 * A thread that finds its own lock is either in a signal handler, below the locking frame, or was
 * taken from there by longjmp. The same frame proves the jump. One below the present frame suggests
 * it, which must do when no other lane is left.
 */
static bool retake(struct lane *lane, struct actor actor, uintptr_t frame, bool desperate)
{
    uint64_t difference = lane->owner ^ lane_owner(actor, frame);
    uintptr_t locked_in = lane->owner_frame;
    bool same_frame = difference == 0 && (locked_in == frame || locked_in == 0);

    if (difference << (64 - OWNER_FRAME_SHIFT) || !(same_frame || (desperate && locked_in < frame)))
        return false;
    lane->owner_frame = frame;
    return true;
}

/* A look that takes no lock: while the collector is behind, every record passes the full lanes. */
static bool is_full(const struct lane *lane, size_t size)
{
    const struct channel_control *control = &shim.channel->control;
    uint64_t tail = control->tails[lane - control->lanes];

    return lane_head(lane) + size - tail > LANE_SIZE;
}

static struct lane *try_lanes(struct actor actor, size_t size, struct lane *held, uintptr_t frame,
                              bool desperate)
{
    struct lane *lanes = shim.channel->control.lanes;
    bool needs_collector = false;
    struct lane *found = NULL;

    if (held && make_room(held, size, &needs_collector))
        found = held;
    else if (held)
        lane_unlock(held);
    /* From the last, which is the least likely to be some CPU's own. */
    for (struct lane *lane = lanes + LANE_COUNT; !found && lane-- > lanes;) {
        if (is_full(lane, size)) {
            needs_collector = true;
            continue;
        }
        if (!lane_lock(lane, actor, frame) && !retake(lane, actor, frame, desperate))
            continue;
        if (lane_head(lane) + size <= lane->limit)
            return lane;
        if (make_room(lane, size, &needs_collector))
            found = lane;
        else
            lane_unlock(lane);
    }
    if (needs_collector && !collector_is_stalled())
        collector_wake();
    return found;
}

struct lane *lane_search(struct actor actor, size_t size, struct lane *held, uintptr_t frame)
{
    struct patience patience = {0};
    struct lane *lane = try_lanes(actor, size, held, frame, false);

    while (collector_is_alive() && !lane && patience.waited_us < ROOM_WAIT_LIMIT_US) {
        uint32_t heartbeat = shim.channel->notice.heartbeat;

        if (!collector_await(&shim.channel->notice.heartbeat, heartbeat, ROOM_WAIT_NS, &patience))
            break;
        lane = try_lanes(actor, size, NULL, frame, true);
    }
    if (!lane)
        shim.channel->control.lost++;
    return lane;
}

struct draft draft_open(struct actor actor, enum record_type type, size_t size)
{
    return draft_begin(actor, type, size, 0);
}

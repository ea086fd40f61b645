#include "capture/drain.h"
#include "capture/owner.h"
#include "operands.h"
#include "trace/clock.h"
#include "trace/memory.h"
#include <stdlib.h>
#include <x86intrin.h>

enum {
    WORD = sizeof(uint64_t),
    TAIL_INTERVAL = LANE_SIZE / 16,
    PREFETCH_DISTANCE = 512,
};

#define CALIBRATION_LIMIT (10 * SECOND)

struct moment {
    uint64_t ticks;
    int64_t ns;
};

/* A lane with records left in this round, and the time of the first. */
struct cursor {
    size_t lane;
    uint64_t head;
    int64_t time;
};

struct drain {
    struct channel *channel;
    bool use_counter;
    bool damaged;
    struct moment base;
    struct moment now;
    double ns_per_tick;
    int64_t horizon; /* no true record of this round is later */
    uint64_t tails[LANE_COUNT];
    uint64_t owners[LANE_COUNT];
    union any_record record;
};

/* The pair is taken again if the collector was interrupted between its halves. */
static struct moment moment_now(const struct drain *drain)
{
    struct moment moment = {0, clock_ns(CLOCK_MONOTONIC)};

    for (int tries = 0; drain->use_counter && tries < 8; tries++) {
        int64_t before = moment.ns;

        moment.ticks = __rdtsc();
        moment.ns = clock_ns(CLOCK_MONOTONIC);
        if (moment.ns - before < MICROSECOND)
            break;
    }
    return moment;
}

struct drain *drain_open(struct channel *channel)
{
    struct drain *drain = xcalloc(1, sizeof *drain);

    drain->channel = channel;
    drain->use_counter = channel->notice.use_counter;
    drain->base = moment_now(drain);
    return drain;
}

void drain_close(struct drain *drain)
{
    free(drain);
}

/* Ticks are measured back from now, so an error in the rate never adds up. */
static void calibrate(struct drain *drain)
{
    struct moment last = drain->now;

    drain->now = moment_now(drain);
    if (drain->now.ticks > drain->base.ticks)
        drain->ns_per_tick = (double)(drain->now.ns - drain->base.ns) /
                             (double)(drain->now.ticks - drain->base.ticks);
    else
        drain->base = drain->now;
    /* The counter may jump while the machine sleeps. */
    if (last.ns - drain->base.ns > CALIBRATION_LIMIT && drain->now.ns - last.ns > MILLISECOND)
        drain->base = last;
}

static int64_t time_of(const struct drain *drain, uint64_t stamp)
{
    double age = (double)(int64_t)(drain->now.ticks - stamp) * drain->ns_per_tick;
    int64_t time = (int64_t)(stamp & ~RECORD_TIME_IN_NS);

    if (!(stamp & RECORD_TIME_IN_NS))
        time = age > -SECOND && age < (double)drain->now.ns ? drain->now.ns - (int64_t)age : 0;
    return time > drain->horizon ? drain->now.ns : time;
}

static const volatile struct record *first_record(const struct drain *drain, size_t lane)
{
    return (const void *)&drain->channel->records[lane][drain->tails[lane] % LANE_SIZE];
}

/* Release: writers may reuse what lies before the tail. */
static void publish_tail(struct drain *drain, size_t lane)
{
    atomic_store_explicit(&drain->channel->control.tails[lane], drain->tails[lane],
                          memory_order_release);
}

/* Starts the lane afresh. A writer that is in it now may cause one more round of this. */
static void give_up_on(struct drain *drain, size_t index, uint64_t head)
{
    struct lane *lane = &drain->channel->control.lanes[index];

    drain->damaged = true;
    drain->tails[index] = head - head % WORD;
    if (head % WORD)
        lane->head = drain->tails[index];
    lane->limit = 0;
    lane->canary = LANE_CANARY;
    publish_tail(drain, index);
}

/* Skips padding. False if the lane has nothing more for this round. */
static bool advance(struct drain *drain, struct cursor *cursor)
{
    uint64_t *tail = &drain->tails[cursor->lane];

    while (*tail != cursor->head) {
        const volatile struct record *record = first_record(drain, cursor->lane);
        size_t to_end = LANE_SIZE - *tail % LANE_SIZE;

        if (record->type != RECORD_PADDING) {
            cursor->time = time_of(drain, record->time);
            return cursor->time <= drain->now.ns;
        }
        if (record->words * (size_t)WORD == to_end && to_end <= cursor->head - *tail)
            *tail += to_end;
        else
            give_up_on(drain, cursor->lane, cursor->head);
    }
    return false;
}

static bool call_is_sound(const struct record_call *call, size_t size)
{
    return call->length[0] <= OPERAND_PATH_LIMIT && call->length[1] <= OPERAND_PATH_LIMIT &&
           sizeof *call + call->length[0] + call->length[1] <= size && call_find(call->id) &&
           call->head.api < API_LIMIT;
}

static bool is_sound(const union any_record *record, size_t size)
{
    switch (record->head.type) {
    case RECORD_CALL:
        return call_is_sound(&record->call, size);
    case RECORD_RETURN:
        return size == sizeof record->result;
    case RECORD_HELLO:
        return sizeof record->hello + record->hello.length + record->hello.exe_length <= size;
    case RECORD_FORK:
        return size == sizeof record->fork;
    case RECORD_BIRTH:
        return size == sizeof record->birth;
    case RECORD_REAPED:
        return size == sizeof record->reaped;
    case RECORD_DESCRIPTOR:
        return sizeof record->descriptor + record->descriptor.length <= size;
    case RECORD_OBJECT:
        return sizeof record->object + record->object.length <= size;
    case RECORD_GAP:
        return size == sizeof record->gap && record->gap.cause < GAP_LIMIT;
    case RECORD_REQUEST:
        return size == sizeof record->request && record->request.request <= REQUEST_TAKE_OVER;
    default:
        return false;
    }
}

/* The copy is checked, not the original, which a subject can still change. */
static bool copy_record(struct drain *drain, const struct cursor *cursor)
{
    uint64_t *tail = &drain->tails[cursor->lane];
    const volatile struct record *record = first_record(drain, cursor->lane);
    size_t size = record->words * (size_t)WORD;

    if (size < sizeof *record || size > RECORD_SIZE_LIMIT || size > cursor->head - *tail ||
        size > LANE_SIZE - *tail % LANE_SIZE)
        return false;
    __builtin_prefetch((const char *)record + PREFETCH_DISTANCE);
    memcpy(&drain->record, (const void *)record, size);
    *tail += size;
    if (*tail % TAIL_INTERVAL < size) {
        publish_tail(drain, cursor->lane);
        channel_beat(
            drain->channel); /* on a busy machine a round can outlast a writer's patience */
    }
    return is_sound(&drain->record, size);
}

bool drain_is_empty(const struct drain *drain)
{
    const struct channel_control *control = &drain->channel->control;

    for (size_t i = 0; i < LANE_COUNT; i++)
        if (control->lanes[i].head != drain->tails[i] || control->tails[i] != drain->tails[i] ||
            control->lanes[i].canary != LANE_CANARY)
            return false;
    return true;
}

static size_t open_cursors(struct drain *drain, struct cursor cursors[LANE_COUNT])
{
    size_t count = 0;

    for (size_t i = 0; i < LANE_COUNT; i++) {
        const struct lane *lane = &drain->channel->control.lanes[i];
        /* Acquire: pairs with the writer's release of a whole record. */
        uint64_t head = atomic_load_explicit(&lane->head, memory_order_acquire);

        if (lane->canary != LANE_CANARY || head - drain->tails[i] > LANE_SIZE || head % WORD)
            give_up_on(drain, i, head);
        else if (head != drain->tails[i])
            cursors[count++] = (struct cursor){.lane = i, .head = head};
    }
    drain->horizon = clock_ns(CLOCK_MONOTONIC) + MILLISECOND;
    return count;
}

/*
 * Records later than `now` wait for the next round: what caused one of them may have been published
 * in another lane only after that lane's head was read.
 */
bool drain_records(struct drain *drain, record_taker *take, void *context)
{
    struct cursor cursors[LANE_COUNT];
    size_t count;

    drain->damaged = false;
    calibrate(drain);
    count = open_cursors(drain, cursors);
    for (size_t i = count; i-- > 0;)
        if (!advance(drain, &cursors[i]))
            cursors[i] = cursors[--count];
    while (count > 0) {
        struct cursor *first = cursors;

        for (size_t i = 1; i < count; i++)
            if (cursors[i].time < first->time)
                first = &cursors[i];
        if (copy_record(drain, first))
            take(context, &drain->record, first->time);
        else
            give_up_on(drain, first->lane, first->head);
        if (!advance(drain, first))
            *first = cursors[--count];
    }
    for (size_t i = 0; i < LANE_COUNT; i++)
        if (drain->channel->control.tails[i] != drain->tails[i])
            publish_tail(drain, i);
    return !drain->damaged;
}

static void evict(struct lane *lane, uint64_t owner)
{
    lane->owner_frame = 0;
    atomic_compare_exchange_strong(&lane->owner, &owner, 0);
}

void drain_evict(struct drain *drain, uint32_t image)
{
    for (size_t i = 0; i < LANE_COUNT; i++) {
        struct lane *lane = &drain->channel->control.lanes[i];
        uint64_t owner = lane->owner;

        if (owner && (uint32_t)owner == image)
            evict(lane, owner);
    }
}

void drain_evict_dead(struct drain *drain, writer_test *is_live, void *context)
{
    for (size_t i = 0; i < LANE_COUNT; i++) {
        struct lane *lane = &drain->channel->control.lanes[i];
        uint64_t owner = lane->owner;
        int32_t tid = (int32_t)(owner >> OWNER_TID_SHIFT & ((1U << OWNER_TID_BITS) - 1));

        if (owner && owner == drain->owners[i] && !is_live(context, (uint32_t)owner, tid))
            evict(lane, owner);
        drain->owners[i] = owner;
    }
}

/* Writers tell a slow collector from a stopped one by its heartbeat. */
#include "capture/drain.h"
#include "capture/owner.h"

#include <criterion/criterion.h>

struct pulse {
    const struct channel *channel;
    uint32_t heartbeat;
    size_t records_since;
    size_t longest_silence;
    size_t records;
};

static void feel(void *context, const union any_record *record, int64_t time)
{
    struct pulse *pulse = context;

    (void)record;
    (void)time;
    if (pulse->heartbeat != pulse->channel->notice.heartbeat)
        pulse->records_since = 0;
    pulse->heartbeat = pulse->channel->notice.heartbeat;
    if (++pulse->records_since > pulse->longest_silence)
        pulse->longest_silence = pulse->records_since;
    pulse->records++;
}

Test(heartbeat, goes_on_during_a_long_round)
{
    const size_t count = LANE_SIZE / sizeof(struct record_return);
    struct channel *channel = channel_create("shim");
    struct drain *drain = drain_open(channel);
    struct record_return *records = (struct record_return *)channel->records[0];
    struct pulse pulse = {.channel = channel};

    for (size_t i = 0; i < count; i++)
        records[i].head = (struct record){.words = sizeof *records / sizeof(uint64_t),
                                          .type = RECORD_RETURN,
                                          .time = RECORD_TIME_IN_NS};
    channel->control.lanes[0].head = count * sizeof *records;
    cr_assert(drain_records(drain, feel, &pulse));
    cr_assert_eq(pulse.records, count);
    cr_assert_leq(pulse.longest_silence, 2048);
    drain_close(drain);
    channel_destroy(channel);
}

#include "analysis/timeline.h"

#include "trace/bytes.h"
#include "trace/clock.h"
#include <stdlib.h>

static void add_image(struct timeline *timeline, const struct trace_event *event)
{
    const struct trace_process *process = event->process;
    bool is_exec = event->type == EVENT_PROCESS && event->change.change == PROCESS_EXEC;
    uint32_t number = is_exec ? timeline->lane_of[event->change.replaces] : 0;
    if (number == 0) {
        ARRAY_PUSH(timeline->lanes, timeline->lane_count) =
            (struct lane){.parent = timeline->lane_of[process->parent_id],
                          .start = event->time,
                          .end = -1,
                          .status = STATUS_UNKNOWN};
        number = timeline->lane_count;
    }
    timeline->lane_of[process->id] = number;
    struct lane *lane = &timeline->lanes[number - 1];
    ARRAY_PUSH(lane->images, lane->image_count) = process;
}

static size_t find_lane(struct timeline *timeline, const struct trace_event *event)
{
    uint32_t id = event->process->id;
    while (timeline->id_count <= id)
        ARRAY_PUSH(timeline->lane_of, timeline->id_count) = 0;
    if (timeline->lane_of[id] == 0)
        add_image(timeline, event);
    return timeline->lane_of[id] - 1;
}

/* A call that is longer than the grain, or never returned, stays alone. */
static bool merge(struct timeline *timeline, const struct bar *bar)
{
    size_t open = timeline->lanes[bar->lane].open_bar;
    if (open == 0 || bar->end < 0)
        return false;
    struct bar *earlier = &timeline->bars[open - 1];
    int64_t end = bar->end > earlier->end ? bar->end : earlier->end;
    if (end - earlier->start >= timeline->grain)
        return false;
    earlier->end = end;
    earlier->count += bar->count;
    earlier->failed += bar->failed;
    earlier->kinds |= bar->kinds;
    return true;
}

static void note_last_bar(struct timeline *timeline)
{
    const struct bar *bar = &timeline->bars[timeline->bar_count - 1];
    if (bar->end >= 0)
        timeline->lanes[bar->lane].open_bar = timeline->bar_count;
}

static void coarsen(struct timeline *timeline)
{
    size_t count = timeline->bar_count;
    timeline->bar_count = 0;
    timeline->grain = timeline->grain ? 2 * timeline->grain : 4 * MICROSECOND;
    for (size_t i = 0; i < timeline->lane_count; i++)
        timeline->lanes[i].open_bar = 0;
    for (size_t i = 0; i < count; i++) {
        if (merge(timeline, &timeline->bars[i])) {
            bytes_free(timeline->bars[i].path);
            continue;
        }
        timeline->bars[timeline->bar_count++] = timeline->bars[i];
        note_last_bar(timeline);
    }
}

/* No grain merges bars of different lanes, or calls that never returned: those raise the limit. */
static void make_room_for_bar(struct timeline *timeline, int64_t now)
{
    if (timeline->bar_count < TIMELINE_BARS + 2 * timeline->lane_count ||
        timeline->bar_count < timeline->bars_after_merging * 5 / 4)
        return;
    size_t wanted = TIMELINE_BARS * 3 / 4 + 2 * timeline->lane_count;
    while (timeline->bar_count > wanted && timeline->grain <= now / 2)
        coarsen(timeline);
    timeline->bars_after_merging = timeline->bar_count;
}

static void add_call(struct timeline *timeline, size_t lane, const struct trace_event *event)
{
    const struct trace_access *access = &event->access;
    struct bar bar = {
        .start = event->time,
        .end = access->outcome == OUTCOME_UNFINISHED ? -1 : event->time + access->duration,
        .lane = lane,
        .count = 1,
        .failed = access->outcome == OUTCOME_ERROR,
        .kinds = access->name[0].kinds | access->name[1].kinds,
        .call = access->call,
        .error = access->outcome == OUTCOME_ERROR ? access->error : 0,
    };
    timeline->lanes[lane].calls++;
    if (merge(timeline, &bar))
        return;
    make_room_for_bar(timeline, event->time);
    bar.path = bytes_copy(access->name[access->name[0].path.data ? 0 : 1].path);
    if (timeline->bar_count == timeline->bar_capacity) {
        timeline->bar_capacity = 2 * timeline->bar_count + 1;
        timeline->bars = xreallocarray(timeline->bars, timeline->bar_capacity, sizeof bar);
    }
    timeline->bars[timeline->bar_count++] = bar;
    note_last_bar(timeline);
}

void timeline_observe(struct timeline *timeline, const struct trace_event *event)
{
    if (!event->process)
        return;
    size_t lane = find_lane(timeline, event);
    if (event->type == EVENT_ACCESS)
        add_call(timeline, lane, event);
    if (event->type == EVENT_PROCESS && event->change.change == PROCESS_EXIT) {
        timeline->lanes[lane].end = event->time;
        timeline->lanes[lane].status = event->change.status;
    }
}

void timeline_free(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->lane_count; i++)
        free(timeline->lanes[i].images);
    for (size_t i = 0; i < timeline->bar_count; i++)
        bytes_free(timeline->bars[i].path);
    free(timeline->lanes);
    free(timeline->bars);
    free(timeline->lane_of);
}

#include "analysis/timeline.h"

#include "trace/clock.h"
#include <criterion/criterion.h>

static const struct trace_process shell = {.id = 1, .pid = 10};
static const struct trace_process forked = {.id = 2, .parent_id = 1, .pid = 11};
static const struct trace_process program = {.id = 3, .parent_id = 1, .pid = 11};

static void change(struct timeline *timeline, const struct trace_process *process, int64_t time,
                   struct trace_process_change how)
{
    timeline_observe(
        timeline, &(struct trace_event){EVENT_PROCESS, process->pid, time, process, .change = how});
}

static void call(struct timeline *timeline, const struct trace_process *process, int64_t time,
                 int64_t duration, enum outcome outcome)
{
    struct trace_access access = {.duration = duration, .outcome = outcome};
    timeline_observe(timeline, &(struct trace_event){EVENT_ACCESS, process->pid, time, process,
                                                     .access = access});
}

Test(timeline, a_process_keeps_its_lane_through_exec)
{
    struct timeline timeline = {0};
    change(&timeline, &shell, 0, (struct trace_process_change){.change = PROCESS_EXEC});
    change(&timeline, &forked, 5, (struct trace_process_change){.change = PROCESS_FORK});
    call(&timeline, &forked, 6, 0, OUTCOME_OK);
    change(&timeline, &program, 6,
           (struct trace_process_change){.change = PROCESS_EXEC, .replaces = 2});
    call(&timeline, &program, 6, 0, OUTCOME_OK);
    change(&timeline, &program, 9, (struct trace_process_change){.change = PROCESS_EXIT});
    cr_assert_eq(timeline.lane_count, 2);
    cr_assert_eq(timeline.bar_count, 2);
    const struct lane *lane = &timeline.lanes[1];
    cr_assert(lane->parent == 1 && lane->start == 5 && lane->end == 9 && lane->calls == 2);
    cr_assert_eq(timeline.lanes[0].end, -1);
    timeline_free(&timeline);
}

Test(timeline, merging_loses_no_call_and_leaves_slow_ones_alone)
{
    const int calls = 10 * TIMELINE_BARS;
    struct timeline timeline = {0};
    call(&timeline, &shell, 0, SECOND, OUTCOME_OK);
    call(&timeline, &shell, 1, 0, OUTCOME_UNFINISHED);
    for (int i = 0; i < calls; i++)
        call(&timeline, i % 3 ? &shell : &forked, 2 + i * MICROSECOND, 500,
             i % 2 ? OUTCOME_OK : OUTCOME_ERROR);
    int count = 0;
    int failed = 0;
    for (size_t i = 2; i < timeline.bar_count; i++) {
        count += timeline.bars[i].count;
        failed += timeline.bars[i].failed;
    }
    cr_assert(count == calls && failed == calls / 2);
    cr_assert(timeline.bar_count > TIMELINE_BARS / 4 && timeline.bar_count < TIMELINE_BARS * 5 / 4);
    cr_assert(timeline.bars[0].count == 1 && timeline.bars[0].end == SECOND);
    cr_assert(timeline.bars[1].count == 1 && timeline.bars[1].end == -1);
    timeline_free(&timeline);
}

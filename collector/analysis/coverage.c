#include "analysis/coverage.h"

#include "trace/bytes.h"
#include <search.h>
#include <stdlib.h>

struct gap_key {
    struct bytes reason;
    struct bytes exe;
    size_t position;
};

static int compare_keys(const void *left, const void *right)
{
    const struct gap_key *a = left;
    const struct gap_key *b = right;
    int order = bytes_compare(a->exe, b->exe);
    return order ? order : bytes_compare(a->reason, b->reason);
}

struct bytes gap_exe(const struct trace_event *event)
{
    return event->gap.exe.data || !event->process ? event->gap.exe : event->process->exe;
}

static struct coverage_gap *group_of(struct coverage *coverage, const struct trace_event *event)
{
    struct gap_key wanted = {event->gap.reason, gap_exe(event), 0};
    struct gap_key **found = tfind(&wanted, &coverage->index, compare_keys);
    if (found)
        return &coverage->gaps[(*found)->position];
    struct gap_key *key = xmalloc(sizeof *key);
    *key = (struct gap_key){bytes_copy(wanted.reason), bytes_copy(wanted.exe), coverage->gap_count};
    ARRAY_PUSH(coverage->gaps, coverage->gap_count) = (struct coverage_gap){
        .gap = {.reason = key->reason, .exe = key->exe},
        .time = event->time,
        .pid = event->process ? event->process->pid : 0,
    };
    tsearch(key, &coverage->index, compare_keys);
    return &coverage->gaps[coverage->gap_count - 1];
}

void coverage_observe(struct coverage *coverage, const struct trace_event *event)
{
    if (event->type != EVENT_GAP)
        return;
    struct coverage_gap *group = group_of(coverage, event);
    group->count++;
    group->gap.lost += event->gap.lost;
}

void coverage_end(struct coverage *coverage, enum trace_state state)
{
    if (state > coverage->state)
        coverage->state = state;
}

bool coverage_is_complete(const struct coverage *coverage)
{
    return coverage->state == TRACE_WHOLE && coverage->gap_count == 0;
}

void coverage_free(struct coverage *coverage)
{
    tdestroy(coverage->index, free);
    for (size_t i = 0; i < coverage->gap_count; i++) {
        bytes_free(coverage->gaps[i].gap.reason);
        bytes_free(coverage->gaps[i].gap.exe);
    }
    free(coverage->gaps);
    *coverage = (struct coverage){0};
}

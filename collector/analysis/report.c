#include "analysis/report.h"

#include <stdlib.h>

enum {
    MEMBER_LOADED = 1 << KIND_COUNT
};

enum noise row_noise(const struct trace_run *run, const struct path_row *row)
{
    enum noise noise = noise_of(run, row_path(row), row->kinds, row->mount);
    for (const struct path_target *at = row->targets; noise && at; at = at->next) {
        if (path_is_personal(run, at->real))
            return NOISE_NONE;
    }
    return noise;
}

void tally_row(struct tally *tally, const struct path_row *row)
{
    tally->reached++;
    tally->loaded += row->loaded;
    tally->kinds |= row->kinds;
}

static int sample_weight(const struct report_sample *sample)
{
    return 2 * sample->personal + (sample->loaded || (sample->kinds & (KIND_WRITE | KIND_DELETE)));
}

static void offer_sample(struct report_group *group, struct report_sample sample)
{
    struct report_sample *weakest = NULL;
    for (struct report_sample *at = group->samples; at < group->samples + group->sample_count;
         at++) {
        if (at->row == sample.row) {
            *at = sample;
            return;
        }
        if (!weakest || sample_weight(at) <= sample_weight(weakest))
            weakest = at;
    }
    if (group->sample_count < GROUP_SAMPLES)
        group->samples[group->sample_count++] = sample;
    else if (sample_weight(&sample) > sample_weight(weakest))
        *weakest = sample;
}

static void count_in_group(void *context, const struct trace_event *event,
                           const struct trace_name *name, const struct path_row *row)
{
    struct report *report = context;
    bool by_mount = report->view == VIEW_MOUNTS;
    /* A process keeps its pid and its parent through an exec. */
    uint64_t id = (uint64_t)event->process->parent_id << 32 | (uint32_t)event->process->pid;
    if (by_mount)
        id = name->mount ? name->mount->id : 0;
    struct report_group *group = table_get(&report->groups, (struct bytes){(char *)&id, sizeof id});
    group->mount = by_mount ? name->mount : NULL;
    group->process = by_mount ? NULL : event->process;
    group->count++;
    group->failed += event->access.outcome != OUTCOME_OK;

    uintptr_t member[] = {(uintptr_t)row, (uintptr_t)group};
    unsigned bits =
        (name->kinds & KIND_ANY) | (name_is_loaded(&event->access, name) * MEMBER_LOADED);
    unsigned before = marks_add(&report->members, hash_bytes(member, sizeof member, 0), bits);
    if (!(bits & ~before))
        return;
    group->tally.reached += !before;
    group->tally.loaded += (bits & ~before & MEMBER_LOADED) != 0;
    group->tally.kinds |= name->kinds;
    bits |= before;
    if (by_mount || !row_noise(report->run, row))
        offer_sample(group, (struct report_sample){row, bits & KIND_ANY, bits & MEMBER_LOADED,
                                                   path_is_personal(report->run, name->real)});
}

struct report *report_open(const struct trace_run *run, enum report_view view)
{
    struct report *report = xcalloc(1, sizeof *report);
    report->run = run;
    report->view = view;
    report->paths = paths_open();
    report->groups.value_size = sizeof(struct report_group);
    if (view == VIEW_MOUNTS || view == VIEW_PROCESSES) {
        report->paths->on_counted = count_in_group;
        report->paths->context = report;
    }
    return report;
}

void report_close(struct report *report)
{
    paths_close(report->paths);
    table_free(&report->groups);
    marks_free(&report->members);
    free(report->rows);
    free(report->shown);
    free(report);
}

void report_finish(struct report *report, bool fold_noise, bool fold_temporary)
{
    report->rows = paths_sorted(report->paths);
    report->shown = xcalloc(report->paths->reached + 1, sizeof(struct path_row *));
    for (size_t i = 0; i < report->paths->reached; i++) {
        const struct path_row *row = report->rows[i];
        enum noise noise = fold_noise ? row_noise(report->run, row) : NOISE_NONE;
        if (noise)
            tally_row(&report->noise[noise], row);
        else if (fold_temporary && row->temporary_for && row->temporary_for->replaced)
            tally_row(&report->temporary, row);
        else
            report->shown[report->shown_count++] = row;
    }
}

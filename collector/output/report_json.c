#include "output/report.h"

#include "analysis/tree.h"
#include "output/coverage.h"
#include "trace/names.h"

static void json_tally(struct json *json, const struct tally *tally)
{
    json_integer(json, "loaded", (int64_t)tally->loaded);
    json_integer(json, "reached", (int64_t)tally->reached);
    json_kinds(json, "kinds", tally->kinds);
}

static void json_row(struct json *json, const struct trace_run *run, const struct path_row *row)
{
    enum noise noise = row_noise(run, row);
    json_begin_object(json, NULL);
    json_bytes(json, "path", row_path(row));
    json_kinds(json, "kinds", row->kinds);
    json_integer(json, "count", (int64_t)row->count);
    json_integer(json, "failed", (int64_t)row->failed);
    json_bool(json, "loaded", row->loaded);
    if (row->targets)
        json_bytes(json, "real", row->targets->real);
    if (row->error)
        json_string(json, "errno", errno_name(row->error));
    if (row->replaced)
        json_integer(json, "replaced", row->replaced);
    if (row->temporary_for)
        json_bytes(json, "renamed_to", row_path(row->temporary_for));
    if (noise)
        json_string(json, "noise", noise_name(noise));
    json_end_object(json);
}

static void json_branches(struct json *json, const struct branch *parent)
{
    for (size_t i = 0; i < parent->child_count; i++) {
        json_begin_object(json, NULL);
        json_bytes(json, "path", parent->children[i].path);
        json_tally(json, &parent->children[i].tally);
        json_end_object(json);
        json_branches(json, &parent->children[i]);
    }
}

static void json_group(struct json *json, const struct report_group *group)
{
    json_begin_object(json, NULL);
    if (group->process) {
        json_integer(json, "pid", group->process->pid);
        json_bytes(json, "exe", group->process->exe);
    } else if (group->mount) {
        json_bytes(json, "point", group->mount->point);
        json_bytes(json, "type", group->mount->type);
        json_bytes(json, "source", group->mount->source);
    }
    json_tally(json, &group->tally);
    json_integer(json, "count", (int64_t)group->count);
    json_integer(json, "failed", (int64_t)group->failed);
    json_end_object(json);
}

static void json_view(struct json *json, const struct report *report, size_t lines)
{
    static const char *const keys[] = {NULL, "directories", "mounts", "processes"};
    json_begin_array(json, keys[report->view]);
    if (report->view == VIEW_DIRECTORIES) {
        struct branch *tree = tree_open(report, lines);
        json_branches(json, tree);
        tree_close(tree);
    }
    for (size_t i = 0; i < report->groups.count; i++)
        json_group(json, report->groups.values[i]);
    json_end_array(json);
}

void json_report(struct json *json, const struct report *report, const struct coverage *coverage,
                 size_t lines)
{
    json_begin_object(json, NULL);
    json_coverage(json, coverage);
    json_integer(json, "loaded", (int64_t)report->paths->loaded);
    json_integer(json, "reached", (int64_t)report->paths->reached);
    json_integer(json, "accesses", (int64_t)report->paths->accesses);
    if (report->view != VIEW_PATHS)
        json_view(json, report, lines);
    json_begin_array(json, "paths");
    for (size_t i = 0; i < report->paths->reached; i++)
        json_row(json, report->run, report->rows[i]);
    json_end_array(json);
    json_end_object(json);
}

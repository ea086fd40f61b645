#include "analysis/paths.h"

#include "analysis/places.h"
#include <errno.h>
#include <stdlib.h>

struct paths *paths_open(void)
{
    struct paths *paths = xcalloc(1, sizeof *paths);
    paths->rows.value_size = sizeof(struct path_row);
    paths->targets.value_size = sizeof(struct path_target);
    return paths;
}

void paths_close(struct paths *paths)
{
    table_free(&paths->rows);
    table_free(&paths->targets);
    buffer_free(&paths->key);
    free(paths);
}

static void note_history(struct path_row *row, const struct trace_access *access, int index)
{
    const struct trace_name *name = &access->name[index];
    bool made_before = row->history & HISTORY_CREATED;
    if (access->outcome != OUTCOME_OK) {
        bool absent = access->error == ENOENT || access->error == ENOTDIR;
        if ((access->flags & ACCESS_EXCLUSIVE) && index == 0 && access->error != EEXIST) {
            row->history |= HISTORY_STILLBORN;
            return;
        }
        bool blameless = access->name[1].kinds && access->error != EEXIST;
        if (!absent && !blameless && !made_before)
            row->history |= HISTORY_EXISTED;
        return;
    }
    bool creates = index == 0
                       ? access->flags & ACCESS_CREATES
                       : access_did(access, ACTION_RENAME) || access_did(access, ACTION_LINK);
    if (creates) {
        row->history = (row->history & ~HISTORY_GONE) | HISTORY_CREATED;
        row->temporary_for = NULL;
        if (index == 0 && (access->flags & ACCESS_EXCLUSIVE))
            row->history |= HISTORY_EXCLUSIVE;
    } else if (!made_before) {
        row->history |= HISTORY_EXISTED;
    }
    if (name->kinds == KIND_DELETE)
        row->history |= HISTORY_GONE;
}

static void note_target(struct paths *paths, struct path_row *row, const struct trace_name *name,
                        bool loaded)
{
    struct path_target *target = row->targets;
    if (!target || !bytes_equal(target->real, name->real)) {
        uintptr_t owner = (uintptr_t)row;
        paths->key.length = 0;
        buffer_add(&paths->key, &owner, sizeof owner);
        buffer_add_bytes(&paths->key, name->real);
        target = table_get(&paths->targets, buffer_bytes(&paths->key));
        if (!target->kinds) {
            target->real = (struct bytes){table_key(target).data + sizeof owner, name->real.length};
            target->next = row->targets;
            row->targets = target;
        }
    }
    target->kinds |= name->kinds;
    target->loaded |= loaded;
}

static void count_name(struct paths *paths, struct path_row *row, const struct trace_event *event,
                       const struct trace_name *name)
{
    const struct trace_access *access = &event->access;
    bool loaded = name_is_loaded(access, name);
    paths->reached += row->count++ == 0;
    paths->loaded += loaded && !row->loaded;
    row->loaded |= loaded;
    row->kinds |= name->kinds;
    if (access->outcome != OUTCOME_OK) {
        row->failed++;
        row->error = access->error;
    }
    if (name->mount && (!mount_is_remote(row->mount) || mount_is_remote(name->mount)))
        row->mount = name->mount;
    if (!bytes_equal(name->path, name->real))
        note_target(paths, row, name, loaded);
    if (paths->on_counted)
        paths->on_counted(paths->context, event, name, row);
}

void paths_add(struct paths *paths, const struct trace_event *event, const struct filter *filter)
{
    event = exec_watch_access(&paths->execs, event);
    if (!event)
        return;
    const struct trace_access *access = &event->access;
    bool accepted = !filter || filter_accepts(filter, event);
    struct path_row *rows[2] = {0};
    bool counted[2] = {0};
    for (int i = 0; i < 2; i++) {
        const struct trace_name *name = &access->name[i];
        if (!name_is_reached(access, name))
            continue;
        rows[i] = table_get(&paths->rows, name->path);
        note_history(rows[i], access, i);
        counted[i] =
            accepted && (!filter || !access->name[1].kinds || filter_accepts_name(filter, name));
        if (counted[i])
            count_name(paths, rows[i], event, name);
    }
    paths->accesses += counted[0] || counted[1];

    const unsigned life = HISTORY_EXISTED | HISTORY_CREATED | HISTORY_GONE;
    if (rows[0] && rows[1] && access_did(access, ACTION_RENAME) &&
        (rows[0]->history & life) == (HISTORY_CREATED | HISTORY_GONE)) {
        rows[0]->temporary_for = rows[1];
        rows[1]->replaced += counted[1];
    }
}

static int compare_rows(const void *left, const void *right)
{
    const struct path_row *const *a = left;
    const struct path_row *const *b = right;
    return path_compare(row_path(*a), row_path(*b));
}

const struct path_row **paths_sorted(const struct paths *paths)
{
    const struct path_row **rows = xcalloc(paths->reached + 1, sizeof(struct path_row *));
    size_t count = 0;
    for (size_t i = 0; i < paths->rows.count; i++) {
        const struct path_row *row = paths->rows.values[i];
        if (row->count)
            rows[count++] = row;
    }
    qsort(rows, count, sizeof(struct path_row *), compare_rows);
    return rows;
}

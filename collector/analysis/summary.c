#include "analysis/summary.h"

#include "analysis/places.h"
#include <stdlib.h>

enum {
    SLOT_LIMIT = 1 << 20,
    GROUP_LIMIT = 2048,
    MARK_LOADED = 1 << KIND_COUNT,
    MARK_NAMED = MARK_LOADED << 1, /* and not only led to */
    MARK_CHANGED = MARK_NAMED << 1,
};

struct summary *summary_open(const struct trace_run *run)
{
    struct summary *summary = xcalloc(1, sizeof *summary);
    summary->run = run;
    summary->personal.value_size = sizeof(struct summary_group);
    summary->mounts.value_size = sizeof(struct summary_group);
    summary->seen.slot_limit = SLOT_LIMIT;
    return summary;
}

static void free_groups(struct table *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        const struct summary_group *group = groups->values[i];
        bytes_free(group->first_loaded);
        bytes_free(group->mount_type);
    }
    table_free(groups);
}

void summary_close(struct summary *summary)
{
    free_groups(&summary->personal);
    free_groups(&summary->mounts);
    coverage_free(&summary->coverage);
    marks_free(&summary->seen);
    free(summary);
}

static struct bytes first_names(struct bytes path, int count)
{
    size_t length = 0;
    while (length < path.length && (path.data[length] != '/' || count-- > 0))
        length++;
    return (struct bytes){path.data, length};
}

/* As groups become many, new paths join shallower ones. */
static struct summary_group *personal_group(struct summary *summary, struct bytes path)
{
    struct bytes rest = path_in_home(summary->run, path);
    for (int depth = 2;; depth--) {
        struct bytes key = first_names(rest, depth);
        struct summary_group *group = table_find(&summary->personal, key);
        if (group)
            return group;
        if (!depth || summary->personal.count < (size_t)GROUP_LIMIT / depth)
            return table_get(&summary->personal, key);
    }
}

static void add_to_tally(struct tally *tally, unsigned bits, int before)
{
    bool uncounted = before == MARKS_FULL;
    tally->reached += uncounted ? !tally->reached : !before;
    if (bits & MARK_LOADED)
        tally->loaded += uncounted ? !tally->loaded : !(before & MARK_LOADED);
    tally->kinds |= bits & KIND_ANY;
    tally->changed |= (bits & MARK_CHANGED) != 0;
}

static void add_to_group(struct summary_group *group, struct bytes path, unsigned bits, int before)
{
    add_to_tally(&group->tally, bits, before);
    if ((bits & MARK_LOADED) && !group->first_loaded.data)
        group->first_loaded = bytes_copy(path);
}

static void place_path(struct summary *summary, struct bytes path, const struct trace_mount *mount,
                       unsigned bits, int before)
{
    const struct trace_run *run = summary->run;
    if (mount_is_remote(mount)) {
        struct summary_group *group = table_get(&summary->mounts, mount->point);
        if (!group->mount_type.data)
            group->mount_type = bytes_copy(mount->type.data ? mount->type : bytes_of(""));
        add_to_group(group, path, bits, before);
    }
    if (path_is_personal(run, path))
        add_to_group(personal_group(summary, path), path, bits, before);
    else if (path_is_in_cwd(run, path))
        add_to_tally(&summary->cwd, bits, before);
    else if (before != MARKS_FULL && noise_of(run, path, 0, mount))
        add_to_tally(&summary->noise, bits, before);
    else if (!mount_is_remote(mount))
        add_to_tally(&summary->elsewhere, bits, before);
}

static void note_path(struct summary *summary, struct bytes path, const struct trace_mount *mount,
                      unsigned bits)
{
    uint64_t hash = bytes_hash(path);
    int before = summary->saturated ? MARKS_FULL : marks_add(&summary->seen, hash, bits);
    if (before == MARKS_FULL)
        summary->saturated = true;
    else if (!(bits & ~before))
        return;
    if (bits & MARK_NAMED) {
        summary->paths += !(before & MARK_NAMED);
        sketch_add(&summary->sketch, hash);
    }
    place_path(summary, path, mount, bits, before);
}

/* Whether a symlink led somewhere that deserves a mention of its own. */
static bool leads_somewhere_notable(const struct trace_run *run, const struct trace_name *name)
{
    if (bytes_equal(name->path, name->real))
        return false;
    struct bytes real = path_in_home(run, name->real);
    if (real.data && bytes_equal(real, path_in_home(run, name->path)))
        return false;
    return mount_is_remote(name->mount) || path_is_personal(run, name->real);
}

/* The group of which `name` is the key. */
static struct summary_group *own_group(struct summary *summary, const struct trace_name *name)
{
    struct bytes rest = path_in_home(summary->run, name->path);
    return rest.data ? table_find(&summary->personal, rest) : NULL;
}

static void note_life(struct summary *summary, const struct trace_access *access)
{
    struct summary_group *group = own_group(summary, &access->name[0]);
    if (group && (access->flags & ACCESS_CREATES)) {
        group->created |= !group->tally.loaded || (access->flags & ACCESS_EXCLUSIVE);
        group->temporary = false;
    } else if (group) {
        group->temporary = group->created;
    }
    struct summary_group *target =
        access_did(access, ACTION_RENAME) ? own_group(summary, &access->name[1]) : NULL;
    if (target) {
        target->replaced++;
        target->temporary = false;
    }
}

static void note_access(struct summary *summary, const struct trace_access *access)
{
    bool counts = false;
    for (const struct trace_name *name = access->name; name < access->name + 2; name++) {
        if (!name_is_reached(access, name))
            continue;
        counts = true;
        unsigned bits = (name->kinds & KIND_ANY) | (name_is_loaded(access, name) ? MARK_LOADED : 0);
        if (access->outcome == OUTCOME_OK && (name->kinds & (KIND_WRITE | KIND_DELETE)))
            bits |= MARK_CHANGED;
        bool notable = leads_somewhere_notable(summary->run, name);
        note_path(summary, name->path, notable ? NULL : name->mount, bits | MARK_NAMED);
        if (notable)
            note_path(summary, name->real, name->mount, bits);
    }
    summary->accesses += counts;
    if (counts && access->outcome == OUTCOME_OK &&
        ((access->flags & ACCESS_CREATES) || access->name[0].kinds == KIND_DELETE))
        note_life(summary, access);
}

void summary_observe(struct summary *summary, const struct trace_event *event)
{
    if (event->type == EVENT_GAP)
        coverage_observe(&summary->coverage, event);
    if (event->type == EVENT_PROCESS)
        summary->processes += process_is_new(event);
    event = exec_watch_access(&summary->execs, event);
    if (event)
        note_access(summary, &event->access);
}

uint64_t summary_paths(const struct summary *summary)
{
    return summary->saturated ? sketch_estimate(&summary->sketch) : summary->paths;
}

static int weight_of(const struct summary_group *group)
{
    if (group->mount_type.data)
        return 3;
    if (group->temporary)
        return 0;
    return group->tally.loaded ? 2 : 1;
}

static int compare_groups(const void *left, const void *right)
{
    const struct summary_group *a = *(const struct summary_group *const *)left;
    const struct summary_group *b = *(const struct summary_group *const *)right;
    if (weight_of(a) != weight_of(b))
        return weight_of(b) - weight_of(a);
    if (a->tally.reached != b->tally.reached)
        return a->tally.reached > b->tally.reached ? -1 : 1;
    return path_compare(table_key(a), table_key(b));
}

const struct summary_group **summary_groups(const struct summary *summary)
{
    const struct table *tables[] = {&summary->mounts, &summary->personal};
    const struct summary_group **groups =
        xcalloc(summary->mounts.count + summary->personal.count + 1, sizeof(void *));
    size_t count = 0;
    for (size_t t = 0; t < COUNT_OF(tables); t++) {
        for (size_t i = 0; i < tables[t]->count; i++)
            groups[count++] = tables[t]->values[i];
    }
    qsort(groups, count, sizeof(void *), compare_groups);
    return groups;
}

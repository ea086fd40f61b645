#include "analysis/delays.h"

#include "capture/watchdog/refusals.h"
#include "trace/clock.h"
#include <search.h>
#include <stdlib.h>
#include <sys/param.h>

/* A busy machine alone makes a local call take some milliseconds. */
#define SLOW_LOCAL_NS (100 * MILLISECOND)
#define SLOW_EXEC_NS SECOND /* it includes loading the program, and planning its hooks */
#define SLOW_REMOTE_NS MILLISECOND
#define NOTICEABLE_NS (100 * MILLISECOND)

enum {
    LEAST_REFUSALS = 3
};

struct tally {
    struct bytes key;
    uint32_t group; /* the rest of the key: a mount's id, or a pid */
    const struct trace_mount *mount;
    const struct trace_process *process; /* the latest */
    struct bytes path;                   /* as first named */
    unsigned kinds;
    bool by_loader;
    uint64_t count;
    uint64_t failed;
    int64_t total;
    int64_t longest;
    int64_t since; /* the last attempt at a lock, if that was refused; else -1 */
};

static int compare_tallies(const void *left, const void *right)
{
    const struct tally *a = left;
    const struct tally *b = right;
    return a->group != b->group ? (a->group > b->group) - (a->group < b->group)
                                : bytes_compare(a->key, b->key);
}

static struct tally *find_tally(void *const *tree, uint32_t group, struct bytes key)
{
    struct tally **found = tfind(&(struct tally){key, .group = group}, tree, compare_tallies);
    return found ? *found : NULL;
}

static struct tally *count_in(void **tree, uint32_t group, struct bytes key,
                              const struct trace_event *event, const struct trace_name *name)
{
    struct tally *tally = find_tally(tree, group, key);
    if (!tally) {
        tally = xmalloc(sizeof *tally);
        *tally = (struct tally){bytes_copy(key), group, name->mount, .path = bytes_copy(name->path),
                                .since = -1};
        tsearch(tally, tree, compare_tallies);
    }
    tally->process = event->process;
    tally->kinds |= name->kinds;
    tally->count++;
    tally->failed += event->access.outcome == OUTCOME_ERROR;
    return tally;
}

static void note_slow(struct delays *delays, const struct trace_event *event)
{
    const struct trace_access *access = &event->access;
    const struct trace_name *name = likeliest_to_block(access);
    int64_t least = name_is_remote(name)      ? SLOW_REMOTE_NS
                    : name->kinds & KIND_EXEC ? SLOW_EXEC_NS
                                              : SLOW_LOCAL_NS;
    if (access->duration < (delays->slower_ns ? delays->slower_ns : least) || !name->real.data)
        return;
    uint32_t mount = name->mount ? name->mount->id : 0;
    struct tally *tallies[] = {
        count_in(&delays->slow_paths, mount, name->real, event, name),
        count_in(&delays->slow_mounts, mount, bytes_of(""), event, name),
    };
    for (size_t i = 0; i < COUNT_OF(tallies); i++) {
        tallies[i]->total += access->duration;
        tallies[i]->longest = MAX(tallies[i]->longest, access->duration);
        tallies[i]->by_loader |= bytes_start_with(path_base(access->caller), bytes_of("ld-"));
    }
}

static void note_attempt(struct delays *delays, const struct trace_event *event)
{
    const struct trace_name *name = &event->access.name[0];
    bool refused = lock_was_refused(&event->access);
    struct tally *tally = refused ? count_in(&delays->refused_locks, 0, name->real, event, name)
                                  : find_tally(&delays->refused_locks, 0, name->real);
    if (tally && tally->since >= 0)
        tally->total += event->time - tally->since;
    if (tally)
        tally->since = refused ? event->time : -1;
}

static void note_watch(struct delays *delays, const struct trace_event *event)
{
    const struct trace_access *access = &event->access;
    if (access->outcome == OUTCOME_OK)
        count_in(&delays->watchers, event->process->pid, bytes_of(""), event, &access->name[0]);
    if (!hit_watch_limit(access) || delays->watch_failures++ > 0)
        return;
    delays->watch_limit = cJSON_CreateObject();
    put_number(delays->watch_limit, "pid", event->process->pid);
    put_text(delays->watch_limit, "exe", event->process->exe.data);
    put_text(delays->watch_limit, "path", access->name[0].path.data);
}

void delays_observe(struct delays *delays, const struct trace_event *event)
{
    const struct trace_access *access = &event->access;
    if (access->duration >= SLOW_REMOTE_NS || (delays->slower_ns && access->duration))
        note_slow(delays, event);
    if (tries_lock(access))
        note_attempt(delays, event);
    if (access->call == CALL_inotify_add_watch)
        note_watch(delays, event);
}

struct listing {
    const struct delays *delays;
    cJSON *into;
    void (*list)(const struct listing *listing, const struct tally *tally);
};

static void visit(const void *node, VISIT order, void *context)
{
    const struct listing *listing = context;
    if (order == postorder || order == leaf)
        listing->list(listing, *(struct tally *const *)node);
}

static cJSON *add_tally(const struct listing *listing, const char *key, const struct tally *tally)
{
    cJSON *item = add_item(listing->into, key, NULL);
    if (tally->key.length > 0) {
        put_text(item, "path", tally->path.data);
        put_text(item, "real", tally->key.data);
        put_number(item, "pid", tally->process->pid);
        put_text(item, "exe", tally->process->exe.data);
    }
    put_mount(item, "mount", tally->mount);
    put_number(item, "count", (int64_t)tally->count);
    put_seconds(item, "seconds", tally->total);
    return item;
}

static void list_slow(const struct listing *listing, const struct tally *tally)
{
    const struct delays *delays = listing->delays;
    const struct tally *mount = find_tally(&delays->slow_mounts, tally->group, bytes_of(""));
    if (!delays->slower_ns && mount->total < NOTICEABLE_NS)
        return;
    cJSON *item = add_tally(listing, tally == mount ? "slow_mounts" : "slow", tally);
    put_number(item, "failed", (int64_t)tally->failed);
    put_seconds(item, "longest", tally->longest);
    put_kinds(item, tally->kinds);
    if (tally != mount)
        put_member(item, "loader", cJSON_CreateBool(tally->by_loader));
}

static void list_retried(const struct listing *listing, const struct tally *tally)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, member_of(listing->into, "blocked"))
        if (member_of(item, "retries") && text_in_is(item, "real", tally->key.data))
            return;
    if (tally->count >= LEAST_REFUSALS && tally->total >= NOTICEABLE_NS)
        add_tally(listing, "retried", tally);
}

/* Only for a process that had ended before /proc was asked, or could not be read there. */
static void list_watcher(const struct listing *listing, const struct tally *tally)
{
    cJSON *item;
    cJSON_ArrayForEach (item, member_of(listing->into, "watches"))
        if (number_in(item, "pid") == tally->process->pid)
            return;
    item = add_item(listing->into, "watches", NULL);
    put_number(item, "pid", tally->process->pid);
    put_text(item, "exe", tally->process->exe.data);
    put_number(item, "count", (int64_t)tally->count);
}

static int compare_counts(const void *left, const void *right)
{
    int64_t more = number_in(*(cJSON *const *)right, "count");
    more -= number_in(*(cJSON *const *)left, "count");
    return (more > 0) - (more < 0);
}

void delays_report(struct delays *delays, const cJSON *counted, cJSON *report)
{
    static const char *const lists[] = {"slow", "slow_mounts", "retried"};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        put_member(report, lists[i], cJSON_CreateArray());
    twalk_r(delays->slow_paths, visit, &(struct listing){delays, report, list_slow});
    twalk_r(delays->slow_mounts, visit, &(struct listing){delays, report, list_slow});
    twalk_r(delays->refused_locks, visit, &(struct listing){delays, report, list_retried});
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        order_by_age(member_of(report, lists[i]));

    cJSON *inotify = put_member(report, "inotify", cJSON_Duplicate(delays->watch_limit, true));
    if (!inotify)
        return;
    put_number(inotify, "failures", (int64_t)delays->watch_failures);
    put_copy(inotify, "limit", counted);
    put_copy(inotify, "watches", counted);
    twalk_r(delays->watchers, visit, &(struct listing){delays, inotify, list_watcher});
    sort_items(member_of(inotify, "watches"), compare_counts);
}

static void free_tally(void *item)
{
    struct tally *tally = item;
    bytes_free(tally->key);
    bytes_free(tally->path);
    free(tally);
}

void delays_free(struct delays *delays)
{
    tdestroy(delays->slow_paths, free_tally);
    tdestroy(delays->slow_mounts, free_tally);
    tdestroy(delays->refused_locks, free_tally);
    tdestroy(delays->watchers, free_tally);
    cJSON_Delete(delays->watch_limit);
}

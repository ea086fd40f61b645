#include "capture/vanished.h"
#include "trace/bytes.h"
#include <bsd/sys/queue.h>
#include <stdlib.h>

enum {
    BUCKETS = 1 << 10,
    SUSPECT_LIMIT = 1 << 16,
    RENAME_LIMIT = 64,
};

struct suspect {
    TAILQ_ENTRY(suspect) by_age;
    LIST_ENTRY(suspect) in_bucket;
    struct spot *spot;
    uint64_t hash;
    int64_t time;
};

struct vanished {
    TAILQ_HEAD(, suspect) suspects;
    size_t count;
    /* Of the latest renames, since a call may be recorded as returning after the one it preceded.
     */
    struct rename {
        struct spot *from;
        struct spot *to;
        int64_t time;
    } renames[RENAME_LIMIT];
    size_t rename_count;
    struct {
        LIST_HEAD(, suspect) suspects;
        uint64_t
            last_deleted; /* another thread's delete may be recorded before the call it follows */
    } buckets[BUCKETS];
};

struct vanished *vanished_open(void)
{
    struct vanished *vanished = xcalloc(1, sizeof *vanished);

    TAILQ_INIT(&vanished->suspects);
    return vanished;
}

static struct spot *dismiss(struct vanished *vanished, struct suspect *suspect)
{
    struct spot *spot = suspect->spot;

    TAILQ_REMOVE(&vanished->suspects, suspect, by_age);
    LIST_REMOVE(suspect, in_bucket);
    vanished->count--;
    free(suspect);
    return spot;
}

void vanished_close(struct vanished *vanished)
{
    struct suspect *suspect;
    struct suspect *next;

    TAILQ_FOREACH_SAFE (suspect, &vanished->suspects, by_age, next)
        spot_release(dismiss(vanished, suspect));
    for (size_t i = 0; i < RENAME_LIMIT; i++) {
        spot_release(vanished->renames[i].from);
        spot_release(vanished->renames[i].to);
    }
    free(vanished);
}

static struct suspect *find(struct vanished *vanished, uint64_t hash)
{
    struct suspect *suspect;

    LIST_FOREACH (suspect, &vanished->buckets[hash % BUCKETS].suspects, in_bucket)
        if (suspect->hash == hash)
            break;
    return suspect;
}

/* The kernel's own filesystems change all the time, and nobody plants symlinks in them. */
static bool is_kernels(const struct spot *spot)
{
    static const char *const types[] = {"proc", "sysfs", "devpts", "cgroup", "cgroup2"};

    for (size_t i = 0; spot->mount && i < COUNT_OF(types); i++)
        if (bytes_equal(spot->mount->type, bytes_of(types[i])))
            return true;
    return false;
}

static void add_suspect(struct vanished *vanished, struct spot *spot, int64_t time)
{
    uint64_t hash = bytes_hash(spot->real);
    struct suspect *suspect;

    if (is_kernels(spot) || vanished->buckets[hash % BUCKETS].last_deleted == hash ||
        find(vanished, hash))
        return;
    suspect = xmalloc(sizeof *suspect);
    *suspect = (struct suspect){.spot = spot_hold(spot), .hash = hash, .time = time};
    TAILQ_INSERT_TAIL(&vanished->suspects, suspect, by_age);
    LIST_INSERT_HEAD(&vanished->buckets[hash % BUCKETS].suspects, suspect, in_bucket);
    vanished->count++;
}

static bool is_below(const struct spot *spot, const struct spot *directory)
{
    return spot->real.length > directory->real.length && path_is_under(spot->real, directory->real);
}

/*
 * Takes over `spot` and returns what stands for it after the rename: NULL if it is found there and
 * is no symlink, its new name if that is missing too, and otherwise itself.
 */
static struct spot *after_rename(struct spot *spot, struct rename rename)
{
    struct resolution resolution;
    bool is_plain;
    char *path;

    if (!is_below(spot, rename.from))
        return spot;
    path =
        xasprintf("%s%s", rename.to->place.inner.data, spot->real.data + rename.from->real.length);
    view_resolve(rename.to->view, &(struct lookup){.name = bytes_of(path), .follow = true},
                 &resolution);
    is_plain = !resolution.unverified && bytes_equal(resolution.inner, bytes_of(path));
    if (is_plain) {
        spot_release(spot);
        spot = resolution.missing ? spot_new(rename.to->view, &resolution) : NULL;
    }
    free(path);
    return spot;
}

void vanished_note(struct vanished *vanished, struct spot *spot, int64_t began, int64_t time)
{
    spot_hold(spot);
    for (size_t i = 0; spot && i < RENAME_LIMIT; i++) {
        struct rename rename = vanished->renames[(vanished->rename_count + i) % RENAME_LIMIT];

        if (rename.from && rename.time >= began)
            spot = after_rename(spot, rename);
    }
    if (spot)
        add_suspect(vanished, spot, time);
    spot_release(spot);
}

void vanished_rename(struct vanished *vanished, struct spot *from, struct spot *to, int64_t time)
{
    struct rename *rename = &vanished->renames[vanished->rename_count++ % RENAME_LIMIT];
    struct suspect *suspect = TAILQ_FIRST(&vanished->suspects);

    spot_release(rename->from);
    spot_release(rename->to);
    *rename = (struct rename){spot_hold(from), spot_hold(to), time};
    for (size_t left = vanished->count; left > 0; left--) {
        struct suspect *next = TAILQ_NEXT(suspect, by_age);

        if (is_below(suspect->spot, from)) {
            struct spot *spot = after_rename(dismiss(vanished, suspect), *rename);

            if (spot)
                add_suspect(vanished, spot, time);
            spot_release(spot);
        }
        suspect = next;
    }
}

void vanished_explain(struct vanished *vanished, const struct spot *deleted)
{
    uint64_t hash = bytes_hash(deleted->real);
    struct suspect *suspect = find(vanished, hash);

    vanished->buckets[hash % BUCKETS].last_deleted = hash;
    if (suspect)
        spot_release(dismiss(vanished, suspect));
}

/* What was seen missing may be an older answer than the call, so it is looked at again. */
static bool is_missing(const struct spot *spot)
{
    struct resolution resolution;

    view_resolve(spot->view, &(struct lookup){.name = spot->place.inner, .follow = true},
                 &resolution);
    return resolution.missing;
}

struct spot *vanished_take(struct vanished *vanished, int64_t time)
{
    struct suspect *suspect;
    struct suspect *next;

    TAILQ_FOREACH_SAFE (suspect, &vanished->suspects, by_age, next) {
        struct spot *spot;

        if (suspect->time >= time && vanished->count <= SUSPECT_LIMIT)
            break;
        spot = dismiss(vanished, suspect);
        if (is_missing(spot))
            return spot;
        spot_release(spot);
    }
    return NULL;
}

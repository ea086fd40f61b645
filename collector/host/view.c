#include "host/view.h"

#include "host/errand.h"
#include "host/view/recall.h"
#include "host/view/scout.h"
#include "host/view/walk.h"
#include "trace/bytes.h"
#include <stdlib.h>

/* A whole resolution, kept until the next refresh. Its bytes follow. */
struct memo {
    struct resolution resolution;
    bool has_symlinks;
    char bytes[];
};

static LIST_HEAD(, view) views = LIST_HEAD_INITIALIZER(views);

struct view *view_open(pid_t tid)
{
    static struct buffer root;
    struct space *space = space_open(tid, &root);
    if (!space)
        return NULL;
    struct view *view;
    LIST_FOREACH (view, &views, link) {
        if (view->space == space && bytes_equal(view->root, buffer_bytes(&root))) {
            space_release(space);
            return view_hold(view);
        }
    }
    view = xcalloc(1, sizeof *view);
    *view = (struct view){.users = 1, .space = space, .root = bytes_copy(buffer_bytes(&root))};
    LIST_INSERT_HEAD(&views, view, link);
    return view;
}

struct view *view_hold(struct view *view)
{
    if (view)
        view->users++;
    return view;
}

void view_release(struct view *view)
{
    if (!view || --view->users > 0)
        return;
    recall_forget();
    LIST_REMOVE(view, link);
    space_release(view->space);
    bytes_free(view->root);
    free(view);
}

static void refresh(bool after_rename)
{
    recall_forget();
    spaces_update(after_rename);
    scout_renew_patience();
    errands_reap();
}

void views_refresh(void)
{
    refresh(false);
}

void views_refresh_after_rename(void)
{
    refresh(true);
}

bool views_have_automounts(void)
{
    const struct view *view;
    LIST_FOREACH (view, &views, link) {
        const struct mounts *mounts = view->space->mounts;
        for (size_t i = 0; i < mounts->count; i++)
            if (mounts->all[i].facts.class == MOUNT_AUTOFS &&
                !path_is_under(mounts->all[i].facts.point, bytes_of("/proc")))
                return true;
    }
    return false;
}

void views_forget(void)
{
    LIST_INIT(&views);
    spaces_forget();
    scout_forget();
    recall_forget();
}

static struct recall_key key_of(const struct view *view, const struct lookup *lookup)
{
    /* The flags fit below the pointer's alignment. */
    struct recall_key key = {(uintptr_t)view | lookup->follow | lookup->in_root << 1,
                             {lookup->name}};
    if (lookup->in_root || lookup->name.data[0] != '/') {
        key.part[1] = lookup->start.inner;
        key.part[2] = lookup->start.path;
    }
    return key;
}

static struct bytes keep(char **room, struct bytes bytes)
{
    struct bytes kept = {*room, bytes.length};
    *room = mempcpy(*room, bytes.data, bytes.length + 1);
    return kept;
}

static void remember(const struct recall_key *key, const struct resolution *found, unsigned notes)
{
    size_t size = found->path.length + found->inner.length + found->real.length + 3;
    struct memo *memo = recall_add(key, sizeof *memo + size);
    if (!memo)
        return;
    *memo = (struct memo){*found, notes & WALK_SYMLINKS};
    char *room = memo->bytes;
    struct resolution *kept = &memo->resolution;
    kept->inner = keep(&room, found->inner);
    kept->path = bytes_equal(found->path, found->inner) ? kept->inner : keep(&room, found->path);
    kept->real = bytes_equal(found->real, found->inner) ? kept->inner : keep(&room, found->real);
}

void view_resolve(struct view *view, const struct lookup *lookup, struct resolution *resolution)
{
    struct bytes name = lookup->name;
    /* A walk over a tree names each file so, once, and nothing need be looked at. */
    if (name.length == 0 || (!lookup->follow && !memchr(name.data, '/', name.length))) {
        walk_path(view, lookup, resolution);
        return;
    }
    struct recall_key key = key_of(view, lookup);
    const struct memo *memo = recall_find(&key);
    if (memo && !(memo->has_symlinks && lookup->on_symlink)) {
        *resolution = memo->resolution;
        return;
    }
    unsigned notes = walk_path(view, lookup, resolution);
    if (notes & WALK_MOUNTS_MOVE && space_update(view->space)) {
        recall_forget();
        notes = walk_path(view, lookup, resolution);
    }
    if (!memo && !(notes & (WALK_PERSONAL | WALK_MOUNTS_MOVE)))
        remember(&key, resolution, notes);
}

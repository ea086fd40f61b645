#include "host/view/space.h"

#include "host/errand.h"
#include "trace/bytes.h"
#include "trace/clock.h"
#include <fcntl.h>
#include <limits.h>
#include <linux/nsfs.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ENTER_PATIENCE_NS = 500 * MILLISECOND
};

static LIST_HEAD(, space) spaces = LIST_HEAD_INITIALIZER(spaces);
static struct space *own;
/* Held open, because the way to it leads through our root, which may stop answering. */
static int proc = -1;

/* Lasts until the next call. */
static const char *proc_name(pid_t tid, const char *name)
{
    static char path[64];
    if (tid)
        snprintf(path, sizeof path, "%d/%s", tid, name);
    else
        snprintf(path, sizeof path, "thread-self/%s", name);
    return path;
}

static void unpin(struct space *space)
{
    close(space->mountinfo);
    close(space->root);
    space->mountinfo = space->root = -1;
}

static bool read_table(struct space *space)
{
    struct mounts *mounts = mounts_read(space->mountinfo);
    if (!mounts)
        return false;
    if (space->mounts)
        mounts_inherit(mounts, space->mounts);
    mounts_free(space->mounts);
    space->mounts = mounts;
    return true;
}

static bool pin(struct space *space, pid_t tid)
{
    space->mountinfo = openat(proc, proc_name(tid, "mountinfo"), O_RDONLY | O_CLOEXEC);
    space->root = openat(proc, proc_name(tid, "root"), O_PATH | O_CLOEXEC);
    if (space->root >= 0 && read_table(space))
        return true;
    unpin(space);
    return false;
}

static void stay(void *context, int output)
{
    (void)context;
    close(output);
    pause();
}

/* Joining a namespace puts a process at its top. Its owner may, from within its user namespace. */
static void enter(void *context, int output)
{
    const struct space *space = context;
    if (setns(space->namespace, CLONE_NEWNS) < 0 &&
        (setns(ioctl(space->namespace, NS_GET_USERNS), CLONE_NEWUSER) < 0 ||
         setns(space->namespace, CLONE_NEWNS) < 0))
        return;
    dprintf(output, "%d", getpid());
    stay(NULL, output);
}

static bool pin_from_inside(struct space *space)
{
    struct errand *errand = errand_start(enter, space, space->namespace);
    pid_t pid = 0;
    if (errand && errand_wait(errand, ENTER_PATIENCE_NS))
        pid = (pid_t)strtol(errand_output(errand, NULL), NULL, 10);
    bool pinned = pid > 0 && pin(space, pid);
    errand_end(errand);
    return pinned;
}

/* Whoever lets go of a namespace last unmounts it, which waits for the servers of its mounts. */
static void destroy(struct space *space)
{
    struct errand *last_holder = NULL;
    for (size_t i = 0; space->mounts && i < space->mounts->count && !last_holder; i++)
        if (space->mounts->all[i].facts.class != MOUNT_LOCAL)
            last_holder = errand_start(stay, NULL, space->namespace);
    unpin(space);
    close(space->namespace);
    errand_end(last_holder);
    mounts_free(space->mounts);
    free(space);
}

static struct space *create(pid_t tid, ino_t identity, bool at_top)
{
    struct space *space = xcalloc(1, sizeof *space);
    *space = (struct space){.identity = identity, .mountinfo = -1, .root = -1, .own = tid == 0};
    space->namespace = openat(proc, proc_name(tid, "ns/mnt"), O_RDONLY | O_CLOEXEC);
    if (space->namespace >= 0 && (at_top ? pin(space, tid) : pin_from_inside(space)))
        return space;
    destroy(space);
    return NULL;
}

static ino_t identity_of(pid_t tid)
{
    struct stat status;
    return fstatat(proc, proc_name(tid, "ns/mnt"), &status, 0) == 0 ? status.st_ino : 0;
}

static bool open_own(void)
{
    if (proc < 0)
        proc = open("/proc", O_PATH | O_CLOEXEC);
    own = create(0, identity_of(0), true);
    if (!own)
        return false;
    own->users = 1;
    LIST_INSERT_HEAD(&spaces, own, link);
    return true;
}

static int top_id(const struct space *space)
{
    return space->mounts->tree->mount->id;
}

/* A namespace has several tops once a new root has been mounted over the old and entered. */
static struct space *find_or_create(pid_t tid, ino_t identity, bool at_top)
{
    struct space *fresh = at_top ? create(tid, identity, true) : NULL;
    if (at_top && !fresh)
        return NULL;
    struct space *space;
    LIST_FOREACH (space, &spaces, link)
        if (space->identity == identity && space->root >= 0 &&
            (!fresh || top_id(space) == top_id(fresh)))
            break;
    if (space && fresh) {
        /* It is not the last holder, and needs no errand. */
        mounts_free(fresh->mounts);
        fresh->mounts = NULL;
        destroy(fresh);
    }
    if (space)
        return space;
    space = fresh ? fresh : create(tid, identity, false);
    if (space)
        LIST_INSERT_HEAD(&spaces, space, link);
    return space;
}

struct space *space_open(pid_t tid, struct buffer *root)
{
    if (!own && !open_own())
        return NULL;
    struct space *space = own;
    root->length = 0;
    if (tid != 0) {
        ssize_t length =
            readlinkat(proc, proc_name(tid, "root"), buffer_reserve(root, PATH_MAX), PATH_MAX);
        ino_t identity = identity_of(tid);
        if (length <= 0 || identity == 0)
            return NULL;
        root->length = length > 1 ? length : 0;
        if (identity != own->identity)
            space = find_or_create(tid, identity, root->length == 0);
    }
    if (space)
        space->users++;
    return space;
}

void space_release(struct space *space)
{
    if (--space->users > 0)
        return;
    LIST_REMOVE(space, link);
    destroy(space);
}

bool space_update(struct space *space)
{
    struct pollfd change = {.fd = space->mountinfo, .events = POLLPRI};
    if (poll(&change, 1, 0) <= 0 && !space->stale)
        return false;
    space->stale = false;
    struct mount old_top = *space->mounts->tree->mount;
    if (!read_table(space))
        return false;
    /* After pivot_root we hold the old root, which is about to be unmounted. */
    if (top_id(space) != old_top.id || space->mounts->tree->mount->parent_id != old_top.parent_id) {
        unpin(space);
        if (space->own)
            pin(space, 0);
        else
            pin_from_inside(space);
    }
    return true;
}

void spaces_update(bool after_rename)
{
    struct space *space;
    LIST_FOREACH (space, &spaces, link) {
        space->stale |= after_rename && (!space->own || LIST_NEXT(LIST_FIRST(&spaces), link));
        space_update(space);
    }
}

void spaces_forget(void)
{
    LIST_INIT(&spaces);
    own = NULL;
    proc = -1;
}

/* Where our `mount` shows the filesystem's `file`, unless something is mounted over that. */
static bool name_through(const struct mount *mount, struct bytes file, struct buffer *name)
{
    size_t root = prefix_length(mount->root);
    if (root > 0 && !path_is_under(file, mount->root))
        return false;
    name->length = 0;
    buffer_add(name, mount->facts.point.data, prefix_length(mount->facts.point));
    buffer_add(name, file.data + root, file.length - root);
    return mounts_find(own->mounts, buffer_bytes(name)) == mount;
}

/* Rules are written for the mounts that were there first, and mostly for the widest of them. */
static bool is_better(const struct mount *mount, const struct mount *than)
{
    if (mount->original != than->original)
        return mount->original;
    return mount->root.length < than->root.length;
}

bool space_translate(const struct space *space, const struct mount *mount, struct bytes path,
                     struct buffer *name)
{
    static struct buffer file;
    if (space->own && mount->original)
        return false;
    size_t point = prefix_length(mount->facts.point);
    file.length = 0;
    buffer_add(&file, mount->root.data, prefix_length(mount->root));
    buffer_add(&file, path.data + point, path.length - point);
    const struct mount *best = NULL;
    for (size_t i = 0; i < own->mounts->count; i++) {
        const struct mount *ours = &own->mounts->all[i];
        if (ours->device != mount->device || !name_through(ours, buffer_bytes(&file), name))
            continue;
        if (ours->original && bytes_equal(buffer_bytes(name), path))
            return false;
        if (!best || is_better(ours, best))
            best = ours;
    }
    return best && name_through(best, buffer_bytes(&file), name);
}

bool space_has_new_overlay(const struct space *space, const struct mount *mount)
{
    if ((space->own && mount->original) || !bytes_equal(mount->facts.type, bytes_of("overlay")))
        return false;
    for (size_t i = 0; i < own->mounts->count; i++)
        if (own->mounts->all[i].original && own->mounts->all[i].device == mount->device)
            return false;
    return true;
}

#include "host/view/look.h"

#include "host/view/recall.h"
#include "host/view/scout.h"

enum {
    AUTOFS_TRIES = 4
};

static struct recall_key key_of(const struct look *look)
{
    return (struct recall_key){(uintptr_t)look->space, {look->path}};
}

bool look_recalled(const struct look *look, struct sight *sight)
{
    struct recall_key key = key_of(look);
    const struct sight *known = recall_find(&key);
    if (known)
        memcpy(sight, known, sight_size(known));
    return known != NULL;
}

static bool is_all_local(const struct mount *mount)
{
    while (mount && mount->facts.class == MOUNT_LOCAL)
        mount = mount->beneath;
    return !mount;
}

/* Types that depend on no server and have no automount points. Others go to the scout. */
static bool is_prompt(const struct mounts *mounts, const struct mount *mount)
{
    static const char *const prompt[] = {
        "ext4",   "tmpfs", "xfs",  "btrfs", "proc", "sysfs",    "devtmpfs", "devpts", "cgroup2",
        "cgroup", "ext3",  "ext2", "f2fs",  "vfat", "squashfs", "erofs",    "ramfs",  "rootfs",
    };
    for (size_t i = 0; i < COUNT_OF(prompt); i++)
        if (strcmp(mount->facts.type.data, prompt[i]) == 0)
            return !mount->beneath || is_prompt(mounts, mount->beneath);
    if (strcmp(mount->facts.type.data, "overlay") != 0)
        return false;
    /* Its layers may lie on any other mount. */
    for (size_t i = 0; i < mounts->count; i++)
        if (mounts->all[i].facts.class != MOUNT_LOCAL)
            return false;
    return !mount->beneath || is_prompt(mounts, mount->beneath);
}

static size_t autofs_length(const struct look *look)
{
    size_t length = look->path.length;
    for (const struct mount *mount = look->mount; mount; mount = mount->beneath) {
        if (mount->facts.class == MOUNT_AUTOFS)
            return length;
        length = mount->facts.point.length;
    }
    return 0;
}

static void ask_filesystem(const struct look *look, struct sight *sight)
{
    struct route route = {
        .autofs = autofs_length(look),
        .point = prefix_length(look->mount->facts.point),
        /* A call that is still pending may be waiting even for a local disk. */
        .by_name = !look->returned || !is_prompt(look->space->mounts, look->mount),
    };
    if (route.by_name)
        scout_probe(look->space->root, look->path, route, look->mount->device, sight);
    else
        probe_fully(look->space->root, look->path, route, sight);
}

static void find_out(const struct look *look, struct sight *sight)
{
    bool autofs = look->mount->facts.class == MOUNT_AUTOFS;
    int tries = autofs ? AUTOFS_TRIES : 1;
    do
        sight->seen = probe_cached(look->space->root, look->path);
    while (sight->seen == SEEN_NOTHING && --tries > 0);

    bool uncached = sight->seen == SEEN_NOTHING;
    if (uncached && autofs) {
        /* It keeps all its symlinks in the cache, and asking it for another name mounts that. */
        sight->seen = look->returned ? SEEN_TRIGGER : SEEN_NOTHING;
    } else if ((uncached && (look->returned || is_all_local(look->mount))) ||
               (sight->seen == SEEN_DETOUR && look->wants_target)) {
        ask_filesystem(look, sight);
    }
}

void look_afresh(const struct look *look, struct sight *sight)
{
    sight->seen = SEEN_NOTHING;
    sight->length = 0;
    sight->target[0] = '\0';
    if (look->space->root < 0)
        return;
    find_out(look, sight);
    look->space->stale |= sight->seen == SEEN_MOUNT;
    if (sight->seen != SEEN_PLAIN && sight->seen != SEEN_MISSING && sight->seen != SEEN_LINK)
        return;
    struct recall_key key = key_of(look);
    void *room = recall_add(&key, sight_size(sight));
    if (room)
        memcpy(room, sight, sight_size(sight));
}

#include "trace/meaning.h"
#include <fcntl.h>
#include <linux/fanotify.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/mount.h>

/* With these, mount changes a mount that is there already, and takes no source. */
#define ALTERS_A_MOUNT (MS_REMOUNT | MS_SHARED | MS_PRIVATE | MS_SLAVE | MS_UNBINDABLE)

static uint16_t kinds_of_open(uint32_t flags)
{
    uint32_t mode = flags & O_ACCMODE;

    if (flags & O_PATH)
        return KIND_PROBE;
    if ((flags & O_TMPFILE) == O_TMPFILE)
        return KIND_WRITE;
    if (flags & O_DIRECTORY)
        return KIND_LIST;
    return (mode != O_WRONLY ? KIND_READ : 0) |
           (mode != O_RDONLY || flags & (O_CREAT | O_TRUNC) ? KIND_WRITE : 0);
}

unsigned call_kinds(const struct call *call, uint64_t flags, int index)
{
    if (call->id == CALL_mount && flags & ALTERS_A_MOUNT && (flags & MS_MGC_MSK) != MS_MGC_VAL)
        return index == 0 ? KIND_PROBE : 0;
    if (call->action == ACTION_RENAME && flags & RENAME_EXCHANGE)
        return KIND_DELETE | KIND_WRITE;
    return call->action == ACTION_OPEN && index == 0 ? kinds_of_open(flags) : call->kinds[index];
}

bool call_follows(const struct call *call, uint64_t flags, int index)
{
    if (index > 0)
        return call->action == ACTION_MOUNT;
    if (call->action == ACTION_OPEN)
        return !(flags & O_NOFOLLOW) && (flags & (O_CREAT | O_EXCL | O_PATH)) != (O_CREAT | O_EXCL);
    switch (call->follow) {
    case FOLLOW_UNLESS_AT_FLAG:
        return !(flags & AT_SYMLINK_NOFOLLOW);
    case FOLLOW_IF_AT_FLAG:
        return flags & AT_SYMLINK_FOLLOW;
    case FOLLOW_UNLESS_INOTIFY_FLAG:
        return !(flags & IN_DONT_FOLLOW);
    case FOLLOW_UNLESS_FANOTIFY_FLAG:
        return !(flags & FAN_MARK_DONT_FOLLOW);
    case FOLLOW_UNLESS_UMOUNT_FLAG:
        return !(flags & UMOUNT_NOFOLLOW);
    default:
        return call->follow == FOLLOW_ALWAYS;
    }
}

#include "links.h"
#include <fcntl.h>
#include <linux/fs.h>

/* The type of what the call's path names: 0 for nothing, and a symlink's if it cannot be told. */
INLINE mode_t type_of(const struct frame *frame, const struct call *call, int index,
                      struct stat *status)
{
    long fd = call->fd[index] ? (long)frame->args[call->fd[index] - 1] : AT_FDCWD;
    long result = own(newfstatat, fd, frame->args[call->path[index] - 1], status,
                      AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_EMPTY_PATH);

    if (result == 0)
        return status->st_mode & S_IFMT;
    return result == -ENOENT ? 0 : S_IFLNK;
}

bool may_change_links(const struct frame *frame, const struct call *call)
{
    uint64_t flags = call->flags ? frame->args[call->flags - 1] : 0;
    struct stat status = {0};
    mode_t type;

    if (call->action == ACTION_SYMLINK)
        return true;
    if (call->action == ACTION_UNLINK && flags & AT_REMOVEDIR)
        return false;
    type = type_of(frame, call, 0, &status);
    if (call->action != ACTION_RENAME || !type)
        return type == S_IFLNK;
    return type == S_IFLNK || type == S_IFDIR || flags & RENAME_EXCHANGE ||
           type_of(frame, call, 1, &status) == S_IFLNK;
}

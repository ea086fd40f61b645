#include "links.h"
#include "plans.h"
#include <fcntl.h>
#include <linux/fs.h>

/* An automounter must get no request that the subject's own call would not send. */
static long stat_if_cached(int directory, const char *path, struct stat *status)
{
    long fd = open_if_cached(directory, path, O_NOFOLLOW);
    long result;

    if (fd < 0)
        return fd;
    result = own(fstat, fd, status);
    own(close, fd);
    return result;
}

/* The type of what the call's path names: 0 for nothing, and a symlink's if it cannot be told. */
static mode_t type_of(const struct frame *frame, const struct call *call, int index,
                      struct stat *status)
{
    int fd = call->fd[index] ? (int)frame->args[call->fd[index] - 1] : AT_FDCWD;
    const char *path = (const char *)frame->args[call->path[index] - 1];
    long result = shim.channel->notice.has_automounts
                      ? stat_if_cached(fd, path, status)
                      : own(newfstatat, fd, path, status, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH);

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

#include "host/view/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* A rename or mount anywhere in the system makes a cached lookup fail. */
    CACHED_TRIES = 4
};

static int open_path(int directory, const char *path, int flags, uint64_t resolve)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC | flags,
                           .resolve = RESOLVE_NO_SYMLINKS | resolve};
    return (int)syscall(SYS_openat2, directory, path, &how, sizeof how);
}

static enum seen seen_by_error(int error)
{
    switch (error) {
    case ENOTDIR:
        return SEEN_PLAIN;
    case ENOENT:
    case ENAMETOOLONG:
        return SEEN_MISSING;
    case ELOOP:
        return SEEN_DETOUR;
    case EACCES:
        return SEEN_DENIED;
    case EXDEV:
        return SEEN_MOUNT;
    default:
        return SEEN_NOTHING;
    }
}

enum seen probe_cached(int root, struct bytes path)
{
    if (path.length >= PATH_MAX)
        return SEEN_NOTHING;
    /* With O_DIRECTORY, most names give their answer as an error and leave nothing to close. */
    int fd = open_path(root, path.data + 1, O_DIRECTORY, RESOLVE_CACHED);
    if (fd < 0)
        return seen_by_error(errno);
    close(fd);
    return SEEN_PLAIN;
}

/* The end of the names, from the slash at `start`, that one call may look up. */
static size_t piece_end(struct bytes path, size_t start, struct route route)
{
    size_t end = start < route.point ? route.point : path.length;
    if (!route.by_name && end - start < PATH_MAX)
        return end;
    const char *slash = route.by_name ? memchr(path.data + start + 1, '/', end - start - 1)
                                      : memrchr(path.data + start + 1, '/', PATH_MAX - 1);
    return slash ? (size_t)(slash - path.data) : end;
}

static int open_piece(int directory, struct bytes path, size_t start, size_t end,
                      struct route route, int flags)
{
    char piece[PATH_MAX];
    if (end - start > sizeof piece) {
        errno = ENAMETOOLONG;
        return -1;
    }
    *(char *)mempcpy(piece, path.data + start + 1, end - start - 1) = '\0';
    uint64_t resolve =
        (end <= route.autofs ? RESOLVE_CACHED : 0) | (end > route.point ? RESOLVE_NO_XDEV : 0);
    int tries = CACHED_TRIES;
    int fd;
    do
        fd = open_path(directory, piece, flags, resolve);
    while (fd < 0 && errno == EAGAIN && --tries > 0);
    return fd;
}

static void read_link(int fd, struct sight *sight)
{
    ssize_t length = readlinkat(fd, "", sight->target, sizeof sight->target - 1);
    if (length >= 0) {
        sight->seen = SEEN_LINK;
        sight->length = length;
    } else {
        /* That is how the kernel says of an open name that it is no symlink. */
        sight->seen = errno == ENOENT ? SEEN_PLAIN : seen_by_error(errno);
    }
    sight->target[sight->length] = '\0';
}

void probe_fully(int root, struct bytes path, struct route route, struct sight *sight)
{
    sight->length = 0;
    sight->target[0] = '\0';
    int fd = root;
    for (size_t start = 0, end; start < path.length; start = end) {
        end = piece_end(path, start, route);
        int next = open_piece(fd, path, start, end, route, end == path.length ? O_NOFOLLOW : 0);
        if (next < 0)
            sight->seen = seen_by_error(errno);
        if (fd != root)
            close(fd);
        if (next < 0)
            return;
        fd = next;
    }
    read_link(fd, sight);
    close(fd);
}

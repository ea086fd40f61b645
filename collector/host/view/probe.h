/* The system calls that find out whether a path holds a symlink. None follows one. */
#ifndef FSTRACE_HOST_VIEW_PROBE_H
#define FSTRACE_HOST_VIEW_PROBE_H

#include "trace/event.h"
#include <limits.h>

enum seen {
    SEEN_PLAIN,   /* no name is a symlink */
    SEEN_MISSING, /* none is, up to one that does not exist */
    SEEN_LINK,    /* the last name is, and no other */
    SEEN_DETOUR,  /* some name is */
    SEEN_DENIED,
    SEEN_TRIGGER, /* an automount point with nothing mounted, or no name at all under one */
    SEEN_MOUNT,   /* the path crosses a mount that the table lacks */
    SEEN_NOTHING, /* it could not be looked at */
};

struct sight {
    enum seen seen;
    uint32_t length; /* of the target of a SEEN_LINK, which has a NUL after it */
    char target[PATH_MAX];
};

static inline size_t sight_size(const struct sight *sight)
{
    return offsetof(struct sight, target) + sight->length + 1;
}

/* What a probe that may block must know of the mounts on its way, as lengths of the path. */
struct route {
    size_t autofs; /* up to here, names are looked up in the kernel's cache only */
    size_t point;  /* beyond here, no mount is crossed */
    bool by_name;  /* one name at a time, so as to pass no automount point of the kernel's own */
};

/*
 * Asks only the kernel's cache of names, so it cannot block or mount anything. Gives SEEN_DETOUR
 * for every symlink. `path` is absolute, without dots, and below the directory `root`.
 */
enum seen probe_cached(int root, struct bytes path);

/* Asks the filesystem, and may block. */
void probe_fully(int root, struct bytes path, struct route route, struct sight *sight);

#endif

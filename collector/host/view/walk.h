/* Follows a path name by name, as the kernel did for the subject. */
#ifndef FSTRACE_HOST_VIEW_WALK_H
#define FSTRACE_HOST_VIEW_WALK_H

#include "host/view.h"
#include "host/view/space.h"

struct view {
    LIST_ENTRY(view) link;
    unsigned users;
    struct space *space;
    struct bytes root; /* within the space; empty for its top */
};

/* What a resolution rests on, besides the lookup's names and the state of the filesystem. */
enum walk_note {
    WALK_SYMLINKS = 1 << 0,
    WALK_PERSONAL = 1 << 1,    /* on the process or the outcome of its call */
    WALK_MOUNTS_MOVE = 1 << 2, /* on a part of the mount table that may just have changed */
};

/* Returns walk_note bits. */
unsigned walk_path(const struct view *view, const struct lookup *lookup,
                   struct resolution *resolution);

#endif

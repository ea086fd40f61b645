/* Chooses the safe way to look at a path, by the mounts on its way, and remembers what it saw. */
#ifndef FSTRACE_HOST_VIEW_LOOK_H
#define FSTRACE_HOST_VIEW_LOOK_H

#include "host/view/probe.h"
#include "host/view/space.h"

struct look {
    struct space *space;
    const struct mount *mount; /* where the path ends, below its point */
    struct bytes path;         /* absolute and without dots */
    bool returned;             /* as in struct lookup */
    bool wants_target;         /* else a symlink may be given as SEEN_DETOUR */
};

/* False if the path has not been looked at since the last refresh. */
bool look_recalled(const struct look *look, struct sight *sight);

void look_afresh(const struct look *look, struct sight *sight);

#endif

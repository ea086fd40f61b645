/* The names in /proc that mean something else to each process, or lead where no path says. */
#ifndef FSTRACE_HOST_VIEW_MAGIC_H
#define FSTRACE_HOST_VIEW_MAGIC_H

#include "host/view.h"

enum magic_kind {
    MAGIC_NONE,  /* not in the directory of a process */
    MAGIC_PLAIN, /* in one, and leads nowhere else */
    MAGIC_LINK,  /* fd/N, cwd or exe */
    MAGIC_ROOT,
    MAGIC_MAPPING, /* map_files/RANGE */
};

struct magic {
    enum magic_kind kind;
    pid_t pid; /* 0 for self */
    int link;  /* as for lookup.magic_link */
};

/* `path` is what follows the mount point of a procfs. */
struct magic magic_parse(struct bytes path);

#endif

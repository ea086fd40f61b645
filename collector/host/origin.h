/* What a run that some other process started needs to know of that process. */
#ifndef FSTRACE_HOST_ORIGIN_H
#define FSTRACE_HOST_ORIGIN_H

#include "trace/event.h"
#include <sys/types.h>

/* Each is no bytes if it cannot be read. They last as long as the caller. */
struct origin {
    struct bytes program; /* without its directory; of a script, not of its interpreter */
    struct bytes cwd;
    struct bytes home;
    struct bytes tmpdir;
};

/* Never blocks on the process. */
struct origin origin_of(pid_t pid);

#endif

#include "support/resolving.h"

static bool known_link(void *context, pid_t pid, int link, struct place *place)
{
    (void)context;
    if (pid != 0 && pid != getpid())
        return false;
    if (link == 0 || link == 3 || link == MAGIC_EXE)
        *place = (struct place){bytes_of(scratch_path("link/file")),
                                bytes_of(scratch_path("real/file"))};
    else if (link == 4 || link == MAGIC_CWD)
        *place = (struct place){bytes_of(scratch_path("link")), bytes_of(scratch_path("real"))};
    return link <= 5;
}

struct resolution resolve_asking(struct asking asking)
{
    static struct view *own;
    if (!own)
        own = view_open(0);
    cr_assert(own);
    char directory[4096];
    const char *start = asking.start ? asking.start : getcwd(directory, sizeof directory);
    struct lookup lookup = {
        .start = {bytes_of(asking.start_named ? asking.start_named : start), bytes_of(start)},
        .name = bytes_of(asking.name),
        .follow = !asking.no_follow,
        .in_root = asking.in_root,
        .returned = !asking.pending,
        .error = asking.error,
        .magic_link = known_link,
    };
    struct resolution resolution;
    view_resolve(asking.view ? asking.view : own, &lookup, &resolution);
    return resolution;
}

/*
 * A mount namespace, entered at its top. It stays readable after its last process has ended. The
 * only mount that it holds is the top one, which nobody can unmount.
 */
#ifndef FSTRACE_HOST_VIEW_SPACE_H
#define FSTRACE_HOST_VIEW_SPACE_H

#include "host/mounts.h"
#include "trace/memory.h"
#include <bsd/sys/queue.h>

struct space {
    LIST_ENTRY(space) link;
    unsigned users;
    ino_t identity;
    int namespace;
    int mountinfo;
    int root; /* -1 if the top has moved and cannot be found again */
    struct mounts *mounts;
    bool stale; /* the table must be read again, though the kernel has not said so */
    bool own;
};

/* The namespace of the live thread `tid` (0: ours), and in `root` the thread's root within it,
 * empty for the top. NULL if it cannot be read. */
struct space *space_open(pid_t tid, struct buffer *root);
void space_release(struct space *space);

/* Reads the table again if it has changed, and says whether it had. */
bool space_update(struct space *space);
void spaces_update(bool after_rename);
void spaces_forget(void);

/* Puts into `name` what the collector calls `path`, which lies in `mount`. False if it has no name
 * for it, or the same. */
bool space_translate(const struct space *space, const struct mount *mount, struct bytes path,
                     struct buffer *name);

/* Whether `mount` is an overlay made during the run. Its files may be those of any layer. */
bool space_has_new_overlay(const struct space *space, const struct mount *mount);

#endif

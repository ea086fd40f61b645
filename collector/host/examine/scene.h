/* What the parts of an examination share. */
#ifndef FSTRACE_HOST_EXAMINE_SCENE_H
#define FSTRACE_HOST_EXAMINE_SCENE_H

#include "host/examine.h"
#include "host/mounts.h"
#include "host/waits.h"

struct scene {
    cJSON *evidence;
    struct task task;
    struct task_call call;
    enum wait_class wait;
    struct mounts *mounts; /* the thread's, or NULL */

    /* The file, as far as it is known. */
    const struct mount *mount;
    char inner[PATH_MAX]; /* as the thread sees it, after symlinks */
    bool reachable;       /* the whole way to it is local, so it may be looked up */
    mode_t type;
    ino_t inode;
};

static inline bool mount_is_remote(const struct mount *mount)
{
    return mount && mount->facts.class != MOUNT_LOCAL;
}

static inline bool waits_on_server(const struct scene *scene)
{
    return scene->wait == WAIT_AUTOFS || scene->wait == WAIT_FUSE || scene->wait == WAIT_NETWORK;
}

static inline bool names_remote_mount(const cJSON *evidence)
{
    const cJSON *mount = member_of(evidence, "mount");
    return mount && !text_in_is(mount, "class", "local");
}

/* Notes in the evidence that `what` could not be read. */
void note_unreadable(cJSON *evidence, const char *what, int error);
void note_hidden_call(cJSON *evidence, const struct task *task, const struct task_call *call);

/* Puts `pid` and `exe`; the thread's name stands in for a program that may not be seen. */
void put_process(cJSON *object, const struct task *task);

/* locate.c: each finds the file in its own way, and fills in the scene and the evidence. */

void locate_recorded(struct scene *scene);
bool locate_operands(struct scene *scene); /* of a call in the table; false if it is no access */
bool locate_descriptor(struct scene *scene, int fd); /* false if it is no file */
void locate_mapping(struct scene *scene);
void forget_file(struct scene *scene);

/* When the wait is on a kind of mount that the file is not on, finds that mount. */
void locate_mount(struct scene *scene);

/* holders.c: each names the other party, if it can be found. */

void find_lock_holder(struct scene *scene);
void find_fifo_peer(struct scene *scene);
void find_server(struct scene *scene);

/* For a thread whose call is hidden: the lock that it waits for, or the only FIFO it can be on. */
bool locate_awaited_lock(struct scene *scene);
bool locate_only_fifo(struct scene *scene);

/* cause.c: finds the other party, and puts `on`, `cause` and `killable`. */
void explain(struct scene *scene);

#endif

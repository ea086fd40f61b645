/*
 * The filesystem as some process sees it: its root and its mounts. Resolving a path through a view
 * never triggers an automount and never waits for long, whatever is mounted on the way.
 */
#ifndef FSTRACE_HOST_VIEW_H
#define FSTRACE_HOST_VIEW_H

#include "host/mounts.h"
#include <sys/types.h>

struct view;

/* The view of the live thread `tid`, shared with all that have the same. The collector's own if
 * `tid` is 0; NULL if it cannot be read. A view of another mount namespace keeps that namespace in
 * being, though none of its mounts busy: release it when its last process has ended. */
struct view *view_open(pid_t tid);
struct view *view_hold(struct view *view);
void view_release(struct view *view);

/* Forgets what is known of symlinks and checks the mount table, in all views. Cheap. */
void views_refresh(void);

/* As views_refresh, after a directory was renamed: that moves mounts without notice. */
void views_refresh_after_rename(void);

/* For a child process, such as an errand, before it opens views: those it inherited are void. */
void views_forget(void);

/* Whether any open view has an autofs mount, other than systemd's for binfmt_misc. */
bool views_have_automounts(void);

/* Where a relative path starts, or what a descriptor is, as the process sees it. */
struct place {
    struct bytes path;  /* as it was named */
    struct bytes inner; /* after symlinks */
};

enum {
    MAGIC_CWD = -1,
    MAGIC_EXE = -2
};

struct lookup {
    struct place start; /* unused if `name` is absolute */
    struct bytes name;  /* may be empty, for `start` itself */
    bool follow;        /* a symlink as the last name */
    bool in_root;       /* `start` acts as the root, as under RESOLVE_IN_ROOT */
    bool returned;      /* the subject's own call came back, so its mounts answer */
    int error;          /* its errno or 0: what was closed to the subject too is not `unverified` */
    /*
     * Says where /proc/PID/fd/N, cwd or exe led at the time of the call; `pid` is 0 for self and
     * `link` a descriptor or a MAGIC_ value. False if it is not known; true with no `inner` for
     * what has no path, as a pipe or a closed descriptor. May be NULL.
     */
    bool (*magic_link)(void *context, pid_t pid, int link, struct place *place);
    /* Told of each symlink that is followed. May be NULL. */
    void (*on_symlink)(void *context, struct bytes link, struct bytes target);
    void *context;
};

/* The bytes last until the next view_resolve, the mount for ever. */
struct resolution {
    /* Absolute and without `.`, `..` or doubled slashes. Symlinks stay as named, but for one that
     * `..` follows and those of /proc/self/fd, /proc/self/cwd and /dev/fd. */
    struct bytes path;
    struct bytes inner; /* after symlinks, as the process sees it */
    struct bytes real;  /* the collector's name for `inner` where it has one, else the same */
    const struct trace_mount *mount;
    bool unverified; /* part of the way could not be looked at */
    bool missing;    /* a name on the way that was looked at does not exist now */
};

void view_resolve(struct view *view, const struct lookup *lookup, struct resolution *resolution);

#endif

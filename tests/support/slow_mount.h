/*
 * A real FUSE mount that shows a plain directory, and holds back some or all of its answers. It
 * lives in the test's own mount namespace, caches nothing, and is aborted when the test ends.
 * Mounting needs root and /dev/fuse; without them the test is skipped.
 */
#ifndef FSTRACE_SUPPORT_SLOW_MOUNT_H
#define FSTRACE_SUPPORT_SLOW_MOUNT_H

#include "support/job.h"

#define SLOW_MOUNT_TYPE "fuse.slowfs"
#define SLOW_MOUNT_SOURCE "slowfs"

/* With nothing set, every request is read and never answered, so not even SIGKILL ends the wait. */
struct slow_mount_options {
    /* Requests are not even read, so a fatal signal does end the wait. */
    bool deaf;
    /* Answers after this long; -1 answers at once. */
    int delay_ms;
    /* Holds back only these, as in "open,readdir": getattr (lookups too), access, readlink, open,
     * create, read, write, flush, opendir, readdir, statfs, mkdir, unlink, rename. */
    const char *operations;
    /* Holds back only requests whose path contains this. */
    const char *name;
    /* An existing directory; by default a new one outside the test's directory. */
    const char *point;
};

struct slow_mount {
    const char *point;
    const char *backing; /* make here the files that the mount is to show */
    struct job *server;
};

#define SLOW_MOUNT(...) slow_mount_start((struct slow_mount_options){__VA_ARGS__})

struct slow_mount *slow_mount_start(struct slow_mount_options options);
/* Every request so far, a line each: "OPERATION /PATH PID". */
const char *slow_mount_requests(const struct slow_mount *mount);
/* Answers all that waits, and all that comes later at once. */
void slow_mount_release(struct slow_mount *mount);
/* Ends the server, which fails all that waits with ECONNABORTED or ENOTCONN. */
void slow_mount_abort(struct slow_mount *mount);

#endif

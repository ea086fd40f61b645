/* A mount table, as /proc/PID/mountinfo gives it. Nothing here touches the mounts themselves. */
#ifndef FSTRACE_HOST_MOUNTS_H
#define FSTRACE_HOST_MOUNTS_H

#include "trace/event.h"
#include <sys/types.h>

struct mount {
    int id; /* the kernel's, as in fdinfo */
    int parent_id;
    dev_t device;
    struct bytes root;           /* the directory of the filesystem that is mounted */
    struct bytes options;        /* of the superblock */
    struct trace_mount facts;    /* without an id; see mount_lasting */
    const struct mount *beneath; /* what it is mounted on; NULL for the root and if it is hidden */
    bool original;               /* see mounts_inherit */
    const struct trace_mount *lasting;
};

/* A name that is a mount point or leads to one. */
struct mount_node {
    struct bytes name;
    struct mount *mount; /* the one that the name lies in */
    bool is_point;
    struct mount_node *parent;
    struct mount_node *children;
    struct mount_node *sibling;
    struct mount_node *older;
};

struct mounts {
    /* In the kernel's order. Under a chroot the kernel may list nothing for "/": then the last has
     * that point, the id -1 and the type "unknown". */
    struct mount *all;
    size_t count;
    struct mount_node *tree;
    struct mount_node *newest;
    char *text;
};

/* Lines that are no mounts are skipped. */
struct mounts *mounts_parse(struct bytes text);

/* From the start of an open mountinfo file, or as thread `tid` (0: the caller) sees them. NULL with
 * errno set if they cannot be read. */
struct mounts *mounts_read(int fd);
struct mounts *mounts_of(pid_t tid);

void mounts_free(struct mounts *mounts);

/* Of the mounts of a table that was read again, leaves only those `original` that were before. */
void mounts_inherit(struct mounts *mounts, const struct mounts *before);

/* The mount that an absolute path without symlinks or dots lies in. */
struct mount *mounts_find(const struct mounts *mounts, struct bytes path);

/* The last node on such a path; `beyond` gets the number of bytes that follow it. */
const struct mount_node *mounts_descend(const struct mounts *mounts, struct bytes path,
                                        size_t *beyond);

struct mount_node *mount_node_child(const struct mount_node *node, struct bytes name);

/* A copy of the mount's facts that has an id and lasts for ever. */
const struct trace_mount *mount_lasting(struct mount *mount);

/* A directory's length as the start of longer paths: 0 for "/". */
static inline size_t prefix_length(struct bytes directory)
{
    return directory.length > 1 ? directory.length : 0;
}

/* Takes the first name, and the slashes before it, off `path`. Empty if there is none. */
static inline struct bytes take_name(struct bytes *path)
{
    size_t start = 0;
    while (start < path->length && path->data[start] == '/')
        start++;
    size_t end = start;
    while (end < path->length && path->data[end] != '/')
        end++;
    struct bytes name = {path->data + start, end - start};
    *path = (struct bytes){path->data + end, path->length - end};
    return name;
}

#endif

/* What a process has open and where it stands, as the collector follows them from its calls. */
#ifndef FSTRACE_CAPTURE_FILES_H
#define FSTRACE_CAPTURE_FILES_H

#include "host/view.h"

/* A resolved name. It never changes, and is shared by counting. */
struct spot {
    unsigned holders;
    struct place place;
    struct bytes real;
    const struct trace_mount *mount;
    struct view *view; /* in which `place` holds */
    bool unverified;
    char text[];
};

struct spot *spot_new(struct view *view, const struct resolution *resolution);

/* From what /proc shows for a descriptor or directory. NULL for a pipe, a socket or the like. */
struct spot *spot_of_link_text(struct view *view, struct bytes text);

/* The same under its real name, as getcwd gives it. */
struct spot *spot_as_directory(const struct spot *spot);

/* Both take NULL. */
struct spot *spot_hold(struct spot *spot);
void spot_release(struct spot *spot);

struct descriptor {
    struct spot *spot; /* NULL if closed or unknown */
    bool closes_on_exec;
};

struct descriptors {
    unsigned holders;
    uint32_t count;
    struct descriptor *items;
};

struct directory {
    unsigned holders;
    struct view *view;
    struct spot *cwd; /* NULL if unknown */
};

/* Threads and processes share either part as clone(2) says. */
struct files {
    struct descriptors *descriptors;
    struct directory *directory;
};

/* Those of a live process, from /proc: its directory and its descriptors. */
struct files files_of_process(pid_t pid);

/* Shares what `clone_flags` has CLONE_FILES or CLONE_FS for, and copies the rest. */
struct files files_clone(struct files files, uint64_t clone_flags);

void files_release(struct files files);

/* `fd` may be AT_FDCWD. NULL if unknown. */
struct spot *files_spot(struct files files, int fd);

/* Both take over the hold on `spot`, which may be NULL. */
void files_set(struct files files, int fd, struct spot *spot, bool closes_on_exec);
void files_set_cwd(struct files files, struct spot *spot);

void files_close(struct files files, uint32_t first, uint32_t last);
void files_set_closes_on_exec(struct files files, uint32_t first, uint32_t last, bool closes);
void files_exec(struct files files);

/* The live thread `tid` has changed its root, its mounts or its mount namespace. */
void files_renew_view(struct files files, pid_t tid);

/* The directory `from` is now at `to`, and with `swap` the reverse too. */
void files_rename(struct files files, const struct spot *from, const struct spot *to, bool swap);

/* What a link like /proc/PID/exe says; no bytes if it cannot be read. Lasts until the next call. */
struct bytes proc_link(pid_t pid, const char *name);

#endif

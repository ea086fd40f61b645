/* The live processes of a run. See record.h for what an image is. */
#ifndef FSTRACE_CAPTURE_IMAGES_H
#define FSTRACE_CAPTURE_IMAGES_H

#include "capture/files.h"
#include <bsd/sys/queue.h>
#include <bsd/sys/tree.h>

/* What is known of one thread beyond its process. Most threads never need one. */
struct thread_notes {
    LIST_ENTRY(thread_notes) link;
    pid_t inner_tid; /* as its own pid namespace has it */
    pid_t tid;
    struct files own_files; /* after it has unshared them; else empty */
    struct spot *last_closed;
};

struct code_object {
    uint64_t start;
    uint64_t end;
    struct spot *file;
};

struct image {
    struct trace_process process;
    unsigned holders;
    uint32_t key;
    RB_ENTRY(image) by_key;
    RB_ENTRY(image) by_pid;
    pid_t inner_pid;
    bool foreign_pids;
    bool has_own_files;   /* some thread has */
    bool has_new_mounts;  /* it was cloned into a mount namespace of its own */
    unsigned rounds_dead; /* sweeps that have seen it so */
    int status;           /* as it passed to exit, or STATUS_UNKNOWN */
    int pidfd;            /* once it has lived for a while; else -1 */
    int undescribed_fd;   /* the last that the shim could not look up in /proc, or -1 */
    int64_t since;
    struct files files;
    LIST_HEAD(, thread_notes) threads;
    LIST_HEAD(, entry) pending;
    struct code_object *objects;
    size_t object_count;
    size_t last_object;
};

struct images {
    RB_HEAD(images_by_key, image) by_key;
    RB_HEAD(images_by_pid, image) by_pid;
    struct image *recent;
    uint32_t last_id;
};

/* Takes over `files`. The image is in no table yet, and is held once. */
struct image *image_new(struct files files);

/* What a fork copies: the descriptors, the directory, the code and the names. */
struct image *image_fork(struct image *parent, struct files files, uint64_t clone_flags);

static inline struct image *image_hold(struct image *image)
{
    image->holders++;
    return image;
}

void image_release(struct image *image);

/* Gives the image its id. The table takes over the hold. No live image may have its key or pid. */
void images_add(struct images *images, struct image *image);

/* Frees all that only a live image needs, and drops the table's hold. */
void images_remove(struct images *images, struct image *image);

void images_rekey(struct images *images, struct image *image, uint32_t key);

struct image *images_search(struct images *images, uint32_t key);

static inline struct image *images_find(struct images *images, uint32_t key)
{
    return images->recent && images->recent->key == key ? images->recent
                                                        : images_search(images, key);
}

struct image *images_find_pid(const struct images *images, pid_t pid);

/* In order of key; NULL gives the first. */
struct image *images_next(const struct images *images, struct image *image);

/* NULL if there are none and `make` is false. */
struct thread_notes *image_thread(struct image *image, pid_t inner_tid, bool make);
void image_forget_thread(struct image *image, pid_t inner_tid);

static inline struct files image_files(struct image *image, pid_t inner_tid)
{
    struct thread_notes *thread =
        image->has_own_files ? image_thread(image, inner_tid, false) : NULL;

    return thread && thread->own_files.directory ? thread->own_files : image->files;
}

/* Takes over the hold on `file`. */
void image_add_object(struct image *image, uint64_t start, uint64_t end, struct spot *file);

/* The file whose code lies at `address`, or NULL. */
struct spot *image_object_at(struct image *image, uint64_t address);

#endif

/* The process tree of a run and its pending calls, as records change them. */
#ifndef FSTRACE_CAPTURE_TREE_H
#define FSTRACE_CAPTURE_TREE_H

#include "capture/drain.h"
#include "capture/journal.h"
#include "capture/vanished.h"

enum {
    EXPECTED_CHILDREN = 4096
};

struct tree {
    struct images images;
    struct journal journal;
    struct vanished *vanished;
    struct drain *drain;
    pid_t first_pid;
    int first_status;
    struct files first_files; /* for the first process's hello */
    /* Made at a fork and kept for the child's first record, by key. */
    struct image *expected[EXPECTED_CHILDREN];
    uint32_t last_forgotten; /* the highest key that had to make way there */
    int64_t time;            /* of the record at hand */
    bool from_tracer;        /* its ids are the collector's own, and its thread is stopped */
};

/* Takes over `drain`. */
void tree_init(struct tree *tree, struct trace_writer *writer, const struct run_options *options,
               struct drain *drain);

/* After tree_leave_processes. */
void tree_free(struct tree *tree);

/* Follows any record but a request, as of `tree->time`. */
void tree_take(struct tree *tree, const union any_record *record);

/* processes.c */

/* The image that made the record. One that nothing announced is made up, with a gap. */
struct image *tree_stranger(struct tree *tree, const struct record *record);

static inline struct image *tree_image(struct tree *tree, const struct record *record)
{
    struct image *image = images_find(&tree->images, record->image);

    return image ? image : tree_stranger(tree, record);
}

void tree_hello(struct tree *tree, const struct record_hello *record);
void tree_fork(struct tree *tree, const struct record_fork *record);
void tree_birth(struct tree *tree, const struct record_birth *record);
void tree_reaped(struct tree *tree, const struct record_reaped *record);
void tree_object(struct tree *tree, const struct record_object *record);
void tree_gap(struct tree *tree, const struct record_gap *record);

/* The pending exec has succeeded, into a program that is not traced. Returns the new image. */
struct image *tree_exec_untraced(struct tree *tree, struct entry *exec, enum gap_cause cause);

/* `status` may be STATUS_UNKNOWN. */
void tree_process_ended(struct tree *tree, struct image *image, int status);

/* Names those that still live as gaps. `any_lives` tells of some that may never have said a word.
 */
void tree_leave_processes(struct tree *tree, bool any_lives, const char *reason);

/* pending.c */

void tree_call(struct tree *tree, const struct record_call *record);
void tree_return(struct tree *tree, const struct record_return *record);
void tree_descriptor(struct tree *tree, const struct record_descriptor *record);

/* The image's latest pending exec, or NULL. */
struct entry *pending_exec(struct image *image);

/* Ends a pending call with the syscall's result. */
void pending_finish(struct tree *tree, struct entry *entry, int64_t result);

/* Leaves all the image's pending calls unfinished for good. */
void pending_leave(struct tree *tree, struct image *image);

/* Resolves all pending calls now, since the thread is about to change where paths lead. */
void pending_resolve_all(struct tree *tree, struct image *image, pid_t inner_tid);

void pending_cancel_of_dead_threads(struct tree *tree);

/* Stores the calls that have been pending since before `time` as unfinished. */
void pending_store_older(struct tree *tree, int64_t time);

#endif

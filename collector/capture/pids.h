/* From the ids of another pid namespace to the collector's. The task must be alive. */
#ifndef FSTRACE_CAPTURE_PIDS_H
#define FSTRACE_CAPTURE_PIDS_H

#include "capture/images.h"

/* The pid of a new child, which `parent` made or an ancestor has adopted. 0 if it is not found. */
pid_t pid_of_child(const struct images *images, pid_t parent, pid_t inner_pid);

pid_t tid_in_foreign_image(struct image *image, pid_t inner_tid);

static inline pid_t image_tid(struct image *image, pid_t inner_tid)
{
    return image->foreign_pids ? tid_in_foreign_image(image, inner_tid) : inner_tid;
}

/* Whether a thread has ended, by our id for it or by its own. False where that cannot be told. */
bool tid_is_gone(const struct image *image, pid_t tid);
bool inner_tid_is_gone(const struct image *image, pid_t inner_tid);

#endif

/* Fills the channel's shelf with plans: from the cache at the start, and on request from errands.
 */
#ifndef FSTRACE_CAPTURE_PLANNING_H
#define FSTRACE_CAPTURE_PLANNING_H

#include "channel.h"
#include <sys/types.h>

struct planning;

/* Takes over `store`, a descriptor of the store. */
struct planning *planning_open(struct channel *channel, int store);
void planning_close(struct planning *planning);

struct plan_order {
    struct file_identity identity;
    pid_t tid; /* has the file open at `fd` */
    int fd;
    const char *path; /* another way to the file, or NULL */
    uint32_t ticket;
    int64_t deadline; /* on CLOCK_MONOTONIC; the answer is no from then on */
};

/* Answers the ticket, now or in a later planning_step. */
void planning_order(struct planning *planning, const struct plan_order *order);

/* Never blocks. An errand that has news raises SIGIO. */
void planning_step(struct planning *planning);

#endif

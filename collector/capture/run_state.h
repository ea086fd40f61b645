/* The inside of a run, for run.c, intake.c and inquiry.c. */
#ifndef FSTRACE_CAPTURE_RUN_STATE_H
#define FSTRACE_CAPTURE_RUN_STATE_H

#include "capture/planning.h"
#include "capture/ptrace.h"
#include "capture/sweep.h"
#include "capture/tree.h"
#include "trace/clock.h"

struct run {
    struct tree tree;
    struct channel *channel;
    struct planning *planning;
    struct tracer *tracer;
    struct sweep *sweep;
    struct trace_run facts;
    int listener;
    int64_t began; /* on CLOCK_MONOTONIC */
    int64_t drained_until;
    int64_t last_tick;
    uint32_t doorbell;
    uint64_t lost;
    bool is_parent;
    bool has_children;
    bool first_ended;
    int first_status;
    int first_stop;
    bool said_damaged;
};

static inline int64_t run_elapsed(const struct run *run)
{
    return clock_ns(CLOCK_MONOTONIC) - run->began;
}

/* Follows all records made so far, and serves the requests among them. */
void intake_drain(struct run *run);

/* Gives the channel to those who wait on the socket and may have it. */
void intake_peers(struct run *run);

/* Names lost records as gaps, and the paths that were found missing before `vanished_before`. */
void intake_losses(struct run *run, int64_t vanished_before);

/* For struct tracer_host. */
void intake_submit(void *context, struct record *record);
uint32_t intake_new_image(void *context);

#endif

/*
 * The bridge is the routine through which musl, and glibc from 2.41, make every call that is a
 * cancellation point. It tests the thread's flag and then makes the call, and the cancelling
 * signal acts only on a thread that it finds between the two. One that finds the thread in a hook
 * is spent, so the flag must be tested again afterwards, by code that lies inside the bridge.
 */
#ifndef FSTRACE_SITES_BRIDGE_H
#define FSTRACE_SITES_BRIDGE_H

#include "sites/x86_64/graph.h"

struct bridge {
    uint64_t start;                       /* just after its own test of the flag; 0 if none */
    uint8_t recheck[PLAN_RECHECK_LENGTH]; /* to replace what comes just before the site */
};

struct bridge bridge_at(const struct graph *graph, uint64_t site);

#endif

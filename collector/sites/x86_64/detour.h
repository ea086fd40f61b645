/* How control leaves the file's code for the trampoline of a site, and comes back. */
#ifndef FSTRACE_SITES_DETOUR_H
#define FSTRACE_SITES_DETOUR_H

#include "sites/draft.h"
#include "sites/x86_64/bridge.h"

struct detour {
    struct span site;        /* the syscall instruction */
    bool unknown;            /* its number is */
    struct span run;         /* the instructions that the trampoline does, with the site */
    struct span overwritten; /* starts with the run; empty while there is no detour */
    struct span stone;       /* the jump that a short jump at the site steps on, or empty */
    struct span evicted;     /* instructions that move out of the way of the stone, or empty */
    struct bridge bridge;    /* that the site is in, if the run is the whole of it */
};

/* Finds a detour for each of the sites, which are sorted, so that no two get in each other's way.
 */
void detours_choose(const struct graph *graph, struct detour *detours, size_t count);

/* Adds the trampoline and the patches. */
void detour_write(const struct graph *graph, const struct detour *detour, struct draft *draft);

#endif

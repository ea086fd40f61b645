/* Which calls a site can make: constant propagation, backwards from the site. */
#ifndef FSTRACE_SITES_NUMBER_H
#define FSTRACE_SITES_NUMBER_H

#include "sites/x86_64/graph.h"

/* With neither, the site makes no call of the table. */
struct numbers {
    bool in_table; /* on some way to the site, it is a constant of the call table */
    bool unknown;  /* on some way, it is no constant */
};

struct numbers numbers_at(const struct graph *graph, struct instruction site);

#endif

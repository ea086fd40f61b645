/* How control can reach the instructions around the sites. */
#ifndef FSTRACE_SITES_GRAPH_H
#define FSTRACE_SITES_GRAPH_H

#include "sites/x86_64/decode.h"
#include "sites/x86_64/scan.h"

struct graph {
    const struct image *image;
    const struct landmarks *marks;
    struct decoder *decoder;
    struct spans watched;       /* all ways into these bytes are known */
    struct references branches; /* with 32-bit distances; sorted, not yet confirmed */
    struct spans taken;         /* bytes that a jump table or a lea points at */
};

/* Fills in the rest of a graph whose first three members are set. */
void graph_build(struct graph *graph, const struct spans *sites);
void graph_free(struct graph *graph);

enum {
    WAYS_LIMIT = 32
};

/* The ways to one instruction. */
struct ways {
    struct instruction from[WAYS_LIMIT]; /* those that fall through, branch or call to it */
    size_t count;
    bool open; /* there may be others */
};

void graph_ways_to(const struct graph *graph, uint64_t address, struct ways *ways);

/* Whether control may arrive at a byte of `span` other than by falling through. */
bool graph_is_entered(const struct graph *graph, struct span span);

/* Adds to `graph->taken`. */
void graph_read_jump_tables(struct graph *graph, const struct spans *sites);

#endif

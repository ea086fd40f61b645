/* What a file's symbols, unwind tables and relocations say about some parts of its code. */
#ifndef FSTRACE_SITES_LANDMARKS_H
#define FSTRACE_SITES_LANDMARKS_H

#include "sites/image.h"

struct landmarks {
    struct spans functions;
    struct spans objects;   /* data among the code */
    struct spans entries;   /* the first byte of each function */
    struct spans labels;    /* the byte at each other symbol, and at each relocated pointer */
    struct spans relocated; /* bytes of code that the loader rewrites */
    bool sparse;            /* all but exported symbols leave most of the code uncovered */
};

/* Leaves out what touches none of `wanted`. */
void landmarks_read(struct landmarks *marks, const struct image *image, const struct spans *wanted);
void landmarks_free(struct landmarks *marks);

/* The nearest start or end of a function or object at or before `address`, or 0. */
uint64_t landmarks_edge_before(const struct landmarks *marks, uint64_t address);

#endif

/*
 * Counts distinct things in 8 bytes each, by keeping a few bits beside a hash of each. Two things
 * in 2^52 are taken for one, so this serves for counts and never for a verdict.
 */
#ifndef FSTRACE_ANALYSIS_MARKS_H
#define FSTRACE_ANALYSIS_MARKS_H

#include <stddef.h>
#include <stdint.h>

enum {
    MARK_BITS = 12,
    MARKS_FULL = -1
};

/* Starts as all zeros, but for the limit. */
struct marks {
    size_t slot_limit; /* a power of two, or 0 for none */
    size_t count;
    size_t slot_count;
    uint64_t *slots;
};

/* Sets `bits`, which are not 0. Returns those that were set before, or MARKS_FULL. */
int marks_add(struct marks *marks, uint64_t hash, unsigned bits);

void marks_free(struct marks *marks);

enum {
    SKETCH_INDEX_BITS = 14
};

/* A HyperLogLog: within about 1% from 100,000 things up. Starts as all zeros. */
struct sketch {
    uint8_t ranks[1 << SKETCH_INDEX_BITS];
};

void sketch_add(struct sketch *sketch, uint64_t hash);
uint64_t sketch_estimate(const struct sketch *sketch);

#endif

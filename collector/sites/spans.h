/* Sets of address ranges. */
#ifndef FSTRACE_SITES_SPANS_H
#define FSTRACE_SITES_SPANS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct span {
    uint64_t start;
    uint64_t end;
};

/* Starts as all zeros. Add to it, then sort it, then search it. */
struct spans {
    struct span *items;
    size_t count;
};

static inline bool span_holds(struct span span, uint64_t address)
{
    return address >= span.start && address < span.end;
}

static inline bool span_overlaps(struct span a, struct span b)
{
    return a.start < b.end && b.start < a.end;
}

/* The addresses within `radius` of `address`. */
static inline struct span span_around(uint64_t address, uint64_t radius)
{
    return (struct span){address > radius ? address - radius : 0, address + radius};
}

static inline struct span span_clip(struct span span, struct span bounds)
{
    return (struct span){span.start > bounds.start ? span.start : bounds.start,
                         span.end < bounds.end ? span.end : bounds.end};
}

void spans_add(struct spans *spans, struct span span);

/* Also joins those that overlap. Those that merely touch stay apart. */
void spans_sort(struct spans *spans);

/* The last one that starts at or before `address`, or NULL. */
const struct span *spans_before(const struct spans *spans, uint64_t address);

/* The one that holds `address`, or NULL. */
const struct span *spans_at(const struct spans *spans, uint64_t address);

bool spans_overlap(const struct spans *spans, struct span span);

/* For sorted arrays of structs whose first member is an address: */

void sort_by_address(void *items, size_t count, size_t size);

/* How many of them lie below `address`. */
size_t count_below(const void *items, size_t count, size_t size, uint64_t address);

#endif

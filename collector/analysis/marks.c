#include "analysis/marks.h"

#include "trace/memory.h"
#include <stdbool.h>
#include <stdlib.h>

enum {
    FIRST_SLOTS = 1024,
    MARK_MASK = (1 << MARK_BITS) - 1
};

static uint64_t *find_slot(const struct marks *marks, uint64_t hash)
{
    for (size_t i = hash >> MARK_BITS;; i++) {
        uint64_t *slot = &marks->slots[i & (marks->slot_count - 1)];
        if (!*slot || (*slot ^ hash) <= MARK_MASK)
            return slot;
    }
}

static bool make_room(struct marks *marks)
{
    if (2 * marks->count < marks->slot_count)
        return true;
    if (marks->slot_limit && marks->slot_count >= marks->slot_limit)
        return false;
    struct marks old = *marks;
    marks->slot_count = old.slot_count ? 2 * old.slot_count : FIRST_SLOTS;
    marks->slots = xcalloc(marks->slot_count, sizeof *marks->slots);
    for (size_t i = 0; i < old.slot_count; i++) {
        if (old.slots[i])
            *find_slot(marks, old.slots[i]) = old.slots[i];
    }
    free(old.slots);
    return true;
}

int marks_add(struct marks *marks, uint64_t hash, unsigned bits)
{
    bool has_room = make_room(marks);
    uint64_t *slot = find_slot(marks, hash);
    int before = (int)(*slot & MARK_MASK);
    if (!before && !has_room)
        return MARKS_FULL;
    marks->count += !before;
    *slot = (hash & ~(uint64_t)MARK_MASK) | before | bits;
    return before;
}

void marks_free(struct marks *marks)
{
    free(marks->slots);
}

void sketch_add(struct sketch *sketch, uint64_t hash)
{
    uint8_t *best = &sketch->ranks[hash % sizeof sketch->ranks];
    uint8_t rank = __builtin_clzll(hash | (sizeof sketch->ranks - 1)) + 1;
    if (rank > *best)
        *best = rank;
}

uint64_t sketch_estimate(const struct sketch *sketch)
{
    const double bias = 0.7213;
    const double count = sizeof sketch->ranks;
    double sum = 0;
    for (size_t i = 0; i < sizeof sketch->ranks; i++)
        sum += 1.0 / (double)(UINT64_C(1) << sketch->ranks[i]);
    return (uint64_t)(bias * count * count / sum);
}

/* A set of items, each of which starts with its uint64_t number. Starts as all zeros. */
#ifndef FSTRACE_TRACE_NUMBERED_H
#define FSTRACE_TRACE_NUMBERED_H

#include <stdint.h>

struct numbered {
    void *tree;
};

void *numbered_find(const struct numbered *set, uint64_t number);
void numbered_add(struct numbered *set, void *item);
void numbered_remove(struct numbered *set, uint64_t number);
void numbered_free(struct numbered *set, void (*free_item)(void *item));

#endif

/* A cache of fixed size for what was found since the last refresh. It may drop anything. */
#ifndef FSTRACE_HOST_VIEW_RECALL_H
#define FSTRACE_HOST_VIEW_RECALL_H

#include "trace/event.h"

enum {
    RECALL_PARTS = 3
};

struct recall_key {
    uintptr_t owner;
    struct bytes part[RECALL_PARTS]; /* those that are not used are empty */
};

/* The value, which lasts until the next recall_add, or NULL. */
const void *recall_find(const struct recall_key *key);

/* Room for the key's value, for the caller to fill. NULL if it is too large to keep. */
void *recall_add(const struct recall_key *key, size_t size);

void recall_forget(void);

#endif

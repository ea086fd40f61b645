/* A map from bytes to values of one size, compact enough for millions of paths. It only grows. */
#ifndef FSTRACE_ANALYSIS_TABLE_H
#define FSTRACE_ANALYSIS_TABLE_H

#include "trace/bytes.h"

/* Start with `struct table table = {.value_size = sizeof(struct value)};`. */
struct table {
    size_t value_size;
    size_t count;
    void **values; /* in order of arrival */
    struct table_slot *slots;
    size_t slot_count;
    size_t latest; /* the index that table_get last gave */
    struct table_block *block;
};

/* The value of `key`, which is all zeros if it is new. Values never move. */
void *table_get(struct table *table, struct bytes key);

/* NULL if there is none. */
void *table_find(const struct table *table, struct bytes key);

/* The key of a value in any table. It lasts as long as the table. */
struct bytes table_key(const void *value);

/* Leaves the table empty and usable. */
void table_free(struct table *table);

#endif

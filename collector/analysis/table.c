#include "analysis/table.h"

#include <stdlib.h>

enum {
    FIRST_SLOTS = 64,
    BLOCK_SIZE = 64 << 10,
    ALIGNMENT = 8,
};

struct table_slot {
    uint32_t hash;
    uint32_t position; /* in `values`, from 1; 0 if the slot is free */
};

/* Holds entries, each a header, a value, and a key with a NUL after it. */
struct table_block {
    struct table_block *earlier;
    size_t used;
    char entries[];
};

struct entry_header {
    uint32_t key_offset; /* from the value */
    uint32_t key_length;
};

struct bytes table_key(const void *value)
{
    const struct entry_header *header = (const struct entry_header *)value - 1;
    return (struct bytes){(const char *)value + header->key_offset, header->key_length};
}

static struct table_slot *find_slot(const struct table *table, struct bytes key, uint32_t hash)
{
    for (size_t i = hash;; i++) {
        struct table_slot *slot = &table->slots[i & (table->slot_count - 1)];
        if (!slot->position ||
            (slot->hash == hash && bytes_equal(table_key(table->values[slot->position - 1]), key)))
            return slot;
    }
}

static void grow_slots(struct table *table)
{
    size_t count = table->slot_count ? 2 * table->slot_count : FIRST_SLOTS;
    struct table_slot *slots = xcalloc(count, sizeof *slots);
    for (size_t from = 0; from < table->slot_count; from++) {
        if (!table->slots[from].position)
            continue;
        size_t to = table->slots[from].hash;
        while (slots[to & (count - 1)].position)
            to++;
        slots[to & (count - 1)] = table->slots[from];
    }
    free(table->slots);
    table->slots = slots;
    table->slot_count = count;
}

static void *add_entry(struct table *table, struct bytes key)
{
    size_t size = sizeof(struct entry_header) + table->value_size + key.length + 1;
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!table->block || table->block->used + size > BLOCK_SIZE) {
        size_t room = size > BLOCK_SIZE ? size : BLOCK_SIZE;
        struct table_block *block = xcalloc(1, sizeof *block + room);
        block->earlier = table->block;
        table->block = block;
    }
    struct entry_header *header = (void *)(table->block->entries + table->block->used);
    table->block->used += size;
    *header = (struct entry_header){table->value_size, key.length};
    if (key.length)
        memcpy((char *)(header + 1) + table->value_size, key.data, key.length);
    return header + 1;
}

void *table_get(struct table *table, struct bytes key)
{
    /* Programs repeat a path, or a whole walk, and in a large table a slot is a cache miss. */
    for (size_t i = table->latest; i < table->count && i <= table->latest + 1; i++) {
        if (bytes_equal(table_key(table->values[i]), key))
            return table->values[table->latest = i];
    }
    if (4 * table->count >= 3 * table->slot_count)
        grow_slots(table);
    uint32_t hash = (uint32_t)bytes_hash(key);
    struct table_slot *slot = find_slot(table, key, hash);
    if (!slot->position) {
        ARRAY_PUSH(table->values, table->count) = add_entry(table, key);
        *slot = (struct table_slot){hash, table->count};
    }
    return table->values[table->latest = slot->position - 1];
}

void *table_find(const struct table *table, struct bytes key)
{
    uint32_t position = table->count ? find_slot(table, key, bytes_hash(key))->position : 0;
    return position ? table->values[position - 1] : NULL;
}

void table_free(struct table *table)
{
    for (struct table_block *block = table->block, *earlier; block; block = earlier) {
        earlier = block->earlier;
        free(block);
    }
    free(table->values);
    free(table->slots);
    *table = (struct table){.value_size = table->value_size};
}

#include "host/view/recall.h"

#include "trace/bytes.h"

enum {
    SLOTS = 1 << 13,
    ARENA_SIZE = 1 << 20,
    LARGEST_ENTRY = ARENA_SIZE / 16,
};

/* The parts of the key follow, and then the value. */
struct entry {
    uintptr_t owner;
    uint32_t length[RECALL_PARTS];
    uint32_t value_offset;
    char bytes[];
};

struct slot {
    uint64_t era;
    uint32_t hash;
    uint32_t offset;
};

static struct slot slots[SLOTS];
static _Alignas(struct entry) char arena[ARENA_SIZE];
static size_t used;
static uint64_t era = 1;

static uint64_t hash_key(const struct recall_key *key)
{
    uint64_t hash = hash_bytes(key->part[0].data, key->part[0].length, key->owner);
    return key->part[1].length ? hash_bytes(key->part[1].data, key->part[1].length, hash) : hash;
}

const void *recall_find(const struct recall_key *key)
{
    uint64_t hash = hash_key(key);
    const struct slot *slot = &slots[hash % SLOTS];
    if (slot->era != era || slot->hash != hash >> 32)
        return NULL;
    const struct entry *entry = (const struct entry *)&arena[slot->offset];
    const char *part = entry->bytes;
    for (size_t i = 0; i < RECALL_PARTS; part += entry->length[i++])
        if (!bytes_equal(key->part[i], (struct bytes){part, entry->length[i]}))
            return NULL;
    return entry->owner == key->owner ? entry->bytes + entry->value_offset : NULL;
}

static size_t aligned(size_t size)
{
    return (size + _Alignof(struct entry) - 1) & -_Alignof(struct entry);
}

void *recall_add(const struct recall_key *key, size_t size)
{
    size_t key_size = aligned(key->part[0].length + key->part[1].length + key->part[2].length);
    size_t total = sizeof(struct entry) + key_size + aligned(size);
    if (total > LARGEST_ENTRY)
        return NULL;
    if (used + total > ARENA_SIZE)
        recall_forget();
    uint64_t hash = hash_key(key);
    slots[hash % SLOTS] = (struct slot){era, hash >> 32, used};
    struct entry *entry = (struct entry *)&arena[used];
    used += total;
    entry->owner = key->owner;
    entry->value_offset = key_size;
    char *part = entry->bytes;
    for (size_t i = 0; i < RECALL_PARTS; i++) {
        entry->length[i] = key->part[i].length;
        if (entry->length[i] > 0)
            part = mempcpy(part, key->part[i].data, entry->length[i]);
    }
    return entry->bytes + key_size;
}

void recall_forget(void)
{
    era++;
    used = 0;
}

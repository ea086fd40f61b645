/* A file as it lies in memory once it is loaded. Nothing in the file is trusted. */
#ifndef FSTRACE_SITES_IMAGE_H
#define FSTRACE_SITES_IMAGE_H

#include "plan.h"
#include "sites/spans.h"
#include <elf.h>
#include <string.h>

struct slice {
    const uint8_t *bytes;
    uint64_t size;
};

/* The part of `whole` that lies in the `size` bytes at `offset`. */
static inline struct slice slice_part(struct slice whole, uint64_t offset, uint64_t size)
{
    if (offset >= whole.size)
        return (struct slice){0};
    uint64_t rest = whole.size - offset;
    return (struct slice){whole.bytes + offset, size < rest ? size : rest};
}

static inline bool slice_read(struct slice whole, uint64_t offset, void *value, size_t size)
{
    if (offset >= whole.size || size > whole.size - offset)
        return false;
    memcpy(value, whole.bytes + offset, size);
    return true;
}

static inline bool slice_has_string(struct slice strings, uint64_t offset, const char *text)
{
    size_t size = strlen(text) + 1;
    struct slice part = slice_part(strings, offset, size);
    return part.size == size && memcmp(part.bytes, text, size) == 0;
}

/* Reads element `index` of a table into `*item`. False past the table's end. */
#define SLICE_ITEM(table, index, item) \
    slice_read(table, (index) * sizeof(*(item)), item, sizeof(*(item)))

/* Loaded bytes. */
struct region {
    struct span span;
    const uint8_t *bytes;
};

/* Sorted; no two overlap. */
struct regions {
    struct region *items;
    size_t count;
};

struct image {
    struct slice file;
    uint16_t kind;
    uint16_t flags;
    uint64_t entry;
    bool has_entry;
    bool fixed; /* linked for one address */
    bool is_shim;
    struct slice interpreter; /* without its NUL */
    struct plan_segment *segments;
    size_t segment_count;
    struct regions loaded;
    struct regions code; /* where there may be code */
    struct slice symbols;
    struct slice dynamic_symbols;
    struct slice relocations;
    uint64_t frames_address; /* of .eh_frame, or 0 */
    uint64_t frames_size;
};

void image_read(struct image *image, struct slice file);
void image_free(struct image *image);

/* The one that holds `address`, or NULL. */
const struct region *regions_at(const struct regions *regions, uint64_t address);

uint64_t regions_size(const struct regions *regions);

/* The bytes from `address` to the end of its region; none if it has none. */
struct slice regions_from(const struct regions *regions, uint64_t address);

#endif

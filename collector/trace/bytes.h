/* Comparing, copying and hashing `struct bytes`. */
#ifndef FSTRACE_TRACE_BYTES_H
#define FSTRACE_TRACE_BYTES_H

#include "trace/event.h"
#include "trace/memory.h"

#define NO_BYTES ((struct bytes){NULL, 0})

/* `text` may be NULL. */
static inline struct bytes bytes_of(const char *text)
{
    return (struct bytes){text, text ? strlen(text) : 0};
}

/* Lasts until the buffer changes. */
static inline struct bytes buffer_bytes(struct buffer *buffer)
{
    return (struct bytes){buffer_string(buffer), buffer->length};
}

static inline void buffer_add_bytes(struct buffer *buffer, struct bytes bytes)
{
    buffer_add(buffer, bytes.data, bytes.length);
}

static inline bool bytes_start_with(struct bytes bytes, struct bytes prefix)
{
    return bytes.length >= prefix.length &&
           (prefix.length == 0 || memcmp(bytes.data, prefix.data, prefix.length) == 0);
}

/* No bytes and empty bytes are equal. */
static inline bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.length == b.length && (a.data == b.data || bytes_start_with(a, b));
}

/* Orders as strcmp does. */
int bytes_compare(struct bytes a, struct bytes b);

/* A copy with a NUL after it, for bytes_free. No bytes stay no bytes. */
struct bytes bytes_copy(struct bytes bytes);
void bytes_free(struct bytes bytes);

/* What follows the last slash. */
struct bytes path_base(struct bytes path);

/* Whether `path` is `directory` or lies below it. False if either is absent or empty. */
bool path_is_under(struct bytes path, struct bytes directory);

static inline uint64_t hash_mix(uint64_t state, uint64_t word)
{
    unsigned __int128 product = (unsigned __int128)(state ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t word_at(const void *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* Fast, with all 64 bits well mixed. Traces store it as their checksum, so it cannot change. */
uint64_t hash_bytes(const void *data, size_t size, uint64_t seed);

static inline uint64_t bytes_hash(struct bytes bytes)
{
    return hash_bytes(bytes.data, bytes.length, 0);
}

#endif

/* The few string functions that the shim needs, for its own or verified memory. */
#ifndef FSTRACE_PRELOAD_TEXT_H
#define FSTRACE_PRELOAD_TEXT_H

#include "shim.h"

/* Reads and writes exactly `size` bytes. */
INLINE void copy_bytes(void *to, const void *from, size_t size)
{
    char *out = to;
    const char *in = from;

    if (size < sizeof(uint64_t)) {
        while (size--)
            out[size] = in[size];
        return;
    }
    for (size_t at = 0; at + sizeof(uint64_t) < size; at += sizeof(uint64_t))
        __builtin_memcpy(out + at, in + at, sizeof(uint64_t));
    size -= sizeof(uint64_t);
    __builtin_memcpy(out + size, in + size, sizeof(uint64_t));
}

size_t text_length(const char *text);
bool text_equal(const char *a, const char *b);
bool text_contains(const char *text, size_t length, const char *part);

/* What follows `prefix`, or NULL if the text does not start with it. */
const char *text_after(const char *text, const char *prefix);

/* These write a NUL and return its address. */
char *text_append(char *to, const char *text);
char *text_append_number(char *to, uint64_t number);

#endif

/* Even in freestanding code, a compiler may clear or copy a struct by calling these. */
#include "text.h"

HIDDEN void *memset(void *to, int byte, size_t size)
{
    for (size_t at = 0; at < size; at++)
        ((char *)to)[at] = (char)byte;
    return to;
}

HIDDEN void *memcpy(void *to, const void *from, size_t size)
{
    copy_bytes(to, from, size);
    return to;
}

#include "analysis/memory.h"

#include <err.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static void *checked(void *memory)
{
    if (!memory)
        errx(2, "out of memory");
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

char *copy_text(const char *text, size_t length)
{
    return memcpy(allocate(length + 1, 1), text, length);
}

char *format_text(const char *format, ...)
{
    va_list arguments;
    char *text;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

void *make_room(void *items, size_t count, size_t size)
{
    bool full = (count & (count - 1)) == 0;
    return full ? checked(reallocarray(items, count ? 2 * count : 1, size)) : items;
}

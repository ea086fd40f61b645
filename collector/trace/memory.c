#include "trace/memory.h"

#include <err.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SMALLEST_BUFFER = 64
};

int failure_status = 2;

static void *checked(void *memory)
{
    if (!memory)
        errx(failure_status, "out of memory");
    return memory;
}

void *xmalloc(size_t size)
{
    return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size));
}

void *xreallocarray(void *items, size_t count, size_t size)
{
    return checked(reallocarray(items, count ? count : 1, size));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

static char *formatted(const char *format, va_list arguments)
{
    char *text;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = formatted(format, arguments);
    va_end(arguments);
    return text;
}

void *array_grow(void *items, size_t count, size_t size)
{
    bool is_full = (count & (count - 1)) == 0;
    return is_full ? xreallocarray(items, count * 2, size) : items;
}

void buffer_grow(struct buffer *buffer, size_t more)
{
    size_t needed = buffer->length + more + SMALLEST_BUFFER;
    buffer->capacity = needed > buffer->capacity * 2 ? needed : buffer->capacity * 2;
    buffer->data = xreallocarray(buffer->data, buffer->capacity, 1);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = formatted(format, arguments);
    va_end(arguments);
    buffer_add_string(buffer, text);
    free(text);
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

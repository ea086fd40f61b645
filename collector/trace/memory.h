/* Allocation that ends the program when memory runs out, and a growing buffer. */
#ifndef FSTRACE_TRACE_MEMORY_H
#define FSTRACE_TRACE_MEMORY_H

#include <stddef.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The exit status for fstrace's own failures: 2, unless the command has another. */
extern int failure_status;

void *xmalloc(size_t size) __attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Makes room for `items[count]` in an array that has only ever grown by this, one at a time. */
void *array_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* Appends to such an array: ARRAY_PUSH(rows, row_count) = row. */
#define ARRAY_PUSH(items, count) \
    (*((items) = array_grow((items), (count), sizeof(__typeof__(*(items))[1])), \
       &(items)[(count)++]))

/* Starts as all zeros. Set `length` to 0 to use it again. */
struct buffer {
    char *data;
    size_t length;
    size_t capacity;
};

void buffer_grow(struct buffer *buffer, size_t more);

/* Where `more` bytes and a NUL may be written. The caller adds to `length`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t more)
{
    if (buffer->capacity - buffer->length <= more)
        buffer_grow(buffer, more);
    return buffer->data + buffer->length;
}

static inline void buffer_add(struct buffer *buffer, const void *data, size_t size)
{
    if (size > 0)
        memcpy(buffer_reserve(buffer, size), data, size);
    buffer->length += size;
}

static inline void buffer_add_char(struct buffer *buffer, char byte)
{
    *buffer_reserve(buffer, 1) = byte;
    buffer->length++;
}

static inline void buffer_add_string(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

/* The contents, with a NUL after them. */
static inline char *buffer_string(struct buffer *buffer)
{
    *buffer_reserve(buffer, 0) = '\0';
    return buffer->data;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Leaves the buffer empty and usable. */
void buffer_free(struct buffer *buffer);

#endif

/* Allocation that ends the program with status 2 when memory runs out. */
#ifndef FSTRACE_ANALYSIS_MEMORY_H
#define FSTRACE_ANALYSIS_MEMORY_H

#include <stdlib.h>

/* Zeroed. */
void *allocate(size_t count, size_t size);

/* Adds a NUL. */
char *copy_text(const char *text, size_t length);

__attribute__((format(printf, 1, 2))) char *format_text(const char *format, ...);

/* Makes room for one more in an array of `count` items that only this function has allocated. */
void *make_room(void *items, size_t count, size_t size);

/* Appends to such an array, and gives the new item's address. */
#define APPEND(items, count) \
    ((items) = make_room((items), (count), sizeof *(items)), &(items)[(count)++])

#endif

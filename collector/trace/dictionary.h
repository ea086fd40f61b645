/* The table of recent strings that the encoder and the decoder keep in step. */
#ifndef FSTRACE_TRACE_DICTIONARY_H
#define FSTRACE_TRACE_DICTIONARY_H

#include "trace/bytes.h"

enum {
    DICTIONARY_LIMIT = 1 << 14,
    /* A decoder accepts this much; an encoder starts afresh long before. */
    DICTIONARY_SIZE_LIMIT = 1 << 27
};

/* Starts as all zeros. */
struct dictionary {
    size_t count;
    size_t size;
    struct string_chunk *chunks;
    struct string_chunk *current;
    size_t used; /* of the current chunk */
    struct bytes items[DICTIONARY_LIMIT];
};

/* Adds an item for the caller to fill; the NUL is there. It stays in place until a reset. */
char *dictionary_add(struct dictionary *dictionary, size_t length);

void dictionary_reset(struct dictionary *dictionary);
void dictionary_free(struct dictionary *dictionary);

#endif

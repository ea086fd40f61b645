#include "trace/dictionary.h"

#include <stdlib.h>

enum {
    CHUNK_SIZE = 1 << 16
};

struct string_chunk {
    struct string_chunk *next;
    size_t size;
    char text[];
};

static void next_chunk(struct dictionary *dictionary, size_t needed)
{
    struct string_chunk **link =
        dictionary->current ? &dictionary->current->next : &dictionary->chunks;
    if (!*link || (*link)->size < needed) {
        size_t size = needed > CHUNK_SIZE ? needed : CHUNK_SIZE;
        struct string_chunk *chunk = xmalloc(sizeof *chunk + size);
        chunk->next = *link;
        chunk->size = size;
        *link = chunk;
    }
    dictionary->current = *link;
    dictionary->used = 0;
}

char *dictionary_add(struct dictionary *dictionary, size_t length)
{
    if (!dictionary->current || dictionary->current->size - dictionary->used <= length)
        next_chunk(dictionary, length + 1);
    char *text = dictionary->current->text + dictionary->used;
    text[length] = '\0';
    dictionary->used += length + 1;
    dictionary->size += length;
    dictionary->items[dictionary->count++] = (struct bytes){text, length};
    return text;
}

static void release(struct dictionary *dictionary, size_t kept_size)
{
    for (struct string_chunk **link = &dictionary->chunks; *link;) {
        struct string_chunk *chunk = *link;
        if (chunk->size == kept_size) {
            link = &chunk->next;
        } else {
            *link = chunk->next;
            free(chunk);
        }
    }
    dictionary->current = NULL;
    dictionary->count = dictionary->size = 0;
}

void dictionary_reset(struct dictionary *dictionary)
{
    release(dictionary, CHUNK_SIZE);
}

void dictionary_free(struct dictionary *dictionary)
{
    release(dictionary, 0);
}

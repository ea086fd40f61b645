#include "trace/fingerprint.h"
#include <inttypes.h>
#include <stdlib.h>

struct bytes fingerprint_text(struct bytes directory)
{
    if (directory.length == 0)
        return NO_BYTES;
    return bytes_of(xasprintf("%zu:%016" PRIx64, directory.length, bytes_hash(directory)));
}

struct fingerprint fingerprint_parse(struct bytes text)
{
    char *colon = NULL;
    size_t length = text.data ? strtoul(text.data, &colon, 10) : 0;

    if (!colon || *colon != ':')
        return (struct fingerprint){0};
    return (struct fingerprint){length, strtoull(colon + 1, NULL, 16)};
}

bool fingerprint_covers(struct fingerprint fingerprint, struct bytes path)
{
    size_t length = fingerprint.length;

    return length > 0 && path.length >= length &&
           (path.length == length || path.data[length] == '/') &&
           bytes_hash((struct bytes){path.data, length}) == fingerprint.hash;
}

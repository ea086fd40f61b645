#include "trace/bytes.h"

#include <stdlib.h>

int bytes_compare(struct bytes a, struct bytes b)
{
    size_t shared = a.length < b.length ? a.length : b.length;
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

struct bytes bytes_copy(struct bytes bytes)
{
    if (!bytes.data)
        return NO_BYTES;
    char *copy = xmalloc(bytes.length + 1);
    memcpy(copy, bytes.data, bytes.length);
    copy[bytes.length] = '\0';
    return (struct bytes){copy, bytes.length};
}

void bytes_free(struct bytes bytes)
{
    free((void *)bytes.data);
}

struct bytes path_base(struct bytes path)
{
    const char *slash = path.length ? memrchr(path.data, '/', path.length) : NULL;
    return slash ? (struct bytes){slash + 1, (size_t)(path.data + path.length - slash - 1)} : path;
}

bool path_is_under(struct bytes path, struct bytes directory)
{
    if (path.length == 0 || directory.length == 0)
        return false;
    while (directory.length > 0 && directory.data[directory.length - 1] == '/')
        directory.length--;
    return bytes_start_with(path, directory) &&
           (path.length == directory.length || path.data[directory.length] == '/');
}

uint64_t hash_bytes(const void *data, size_t size, uint64_t seed)
{
    const unsigned char *bytes = data;
    uint64_t state = hash_mix(~seed, size);
    uint64_t last = 0;
    if (size >= sizeof last) {
        for (size_t at = 0; at + sizeof last < size; at += sizeof last)
            state = hash_mix(state, word_at(bytes + at));
        last = word_at(bytes + size - sizeof last);
    } else {
        for (size_t at = 0; at < size; at++)
            last |= (uint64_t)bytes[at] << (at * 8);
    }
    return hash_mix(hash_mix(state, last), 0);
}

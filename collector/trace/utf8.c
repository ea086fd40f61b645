#include "trace/utf8.h"

#include "trace/memory.h"

size_t utf8_decode(const char *text, size_t length, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned lead = (unsigned char)text[0];
    *character = lead;
    if (lead < 0x80)
        return 1;
    size_t size = 2 + (size_t)(lead >= 0xe0) + (size_t)(lead >= 0xf0);
    if (lead < 0xc0 || lead >= 0xf8 || size > length)
        return 0;
    uint32_t value = lead & (0x7fU >> size);
    for (size_t at = 1; at < size; at++) {
        if ((text[at] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (text[at] & 0x3f);
    }
    if (value < smallest[size] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *character = value;
    return size;
}

bool character_is_hazard(uint32_t character)
{
    static const uint32_t ranges[][2] = {
        {0x00, 0x1f},     {0x7f, 0x9f},     {0xad, 0xad},       {0x61c, 0x61c},
        {0x180e, 0x180e}, {0x200b, 0x200f}, {0x2028, 0x202e},   {0x2060, 0x206f},
        {0xfeff, 0xfeff}, {0xfff9, 0xfffb}, {0xe0000, 0xe007f},
    };
    for (size_t i = 0; i < COUNT_OF(ranges) && character >= ranges[i][0]; i++) {
        if (character <= ranges[i][1])
            return true;
    }
    return false;
}

typedef signed char byte_vector __attribute__((vector_size(16)));

static bool vector_is_plain(const char *text, char special, char other)
{
    byte_vector bytes;
    uint64_t halves[2];
    memcpy(&bytes, text, sizeof bytes);
    byte_vector odd =
        (bytes < ' ') | (bytes > '~') | (bytes == '\\') | (bytes == special) | (bytes == other);
    memcpy(halves, &odd, sizeof halves);
    return (halves[0] | halves[1]) == 0;
}

size_t plain_prefix(const char *text, size_t length, char special, char other)
{
    const size_t step = sizeof(byte_vector);
    size_t at = 0;
    while (at + step <= length && vector_is_plain(text + at, special, other))
        at += step;
    if (at > 0 && at + step > length && vector_is_plain(text + length - step, special, other))
        return length;
    while (at < length && text[at] >= ' ' && text[at] <= '~' && text[at] != '\\' &&
           text[at] != special && text[at] != other)
        at++;
    return at;
}

#include "text.h"

size_t text_length(const char *text)
{
    size_t length = 0;

    while (text[length])
        length++;
    return length;
}

const char *text_after(const char *text, const char *prefix)
{
    while (*prefix)
        if (*text++ != *prefix++)
            return NULL;
    return text;
}

bool text_equal(const char *a, const char *b)
{
    const char *rest = text_after(a, b);

    return rest && !*rest;
}

bool text_contains(const char *text, size_t length, const char *part)
{
    size_t part_length = text_length(part);

    for (size_t at = 0; at + part_length <= length; at++)
        if (text_after(text + at, part))
            return true;
    return false;
}

char *text_append(char *to, const char *text)
{
    while (*text)
        *to++ = *text++;
    *to = '\0';
    return to;
}

char *text_append_number(char *to, uint64_t number)
{
    char *end = to + 1;

    for (uint64_t rest = number / 10; rest; rest /= 10)
        end++;
    *end = '\0';
    for (char *digit = end; digit > to; number /= 10)
        *--digit = (char)('0' + number % 10);
    return end;
}

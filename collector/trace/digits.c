#include "trace/digits.h"

#include "trace/clock.h"

enum {
    DIGITS_LIMIT = 20
};

void add_digits(struct buffer *buffer, uint64_t number, int at_least)
{
    char digits[DIGITS_LIMIT];
    char *first = digits + sizeof digits;
    for (; number > 0 || at_least > 0; number /= 10, at_least--)
        *--first = (char)('0' + number % 10);
    buffer_add(buffer, first, (size_t)(digits + sizeof digits - first));
}

void add_decimal(struct buffer *buffer, uint64_t number)
{
    add_digits(buffer, number, 1);
}

void add_seconds(struct buffer *buffer, int64_t ns, int decimals)
{
    uint64_t time = ns > 0 ? (uint64_t)ns : 0;
    add_decimal(buffer, time / SECOND);
    buffer_add_char(buffer, '.');
    add_digits(buffer, time % SECOND, 9);
    buffer->length -= (size_t)(9 - decimals);
}

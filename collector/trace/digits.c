#include "trace/digits.h"

#include "trace/clock.h"

enum {
    DIGITS_LIMIT = 20
};

void add_digits(struct buffer *buffer, uint64_t number, int at_least)
{
    int count = 1;
    for (uint64_t limit = 10; count < DIGITS_LIMIT && number >= limit; limit *= 10)
        count++;
    if (count < at_least)
        count = at_least;
    char *first = buffer_reserve(buffer, DIGITS_LIMIT);
    buffer->length += (size_t)count;
    for (; count >= 2; count -= 2, number /= 100) {
        unsigned pair = (unsigned)(number % 100);
        first[count - 2] = (char)('0' + pair / 10);
        first[count - 1] = (char)('0' + pair % 10);
    }
    if (count)
        first[0] = (char)('0' + number);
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

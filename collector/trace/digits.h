/* Numbers appended to a buffer, faster than printf does it. */
#ifndef FSTRACE_TRACE_DIGITS_H
#define FSTRACE_TRACE_DIGITS_H

#include "trace/memory.h"
#include <stdint.h>

void add_decimal(struct buffer *buffer, uint64_t number);

/* Padded with zeros to `at_least` digits, which is 20 or fewer. */
void add_digits(struct buffer *buffer, uint64_t number, int at_least);

/* "0.031200", with `decimals` from 1 to 9. A negative time counts as 0. */
void add_seconds(struct buffer *buffer, int64_t ns, int decimals);

#endif

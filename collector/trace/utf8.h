/* Decoding for those who must show arbitrary bytes as text. */
#ifndef FSTRACE_TRACE_UTF8_H
#define FSTRACE_TRACE_UTF8_H

#include "trace/event.h"

/* The size of the well-formed character that starts `text`, which is not empty, or else 0. */
size_t utf8_decode(const char *text, size_t length, uint32_t *character);

/* Whether a character is a control, is invisible or changes the direction of text. */
bool character_is_hazard(uint32_t character);

/* How many leading bytes are printable ASCII other than a backslash, `special` or `other`. */
size_t plain_prefix(const char *text, size_t length, char special, char other);

#endif

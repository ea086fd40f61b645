/* Stands for a directory without naming it, so that a trace need not hold a variable's value. */
#ifndef FSTRACE_TRACE_FINGERPRINT_H
#define FSTRACE_TRACE_FINGERPRINT_H

#include "trace/bytes.h"

struct fingerprint {
    size_t length; /* of the directory's path; 0 if there is none */
    uint64_t hash;
};

/* "LENGTH:HASH" in decimal and hexadecimal, for bytes_free. No bytes give none. */
struct bytes fingerprint_text(struct bytes directory);

struct fingerprint fingerprint_parse(struct bytes text);

/* Whether `path` is that directory or lies below it. */
bool fingerprint_covers(struct fingerprint fingerprint, struct bytes path);

#endif

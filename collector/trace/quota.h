/* Keeps the store within its size limit, without listing it on every run. */
#ifndef FSTRACE_TRACE_QUOTA_H
#define FSTRACE_TRACE_QUOTA_H

#include <stdint.h>

/* Files count in whole units, which also bounds their number. */
enum {
    QUOTA_UNIT = 1 << 16
};

/* $FSTRACE_LIMIT in bytes, by default 1 GiB. 0 after saying what is wrong with it. */
uint64_t quota_limit(void);

/* The size at which a stored trace goes on in a new part. */
static inline uint64_t quota_part_size(uint64_t limit)
{
    return limit / 8;
}

/* Counts one more unit as used, and removes old traces if that passes the limit. */
void quota_charge(int store, uint64_t limit);

#endif

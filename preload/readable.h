/*
 * A bad pointer must give the subject EFAULT, not a crash in the shim. Asking the kernel costs a
 * syscall, so the answer is kept for each page until the process unmaps or protects any memory.
 */
#ifndef FSTRACE_PRELOAD_READABLE_H
#define FSTRACE_PRELOAD_READABLE_H

#include "shim.h"

enum {
    READABLE_SLOTS = 64,
    READABLE_PAGE_BITS = 45, /* of a page number under five-level paging */
};

struct readable {
    _Atomic uint64_t era; /* in the bits above a page number; never 0 */
    _Atomic uint64_t pages[READABLE_SLOTS];
};

extern HIDDEN struct readable readable;

bool readable_probe(uintptr_t address);

INLINE bool is_readable(uintptr_t address)
{
    uint64_t page = address / PAGE_BYTES;
    /* Relaxed: only a program that unmaps memory while it passes it to a call could tell. */
    uint64_t era = atomic_load_explicit(&readable.era, memory_order_relaxed);
    uint64_t known =
        atomic_load_explicit(&readable.pages[page % READABLE_SLOTS], memory_order_relaxed);

    return likely(known - era == page && page >> READABLE_PAGE_BITS == 0) ||
           readable_probe(address);
}

void readable_forget(void);

enum {
    STRING_UNREADABLE = -1
};

/* The length of the string, at most `limit`. Aligned words never reach into the next page. */
INLINE long readable_length(uintptr_t start, size_t limit)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uintptr_t at = start & -sizeof(uint64_t);
    uint64_t before_start = (UINT64_C(1) << (start - at) * 8) - 1;

    while (at < start + limit) {
        if (!is_readable(at))
            return STRING_UNREADABLE;
        do {
            uint64_t word = *(const uint64_t *)at | before_start;
            uint64_t zeros = (word - ones) & ~word & ones << 7;

            if (zeros) {
                size_t length = at + __builtin_ctzll(zeros) / 8 - start;

                return (long)(length < limit ? length : limit);
            }
            before_start = 0;
            at += sizeof word;
        } while (at % PAGE_BYTES);
    }
    return at > start ? (long)limit : STRING_UNREADABLE;
}

/* An operand_reader. */
HIDDEN bool read_subject(void *unused, void *to, uint64_t from, size_t size);

#endif

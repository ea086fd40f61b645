#include "readable.h"
#include "hook.h"
#include "text.h"

#define ERA_STEP (UINT64_C(1) << READABLE_PAGE_BITS)

struct readable readable = {.era = ERA_STEP};

/* rt_sigprocmask copies its set in before it rejects an invalid `how`, and changes nothing. */
bool readable_probe(uintptr_t address)
{
    uint64_t page = address / PAGE_BYTES;
    uint64_t era = readable.era;
    long result = page ? own(rt_sigprocmask, -1, page * PAGE_BYTES, 0, sizeof(uint64_t)) : -EFAULT;

    if (result == -EINVAL)
        atomic_store_explicit(&readable.pages[page % READABLE_SLOTS], era + page,
                              memory_order_relaxed);
    else if (result != -EFAULT)
        report_gap_once(GAP_SECCOMP);
    return result == -EINVAL;
}

void readable_forget(void)
{
    if (atomic_fetch_add(&readable.era, ERA_STEP) != -ERA_STEP)
        return;
    for (size_t i = 0; i < READABLE_SLOTS; i++)
        readable.pages[i] = 0;
    readable.era += ERA_STEP;
}

bool read_subject(void *unused, void *to, uint64_t from, size_t size)
{
    (void)unused;
    if (from + size < from)
        return false;
    for (uint64_t at = from; at < from + size; at = (at | (PAGE_BYTES - 1)) + 1)
        if (!is_readable(at))
            return false;
    copy_bytes(to, (const void *)from, size);
    return true;
}

#include "sites/spans.h"
#include "trace/memory.h"
#include <stdlib.h>

static int compare_addresses(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void sort_by_address(void *items, size_t count, size_t size)
{
    if (count > 1)
        qsort(items, count, size, compare_addresses);
}

size_t count_below(const void *items, size_t count, size_t size, uint64_t address)
{
    size_t low = 0;
    while (count > 0) {
        size_t half = count / 2;
        bool below = *(const uint64_t *)((const char *)items + (low + half) * size) < address;
        low += below ? count - half : 0;
        count = half;
    }
    return low;
}

void spans_add(struct spans *spans, struct span span)
{
    if (span.start < span.end)
        ARRAY_PUSH(spans->items, spans->count) = span;
}

void spans_sort(struct spans *spans)
{
    sort_by_address(spans->items, spans->count, sizeof(struct span));
    size_t kept = 0;
    for (size_t i = 0; i < spans->count; i++) {
        struct span span = spans->items[i];
        if (kept == 0 || span.start >= spans->items[kept - 1].end)
            spans->items[kept++] = span;
        else if (span.end > spans->items[kept - 1].end)
            spans->items[kept - 1].end = span.end;
    }
    spans->count = kept;
}

const struct span *spans_before(const struct spans *spans, uint64_t address)
{
    size_t count = count_below(spans->items, spans->count, sizeof(struct span), address + 1);
    return count ? &spans->items[count - 1] : NULL;
}

const struct span *spans_at(const struct spans *spans, uint64_t address)
{
    const struct span *span = spans_before(spans, address);
    return span && address < span->end ? span : NULL;
}

bool spans_overlap(const struct spans *spans, struct span span)
{
    const struct span *last = spans_before(spans, span.end - 1);
    return last && span_overlaps(*last, span);
}

/*
 * The targets of indirect jumps. Any address that code near a site takes is read as a jump table,
 * of offsets and of pointers, for as long as its entries lead to code. A table that is none only
 * makes the planner more careful.
 */
#include "sites/x86_64/graph.h"
#include <stdlib.h>

enum {
    /* How far from a site its function may name a table, if the function's bounds are unknown. */
    UNBOUNDED_RADIUS = 16 << 10,
    TABLE_LIMIT = 1 << 16,
};

static void take(struct graph *graph, uint64_t target)
{
    if (spans_at(&graph->watched, target))
        spans_add(&graph->taken, (struct span){target, target + 1});
}

static void read_table(struct graph *graph, uint64_t base, uint64_t size)
{
    const struct image *image = graph->image;
    struct slice table = slice_part(regions_from(&image->loaded, base), 0, size);
    int32_t offset;
    for (size_t i = 0; SLICE_ITEM(table, i, &offset) && regions_at(&image->code, base + offset);
         i++)
        take(graph, base + offset);
    uint64_t pointer;
    for (size_t i = 0; SLICE_ITEM(table, i, &pointer) && regions_at(&image->code, pointer); i++)
        take(graph, pointer);
}

static void add_nearby(const struct graph *graph, struct spans *nearby, uint64_t address)
{
    const struct span *function = spans_at(&graph->marks->functions, address);
    struct span span = function ? *function : span_around(address, UNBOUNDED_RADIUS);
    spans_add(nearby, span_clip(span, regions_at(&graph->image->code, address)->span));
}

/* Compilers move cold code away from its function, whose tables may still point into it. */
static bool joins_parts_of_function(const struct graph *graph, struct reference branch)
{
    const struct span *function = spans_at(&graph->marks->functions, branch.target);
    if (!function || span_holds(*function, branch.source))
        return false;
    return branch.target != function->start ||
           decode(graph->decoder, branch.source).flow == FLOW_BRANCH;
}

static struct references find_addresses(const struct graph *graph, const struct spans *sites)
{
    struct spans nearby = {0};
    for (size_t i = 0; i < sites->count; i++)
        add_nearby(graph, &nearby, sites->items[i].start);
    for (size_t i = 0; i < graph->branches.count; i++)
        if (joins_parts_of_function(graph, graph->branches.items[i]))
            add_nearby(graph, &nearby, graph->branches.items[i].source);
    spans_sort(&nearby);
    struct references addresses = {0};
    for (size_t i = 0; i < nearby.count; i++) {
        struct span span = nearby.items[i];
        struct region part = {span, regions_from(&graph->image->code, span.start).bytes};
        scan_addresses(&part, &addresses);
    }
    free(nearby.items);
    sort_by_address(addresses.items, addresses.count, sizeof *addresses.items);
    return addresses;
}

void graph_read_jump_tables(struct graph *graph, const struct spans *sites)
{
    struct references addresses = find_addresses(graph, sites);
    uint64_t next = UINT64_MAX;
    /* A table ends where the next thing that the code names starts. */
    for (size_t i = addresses.count; i-- > 0; next = addresses.items[i].target) {
        uint64_t base = addresses.items[i].target;
        take(graph, base);
        if (!spans_at(&graph->marks->entries, base))
            read_table(graph, base, next - base < TABLE_LIMIT ? next - base : TABLE_LIMIT);
    }
    free(addresses.items);
}

#include "sites/x86_64/graph.h"
#include <stdlib.h>

enum {
    WATCHED_RADIUS = 192,
    WATCHED_FUNCTION_RADIUS = 2048,
};

void graph_build(struct graph *graph, const struct spans *sites)
{
    for (size_t i = 0; i < sites->count; i++) {
        uint64_t site = sites->items[i].start;
        const struct span *function = spans_at(&graph->marks->functions, site);
        spans_add(&graph->watched, span_around(site, WATCHED_RADIUS));
        if (function)
            spans_add(&graph->watched,
                      span_clip(span_around(site, WATCHED_FUNCTION_RADIUS), *function));
    }
    spans_sort(&graph->watched);
    scan_branches(&graph->image->code, &graph->watched, &graph->branches);
    sort_by_address(graph->branches.items, graph->branches.count, sizeof(struct reference));
    graph_read_jump_tables(graph, sites);
    spans_sort(&graph->taken);
}

void graph_free(struct graph *graph)
{
    free(graph->watched.items);
    free(graph->branches.items);
    free(graph->taken.items);
}

/* Adds the instruction that holds `source`, if it is indeed a branch into `span`. */
static void add_branch(const struct graph *graph, uint64_t source, struct span span,
                       struct ways *ways)
{
    struct instruction branch = decode_holder(graph->decoder, source);
    if (!(branch.traits & TRAIT_TARGET) || !span_holds(span, branch.target))
        return;
    if (ways->count < WAYS_LIMIT)
        ways->from[ways->count++] = branch;
    else
        ways->open = true;
}

static bool is_short_branch(uint8_t opcode)
{
    return (opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe0 || opcode == 0xeb;
}

static void add_short_branches(const struct graph *graph, struct span span, struct ways *ways)
{
    const struct region *code = regions_at(&graph->image->code, span.start);
    if (!code)
        return;
    struct span reach = span_around(span.start, SHORT_REACH + 2 + (span.end - span.start));
    reach = span_clip(reach, code->span);
    const uint8_t *bytes = code->bytes + (reach.start - code->span.start);
    for (uint64_t at = reach.start; at + 1 < reach.end; at++, bytes++)
        if (at + 2 + (int8_t)bytes[1] - span.start < span.end - span.start &&
            is_short_branch(bytes[0]))
            add_branch(graph, at, span, ways);
}

static void add_near_branches(const struct graph *graph, struct span span, struct ways *ways)
{
    const struct references *all = &graph->branches;
    for (size_t i = count_below(all->items, all->count, sizeof *all->items, span.start);
         i < all->count && all->items[i].target < span.end && ways->count < WAYS_LIMIT; i++)
        add_branch(graph, all->items[i].source, span, ways);
    ways->open |= ways->count == WAYS_LIMIT;
}

static void add_entries(const struct graph *graph, struct span span, struct ways *ways)
{
    ways->open = !spans_at(&graph->watched, span.start) ||
                 !spans_at(&graph->watched, span.end - 1) ||
                 spans_overlap(&graph->marks->entries, span) ||
                 spans_overlap(&graph->marks->labels, span) || spans_overlap(&graph->taken, span);
    add_short_branches(graph, span, ways);
    add_near_branches(graph, span, ways);
}

bool graph_is_entered(const struct graph *graph, struct span span)
{
    if (span.start == span.end)
        return false;
    struct ways ways;
    ways.count = 0;
    add_entries(graph, span, &ways);
    return ways.open || ways.count > 0;
}

void graph_ways_to(const struct graph *graph, uint64_t address, struct ways *ways)
{
    ways->count = 0;
    struct instruction previous = {.length = 0};
    if (address > 0)
        previous = decode_holder(graph->decoder, address - 1);
    bool in_step = instruction_end(previous) == address;
    if (in_step && previous.length > 0 && falls_through(previous))
        ways->from[ways->count++] = previous;
    add_entries(graph, (struct span){address, address + 1}, ways);
    /* A branch may go into the middle of an instruction, as over a lock prefix. */
    if (!in_step || decode(graph->decoder, address).traits & TRAIT_LANDING ||
        (previous.length > 0 &&
         graph_is_entered(graph, (struct span){previous.address + 1, address})))
        ways->open = true;
}

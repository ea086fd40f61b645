#include "sites/x86_64/evidence.h"

enum {
    FIRST_RADIUS = 128,
    GLANCE_RADIUS = 256,
    /* Random bytes give an odd instruction in every four or so, and few moves. */
    PROGRAM_LIKE_INSTRUCTIONS = 40,
    PROGRAM_LIKE_MOVES = 8,
    /* More than the C runtime's start-up code has, which no unwind table covers either. */
    CONVINCING_CALLS = 4,
    WALK_LIMIT = 256,
    STUB_LENGTH = 8,
    STUB_MOVES = 4,
};

/* The instructions on both sides of an address, up to the first odd ones. */
struct stretch {
    unsigned instructions;
    unsigned moves;
    unsigned calls; /* direct ones into code; where most functions are known, only outside them */
    bool cut_before;
    bool cut_after;
};

static bool is_in_function(const struct graph *graph, uint64_t address)
{
    return spans_at(&graph->marks->functions, address);
}

static bool is_data(const struct graph *graph, struct instruction instruction)
{
    return instruction.traits & TRAIT_ODD || spans_at(&graph->marks->objects, instruction.address);
}

static bool calls_code(const struct graph *graph, struct instruction call)
{
    return call.flow == FLOW_CALL && call.traits & TRAIT_TARGET &&
           regions_at(&graph->image->code, call.target);
}

static struct stretch measure(const struct graph *graph, uint64_t address, struct span span)
{
    span = span_clip(span, regions_at(&graph->image->code, address)->span);
    struct stretch stretch = {0};
    for (struct instruction at = decode_holder(graph->decoder, span.start);
         at.address < span.end && !stretch.cut_after;
         at = decode(graph->decoder, instruction_end(at))) {
        if (!is_data(graph, at)) {
            stretch.instructions++;
            stretch.moves += !!(at.traits & TRAIT_MOVE);
            if (calls_code(graph, at) &&
                (graph->marks->sparse || !is_in_function(graph, at.address)))
                stretch.calls++;
        } else if (at.address < address) {
            stretch = (struct stretch){.cut_before = true};
        } else {
            stretch.cut_after = true;
        }
    }
    return stretch;
}

static bool is_program_like(struct stretch stretch)
{
    return stretch.instructions >= PROGRAM_LIKE_INSTRUCTIONS && stretch.moves >= PROGRAM_LIKE_MOVES;
}

/* Code that was compiled without unwind tables. Calls also show that it runs where it lies. */
static bool is_convincing(struct stretch stretch)
{
    return is_program_like(stretch) && stretch.calls >= CONVINCING_CALLS;
}

static struct stretch survey(const struct graph *graph, uint64_t address)
{
    for (uint64_t radius = FIRST_RADIUS;; radius *= 2) {
        struct stretch stretch = measure(graph, address, span_around(address, radius));
        if (is_convincing(stretch) || (stretch.cut_before && stretch.cut_after) ||
            radius == EVIDENCE_RADIUS)
            return stretch;
    }
}

/* What follows a function's last call is not reached by it: that call does not return. */
static bool leads_to(const struct graph *graph, struct instruction from, uint64_t address)
{
    return !(from.traits & TRAIT_ODD) &&
           !(from.flow == FLOW_CALL && instruction_end(from) == address &&
             is_in_function(graph, from.address) && !is_in_function(graph, address));
}

static bool is_known_code(const struct graph *graph, struct instruction from, uint64_t address,
                          uint64_t site)
{
    const struct span *function = spans_at(&graph->marks->functions, from.address);
    if (function)
        return !span_holds(*function, site);
    bool is_far = !span_holds(span_around(address, SHORT_REACH + 2), from.address);
    return is_far &&
           is_program_like(measure(graph, from.address, span_around(from.address, GLANCE_RADIUS)));
}

/* Whether direct control flow leads to the site from what is known to be code. */
static bool is_reached(const struct graph *graph, uint64_t site)
{
    uint64_t seen[WALK_LIMIT] = {site};
    size_t count = 1;
    for (size_t i = 0; i < count; i++) {
        if (spans_at(&graph->marks->entries, seen[i]))
            return true;
        struct ways ways;
        graph_ways_to(graph, seen[i], &ways);
        for (const struct instruction *from = ways.from; from < ways.from + ways.count; from++) {
            if (!leads_to(graph, *from, seen[i]))
                continue;
            if (is_known_code(graph, *from, seen[i], site))
                return true;
            size_t index = 0;
            while (index < count && seen[index] != from->address)
                index++;
            if (index == count && count < WALK_LIMIT)
                seen[count++] = from->address;
        }
    }
    return false;
}

/* A function too small to be like a program: moves that fill rax and the arguments, and a site. */
static bool is_stub_like(const struct graph *graph, uint64_t site)
{
    struct instruction at = decode(graph->decoder, site);
    bool returns = decode(graph->decoder, instruction_end(at)).traits & TRAIT_RETURN;
    bool fills_rax = false;
    unsigned moves = 0;
    for (unsigned length = 1; length <= STUB_LENGTH && at.address > 0; length++) {
        at = decode_holder(graph->decoder, at.address - 1);
        if (is_data(graph, at) || at.flow != FLOW_NEXT)
            break;
        if (!(at.traits & TRAIT_MOVE))
            continue;
        moves++;
        fills_rax |=
            decode_effect(graph->decoder, at.address, REGISTER_RAX).sources != 1 << REGISTER_RAX;
        if (fills_rax && (moves >= STUB_MOVES || (returns && moves == length)))
            return true;
    }
    return false;
}

/* Assembly may keep a table between the instructions of a function. */
static bool is_table_in_function(const struct graph *graph, uint64_t site)
{
    struct span function = *spans_at(&graph->marks->functions, site);
    struct stretch stretch =
        measure(graph, site, span_clip(span_around(site, GLANCE_RADIUS), function));
    return (stretch.cut_before || stretch.cut_after) && !is_program_like(stretch) &&
           !is_stub_like(graph, site) && !is_reached(graph, site);
}

enum verdict judge_site(const struct graph *graph, uint64_t site, struct numbers numbers)
{
    if (spans_at(&graph->marks->objects, site))
        return is_reached(graph, site) ? VERDICT_CODE : VERDICT_DATA;
    if (is_in_function(graph, site))
        return !numbers.in_table && is_table_in_function(graph, site) ? VERDICT_DATA : VERDICT_CODE;
    struct stretch stretch = survey(graph, site);
    if (is_convincing(stretch) || is_reached(graph, site))
        return VERDICT_CODE;
    bool like_code = numbers.in_table || is_program_like(stretch) || is_stub_like(graph, site);
    return like_code ? VERDICT_DOUBT : VERDICT_DATA;
}

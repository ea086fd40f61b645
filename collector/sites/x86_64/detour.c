#include "sites/x86_64/detour.h"

enum {
    RUN_LIMIT = 48,

    /* No part of a detour is farther from its site than half of this. */
    NEIGHBOURHOOD = 2 * (SHORT_REACH + 2 * INSTRUCTION_LIMIT),
};

struct choice {
    const struct graph *graph;
    struct detour *detour;
    const struct detour *neighbours; /* it is one of them */
    const struct detour *neighbours_end;
};

/* Whether the span may be written, or skipped, without harm to the loader or another detour. */
static bool is_free(const struct choice *choice, struct span span)
{
    for (const struct detour *other = choice->neighbours; other < choice->neighbours_end; other++)
        if (span_overlaps(other->run, span) || span_overlaps(other->overwritten, span) ||
            span_overlaps(other->stone, span) || span_overlaps(other->evicted, span) ||
            (other != choice->detour && span_overlaps(other->site, span)))
            return false;
    const struct region *code = regions_at(&choice->graph->image->code, choice->detour->site.start);
    const struct landmarks *marks = choice->graph->marks;
    return span.start >= code->span.start && span.end <= code->span.end &&
           !spans_overlap(&marks->relocated, span) && !spans_overlap(&marks->objects, span);
}

/* Code may be entered in the middle of the site, and then decodes as other instructions. */
static bool is_free_beside_site(const struct choice *choice, struct span span)
{
    return !span_overlaps(choice->detour->site, span) && is_free(choice, span);
}

static bool can_move(const struct choice *choice, struct instruction instruction)
{
    return instruction.traits & TRAIT_MOVABLE && !(instruction.traits & TRAIT_LANDING) &&
           is_free_beside_site(choice,
                               (struct span){instruction.address, instruction_end(instruction)});
}

/* Where bounds are unknown, what follows a nop may start a function; what follows that, a loop. */
static bool may_end_padding(const struct choice *choice, struct instruction instruction)
{
    return instruction.traits & TRAIT_PADDING &&
           instruction_end(instruction) % FUNCTION_ALIGNMENT == 0 &&
           !spans_at(&choice->graph->marks->functions, instruction.address);
}

/* Moves `*start` back by one instruction, if all that reaches `*start` comes through that one. */
static bool extend_back(const struct choice *choice, uint64_t *start)
{
    if (*start == 0 || choice->detour->site.start - *start > RUN_LIMIT)
        return false;
    struct instruction previous = decode_holder(choice->graph->decoder, *start - 1);
    if (instruction_end(previous) != *start || !falls_through(previous) ||
        !can_move(choice, previous) || may_end_padding(choice, previous) ||
        graph_is_entered(choice->graph, (struct span){previous.address + 1, *start + 1}))
        return false;
    *start = previous.address;
    return true;
}

static bool settle(const struct choice *choice, struct span run, uint64_t overwritten_end)
{
    choice->detour->run = run;
    choice->detour->overwritten = (struct span){run.start, overwritten_end};
    return true;
}

static bool take_whole_bridge(const struct choice *choice)
{
    struct span run = choice->detour->site;
    struct bridge bridge = bridge_at(choice->graph, run.start);
    if (!bridge.start)
        return false;
    while (run.start > bridge.start)
        if (!extend_back(choice, &run.start))
            return false;
    choice->detour->bridge = bridge;
    return settle(choice, run, run.start + JUMP_LENGTH);
}

/* The safest patch: were the run entered unseen, a record would be lost, but nothing would break.
 */
static bool replace_one_instruction(const struct choice *choice)
{
    struct span run = choice->detour->site;
    for (uint64_t next = run.start; extend_back(choice, &run.start); next = run.start)
        if (next - run.start >= JUMP_LENGTH)
            return settle(choice, run, run.start + JUMP_LENGTH);
    return false;
}

static bool overwrite_before_site(const struct choice *choice)
{
    struct span run = choice->detour->site;
    while (choice->detour->site.start - run.start < JUMP_LENGTH)
        if (!extend_back(choice, &run.start))
            return false;
    return settle(choice, run, run.start + JUMP_LENGTH);
}

/* The padding from `start`, to which nothing falls through: int3, or nops up to an aligned address.
 */
static struct span dead_padding(const struct choice *choice, uint64_t start)
{
    uint64_t end = start;
    bool nops = false;
    while (end - start < FUNCTION_ALIGNMENT) {
        struct instruction next = decode(choice->graph->decoder, end);
        if (!(next.traits & TRAIT_PADDING) ||
            (falls_through(next) && end % FUNCTION_ALIGNMENT == 0) ||
            graph_is_entered(choice->graph, (struct span){end, instruction_end(next)}))
            break;
        nops |= falls_through(next);
        end = instruction_end(next);
    }
    /* Nops that align nothing may be there to be run. */
    return (struct span){start, nops && end % (FUNCTION_ALIGNMENT / 2) != 0 ? start : end};
}

/* Data may look like anything, so an instruction counts only in a function or beside the site. */
static bool is_code(const struct choice *choice, struct instruction instruction)
{
    const struct spans *functions = &choice->graph->marks->functions;
    if (spans_at(functions, instruction.address))
        return true;
    uint64_t site = choice->detour->site.start;
    struct span between = site < instruction.address
                              ? (struct span){site, instruction_end(instruction)}
                              : (struct span){instruction.address, site};
    for (uint64_t at = between.start; at < between.end;) {
        struct instruction step = decode(choice->graph->decoder, at);
        if (step.traits & TRAIT_ODD)
            return false;
        at = instruction_end(step);
    }
    return !spans_overlap(functions, between);
}

/* Gives the instructions within a short jump's reach to `lay_stone` until it succeeds. */
static bool step_on(const struct choice *choice,
                    bool (*lay_stone)(const struct choice *, struct instruction, struct span reach))
{
    struct decoder *decoder = choice->graph->decoder;
    struct span site = choice->detour->site;
    struct span reach = span_around(site.end, SHORT_REACH);
    for (struct instruction at = decode_holder(decoder, reach.start); at.address < reach.end;
         at = decode(decoder, instruction_end(at)))
        if (lay_stone(choice, at, reach))
            return settle(choice, site, site.end);
    return false;
}

static bool lay_stone_after(const struct choice *choice, struct instruction end, struct span reach)
{
    if (falls_through(end) || end.traits & (TRAIT_ODD | TRAIT_PADDING) || !is_code(choice, end))
        return false;
    struct span padding = dead_padding(choice, instruction_end(end));
    for (struct span stone = {padding.start, padding.start + JUMP_LENGTH};
         stone.end <= padding.end && stone.start < reach.end; stone.start++, stone.end++)
        if (is_free_beside_site(choice, stone)) {
            choice->detour->stone = stone;
            return true;
        }
    return false;
}

/* Instructions that are as long as two jumps: one to their copy, and the stone. */
static bool lay_stone_over(const struct choice *choice, struct instruction first, struct span reach)
{
    struct span stone = {first.address + JUMP_LENGTH, first.address + 2 * JUMP_LENGTH};
    struct span evicted = {first.address, first.address};
    while (evicted.end < stone.end) {
        struct instruction next = decode(choice->graph->decoder, evicted.end);
        if (!falls_through(next) || next.traits & TRAIT_PADDING || !can_move(choice, next) ||
            !is_code(choice, next))
            return false;
        evicted.end = instruction_end(next);
    }
    if (!span_holds(reach, stone.start) ||
        graph_is_entered(choice->graph, (struct span){evicted.start + 1, evicted.end}))
        return false;
    choice->detour->stone = stone;
    choice->detour->evicted = evicted;
    return true;
}

static bool step_on_padding(const struct choice *choice)
{
    return step_on(choice, lay_stone_after);
}

/* The last resort, for code that is packed without padding. */
static bool step_on_evicted(const struct choice *choice)
{
    return step_on(choice, lay_stone_over);
}

/* Takes instructions on both sides, and padding after one that ends the flow. */
static bool overwrite_around_site(const struct choice *choice)
{
    struct span run = choice->detour->site;
    while (run.end - run.start < JUMP_LENGTH && extend_back(choice, &run.start))
        continue;
    struct span jump = {run.start, run.start + JUMP_LENGTH};
    while (run.end < jump.end) {
        struct instruction next = decode(choice->graph->decoder, run.end);
        struct span span = {run.end, instruction_end(next)};
        if (!can_move(choice, next) || graph_is_entered(choice->graph, span) ||
            (span.end < jump.end && may_end_padding(choice, next)))
            return false;
        run.end = span.end;
        if (run.end < jump.end && !falls_through(next))
            return dead_padding(choice, run.end).end >= jump.end && is_free(choice, jump) &&
                   settle(choice, run, jump.end);
    }
    return settle(choice, run, jump.end);
}

/* A call outside the table is best made by the original instruction, which unwinders know. */
static bool keep_unknown_site_intact(const struct choice *choice)
{
    return choice->detour->unknown && overwrite_before_site(choice);
}

void detours_choose(const struct graph *graph, struct detour *detours, size_t count)
{
    static bool (*const methods[])(const struct choice *) = {
        take_whole_bridge,     replace_one_instruction, keep_unknown_site_intact, step_on_padding,
        overwrite_before_site, overwrite_around_site,   step_on_evicted,
    };
    for (size_t method = 0; method < COUNT_OF(methods); method++) {
        for (size_t i = 0; i < count && !decoder_is_exhausted(graph->decoder); i++) {
            if (detours[i].overwritten.end != 0)
                continue;
            struct span near = span_around(detours[i].site.start, NEIGHBOURHOOD);
            methods[method](
                &(struct choice){graph, &detours[i],
                                 detours + count_below(detours, count, sizeof *detours, near.start),
                                 detours + count_below(detours, count, sizeof *detours, near.end)});
        }
    }
}

#include "sites/x86_64/number.h"
#include "calls.h"

enum {
    QUESTION_LIMIT = 512,
    PADDING_LIMIT = 16,
    /* r8 to r11, in which no compiled function leaves a result for its caller */
    NO_RESULT = 0x0f00,
};

/* What may the register hold when control reaches the address? */
struct question {
    uint64_t address;
    unsigned register_number;
};

struct search {
    const struct graph *graph;
    bool is_32_bit;
    bool has_constant;
    struct numbers numbers;
    struct question questions[QUESTION_LIMIT];
    size_t count;
};

static bool is_in_table(uint32_t number, bool is_32_bit)
{
    if (number >= CALL_SYSCALL_LIMIT)
        return false;
    if (!is_32_bit)
        return call_needs_hook(number);
    for (size_t row = ROW_NONE + 1; row < ROW_LIMIT; row++)
        if (call_table[row].i386 == (int)number)
            return true;
    return false;
}

static void ask(struct search *search, uint64_t address, unsigned register_number)
{
    for (size_t i = 0; i < search->count; i++)
        if (search->questions[i].address == address &&
            search->questions[i].register_number == register_number)
            return;
    if (search->count < QUESTION_LIMIT)
        search->questions[search->count++] = (struct question){address, register_number};
    else
        search->numbers.unknown = true;
}

/* Elsewhere, what follows padding may be a function that is called through a pointer. */
static bool is_padding_in_function(const struct graph *graph, uint64_t address)
{
    return decode(graph->decoder, address).traits & TRAIT_PADDING &&
           spans_at(&graph->marks->functions, address);
}

static struct effect effect_on_the_way(const struct graph *graph, struct instruction from,
                                       struct question question)
{
    if (from.flow == FLOW_CALL && instruction_end(from) != question.address)
        return (struct effect){.kind = EFFECT_UNKNOWN};
    /* The compiler that relies on such a register knows that the callee keeps it, or never returns.
     */
    uint16_t bit = 1 << question.register_number;
    if (from.flow == FLOW_CALL && bit & NO_RESULT &&
        is_padding_in_function(graph, question.address))
        return (struct effect){EFFECT_COPY, .sources = bit};
    return decode_effect(graph->decoder, from.address, question.register_number);
}

static void follow(struct search *search, struct instruction from, struct question question)
{
    struct effect effect = effect_on_the_way(search->graph, from, question);
    search->numbers.unknown |= effect.kind == EFFECT_UNKNOWN;
    if (effect.kind == EFFECT_CONSTANT) {
        search->has_constant = true;
        search->numbers.in_table |= is_in_table(effect.constant, search->is_32_bit);
    }
    for (unsigned source = 0; source < REGISTER_COUNT; source++)
        if (effect.sources >> source & 1)
            ask(search, from.address, source);
}

static bool is_dead_padding(const struct graph *graph, uint64_t address)
{
    for (int step = 0; step < PADDING_LIMIT && is_padding_in_function(graph, address); step++) {
        struct ways ways;
        graph_ways_to(graph, address, &ways);
        if (ways.open || ways.count != 1)
            return !ways.open && ways.count == 0;
        address = ways.from[0].address;
    }
    return false;
}

/* An instruction to which no way is known is reached by one that is not, such as an exception. */
static void answer(struct search *search, struct question question)
{
    struct ways ways;
    graph_ways_to(search->graph, question.address, &ways);
    bool reached = false;
    for (size_t i = 0; i < ways.count; i++) {
        if (is_dead_padding(search->graph, ways.from[i].address))
            continue;
        reached = true;
        follow(search, ways.from[i], question);
    }
    search->numbers.unknown |= ways.open || !reached;
}

struct numbers numbers_at(const struct graph *graph, struct instruction site)
{
    struct search search;
    search.graph = graph;
    search.is_32_bit = site.flow == FLOW_SYSCALL_32;
    search.numbers = (struct numbers){false, false};
    search.has_constant = false;
    search.count = 0;
    ask(&search, site.address, REGISTER_RAX);
    for (size_t i = 0; i < search.count && !(search.numbers.unknown && search.numbers.in_table);
         i++)
        answer(&search, search.questions[i]);
    search.numbers.unknown |= !search.has_constant;
    return search.numbers;
}

#include "sites/x86_64/scan.h"
#include "trace/memory.h"
#include <emmintrin.h>

enum {
    BLOCK = 64,
    LOOKAHEAD = 8, /* how far past its first byte a match is read */
    FILTER_SIZE = 1 << 18,
    FILTER_SHIFT = 8,
};

/* Takes 16 bytes and the 16 that follow each by one, and marks the pairs that match. */
typedef __m128i matcher(__m128i first, __m128i second);
typedef bool visitor(void *context, const uint8_t *bytes, uint64_t address);

#define INLINED static inline __attribute__((always_inline))

INLINED __m128i equals(__m128i bytes, uint8_t mask, uint8_t value)
{
    return _mm_cmpeq_epi8(bytes & _mm_set1_epi8(mask), _mm_set1_epi8(value));
}

INLINED uint64_t match_block(const uint8_t *bytes, matcher *match)
{
    uint64_t matches = 0;
#pragma GCC unroll 4
    for (int at = 0; at < BLOCK; at += 16) {
        __m128i marks = match(_mm_loadu_si128((const __m128i *)(bytes + at)),
                              _mm_loadu_si128((const __m128i *)(bytes + at + 1)));
        matches |= (uint64_t)_mm_movemask_epi8(marks) << at;
    }
    return matches;
}

/* Visits each match until the visitor returns false. */
INLINED bool scan(const struct region *code, matcher *match, visitor *visit, void *context)
{
    uint64_t size = code->span.end - code->span.start;
    for (uint64_t at = 0; at < size; at += BLOCK) {
        const uint8_t *block = code->bytes + at;
        uint8_t tail[BLOCK + LOOKAHEAD];
        if (size - at < sizeof tail)
            block = memcpy(memset(tail, 0, sizeof tail), block, size - at);
        for (uint64_t matches = match_block(block, match); matches; matches &= matches - 1) {
            int offset = __builtin_ctzll(matches);
            if (!visit(context, block + offset, code->span.start + at + offset))
                return false;
        }
    }
    return true;
}

INLINED int64_t read_int32(const uint8_t *bytes)
{
    int32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

struct syscall_scan {
    struct spans *found;
    size_t limit;
};

INLINED __m128i match_syscall(__m128i first, __m128i second)
{
    return (equals(first, 0xff, 0x0f) & (equals(second, 0xff, 0x05) | equals(second, 0xff, 0x34))) |
           (equals(first, 0xff, 0xcd) & equals(second, 0xff, 0x80));
}

INLINED bool visit_syscall(void *context, const uint8_t *bytes, uint64_t address)
{
    (void)bytes;
    struct syscall_scan *state = context;
    spans_add(state->found, (struct span){address, address + 2});
    return state->found->count <= state->limit;
}

bool scan_syscalls(const struct region *code, struct spans *found, size_t limit)
{
    return scan(code, match_syscall, visit_syscall, &(struct syscall_scan){found, limit});
}

struct branch_scan {
    const struct spans *targets;
    struct references *found;
    uint64_t filter[FILTER_SIZE / 64]; /* spares nearly all branches the search in `targets` */
};

INLINED size_t filter_bit(uint64_t address)
{
    return (address >> FILTER_SHIFT) % FILTER_SIZE;
}

INLINED __m128i match_branch(__m128i first, __m128i second)
{
    return equals(first, 0xfe, 0xe8) | (equals(first, 0xff, 0x0f) & equals(second, 0xf0, 0x80));
}

INLINED bool visit_branch(void *context, const uint8_t *bytes, uint64_t address)
{
    struct branch_scan *state = context;
    int opcode_length = 1 + (bytes[0] == 0x0f);
    uint64_t target = address + opcode_length + 4 + read_int32(bytes + opcode_length);
    size_t bit = filter_bit(target);
    if (state->filter[bit / 64] >> bit % 64 & 1 && spans_at(state->targets, target))
        ARRAY_PUSH(state->found->items, state->found->count) = (struct reference){target, address};
    return true;
}

void scan_branches(const struct regions *code, const struct spans *targets,
                   struct references *found)
{
    struct branch_scan state = {.targets = targets, .found = found};
    for (size_t i = 0; i < targets->count; i++) {
        struct span span = targets->items[i];
        for (uint64_t at = span.start >> FILTER_SHIFT << FILTER_SHIFT; at < span.end;
             at += 1 << FILTER_SHIFT)
            state.filter[filter_bit(at) / 64] |= UINT64_C(1) << filter_bit(at) % 64;
    }
    for (size_t i = 0; i < code->count; i++)
        scan(&code->items[i], match_branch, visit_branch, &state);
}

/* lea with rip as its base; jmp, or mov to a register, with an index byte and no displacement. */
INLINED __m128i match_address(__m128i first, __m128i second)
{
    return (equals(first, 0xff, 0x8d) & equals(second, 0xc7, 0x05)) |
           (equals(first, 0xff, 0xff) & equals(second, 0xff, 0x24)) |
           (equals(first, 0xff, 0x8b) & equals(second, 0xc7, 0x04));
}

INLINED bool visit_address(void *context, const uint8_t *bytes, uint64_t address)
{
    struct references *found = context;
    bool indexes_words_without_base = (bytes[2] & 0xc7) == 0xc5;
    if (bytes[0] == 0x8d)
        ARRAY_PUSH(found->items, found->count) =
            (struct reference){address + 6 + read_int32(bytes + 2), address};
    else if (indexes_words_without_base)
        ARRAY_PUSH(found->items, found->count) = (struct reference){read_int32(bytes + 3), address};
    return true;
}

void scan_addresses(const struct region *code, struct references *found)
{
    scan(code, match_address, visit_address, found);
}

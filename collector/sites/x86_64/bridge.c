#include "sites/x86_64/bridge.h"
#include "trace/memory.h"

enum {
    TEST_LIMIT = 4,
    RETEST_LENGTH = 3,
};

/* Both libraries have these instructions, in assembly source. */
static const uint8_t body[] = {
    0x49, 0x89, 0xfb,             /* mov %rdi, %r11: the flag's address */
    0x48, 0x89, 0xf0,             /* mov %rsi, %rax */
    0x48, 0x89, 0xd7,             /* mov %rdx, %rdi */
    0x48, 0x89, 0xce,             /* mov %rcx, %rsi */
    0x4c, 0x89, 0xc2,             /* mov %r8, %rdx */
    0x4d, 0x89, 0xca,             /* mov %r9, %r10 */
    0x4c, 0x8b, 0x44, 0x24, 0x08, /* mov 8(%rsp), %r8 */
    0x4c, 0x8b, 0x4c, 0x24, 0x10, /* mov 16(%rsp), %r9 */
    0x4c, 0x89, 0x5c, 0x24, 0x08, /* mov %r11, 8(%rsp) */
    0x0f, 0x05,                   /* syscall */
    0xc3,                         /* ret */
};

/* How a library tests the flag at (%rdi), and the same for a flag at (%rcx). */
static const struct flag_test {
    size_t length;
    uint8_t original[TEST_LIMIT];
    uint8_t again[RETEST_LENGTH];
} flag_tests[] = {
    {3, {0xf6, 0x07, 0x08}, {0xf6, 0x01, 0x08}},       /* glibc: bit 3 is set */
    {4, {0x8b, 0x07, 0x85, 0xc0}, {0x83, 0x39, 0x00}}, /* musl: it is not 0 */
};

static bool code_is(const struct graph *graph, uint64_t address, const uint8_t *bytes, size_t size)
{
    struct slice code = regions_from(&graph->image->code, address);
    return code.size >= size && memcmp(code.bytes, bytes, size) == 0;
}

static bool is_jne(const struct graph *graph, struct instruction branch)
{
    return branch.flow == FLOW_BRANCH &&
           (code_is(graph, branch.address, (const uint8_t[]){0x75}, 1) ||
            code_is(graph, branch.address, (const uint8_t[]){0x0f, 0x85}, 2));
}

static struct bridge with_recheck(uint64_t start, const struct flag_test *test, int32_t distance)
{
    const uint8_t *again = test->again;
    struct bridge bridge = {.start = start,
                            .recheck = {
                                0x66, 0x90,                   /* nop */
                                0x48, 0x8b, 0x49, 0x08,       /* mov 8(%rcx), %rcx */
                                again[0], again[1], again[2], /* the test */
                                0x0f, 0x85,                   /* jne */
                            }};
    memcpy(bridge.recheck + sizeof bridge.recheck - sizeof distance, &distance, sizeof distance);
    return bridge;
}

struct bridge bridge_at(const struct graph *graph, uint64_t site)
{
    uint64_t start = site + SYSCALL_LENGTH + 1 - sizeof body;
    if (!code_is(graph, start, body, sizeof body) || start == 0)
        return (struct bridge){0};
    struct instruction branch = decode_holder(graph->decoder, start - 1);
    if (instruction_end(branch) != start || !is_jne(graph, branch))
        return (struct bridge){0};
    for (const struct flag_test *test = flag_tests; test < flag_tests + COUNT_OF(flag_tests);
         test++)
        if (code_is(graph, branch.address - test->length, test->original, test->length))
            return with_recheck(start, test, (int32_t)(branch.target - site));
    return (struct bridge){0};
}

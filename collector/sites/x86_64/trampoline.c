/* Writes the trampolines that plan.h describes. */
#include "sites/x86_64/detour.h"

enum {
    OPCODE_JUMP = 0xe9,
    OPCODE_SHORT_JUMP = 0xeb,
    OPCODE_ESCAPE = 0x0f,
    OPCODE_BRANCH = 0x80,
};

#define EMIT(draft, ...) \
    buffer_add(&(draft)->code, (const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static void add_fixup(struct draft *draft, size_t at, uint64_t target)
{
    ARRAY_PUSH(draft->fixups, draft->fixup_count) = (struct plan_fixup){target, at};
}

static void emit_distance(struct draft *draft, uint64_t target)
{
    add_fixup(draft, draft->code.length, target);
    EMIT(draft, 0, 0, 0, 0);
}

static void emit_jump(struct draft *draft, uint64_t target)
{
    EMIT(draft, OPCODE_JUMP);
    emit_distance(draft, target);
}

static void emit_moved(struct draft *draft, struct instruction instruction, const uint8_t *bytes)
{
    if (instruction.flow == FLOW_JUMP) {
        emit_jump(draft, instruction.target);
    } else if (instruction.flow == FLOW_BRANCH) {
        uint8_t condition = bytes[instruction.length > 2] & 0x0f;
        EMIT(draft, OPCODE_ESCAPE, OPCODE_BRANCH | condition);
        emit_distance(draft, instruction.target);
    } else {
        /* The CPU counts from the instruction's end, which an immediate puts past the fixup's. */
        unsigned immediate = instruction.length - instruction.displacement_at - sizeof(int32_t);
        if (instruction.displacement_at)
            add_fixup(draft, draft->code.length + instruction.displacement_at,
                      instruction.target - immediate);
        buffer_add(&draft->code, bytes, instruction.length);
    }
}

/* Returns whether control leaves the last of the instructions by falling through. */
static bool emit_all_moved(const struct graph *graph, struct draft *draft, struct span span)
{
    bool goes_on = true;
    for (uint64_t at = span.start; at < span.end;) {
        struct instruction instruction = decode(graph->decoder, at);
        emit_moved(draft, instruction, regions_from(&graph->image->code, at).bytes);
        goes_on = falls_through(instruction);
        at = instruction_end(instruction);
    }
    return goes_on;
}

static void emit_hook_call(struct draft *draft, uint64_t site_end, enum plan_slot slot)
{
    EMIT(draft, 0x48, 0x8d, 0x64, 0x24, 0x80); /* lea -128(%rsp), %rsp */
    EMIT(draft, 0x48, 0x8d, 0x0d);             /* lea SITE_END(%rip), %rcx */
    emit_distance(draft, site_end);
    EMIT(draft, 0xff, 0x15); /* call *SLOT(%rip) */
    int32_t distance = slot * sizeof(uint64_t) - (draft->code.length + sizeof distance);
    buffer_add(&draft->code, &distance, sizeof distance);
    EMIT(draft, 0x48, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0); /* lea 128(%rsp), %rsp */
}

static void emit_trampoline(const struct graph *graph, const struct detour *detour,
                            struct draft *draft)
{
    struct span site = detour->site;
    bool intact = detour->overwritten.end <= site.start;
    bool in_place =
        intact && detour->unknown && decode(graph->decoder, site.end).traits & TRAIT_RETURN;
    emit_all_moved(graph, draft, (struct span){detour->run.start, site.start});
    emit_hook_call(draft, site.end, in_place ? PLAN_SLOT_HOOK_IN_PLACE : PLAN_SLOT_HOOK);
    EMIT(draft, 0xe3, intact ? JUMP_LENGTH : SYSCALL_LENGTH); /* jrcxz done */
    if (intact)
        emit_jump(draft, site.start);
    else
        EMIT(draft, 0x0f, 0x05);
    if (emit_all_moved(graph, draft, (struct span){site.end, detour->run.end}))
        emit_jump(draft, detour->run.end);
}

static void emit_bridge_trampoline(const struct graph *graph, const struct detour *detour,
                                   struct draft *draft)
{
    struct span site = detour->site;
    emit_all_moved(graph, draft, (struct span){detour->run.start, site.start});
    emit_hook_call(draft, site.end, PLAN_SLOT_HOOK_RECHECKING);
    EMIT(draft, 0xe3, 3 + JUMP_LENGTH); /* jrcxz done */
    EMIT(draft, 0x48, 0x89, 0xe1);      /* mov %rsp, %rcx */
    emit_jump(draft, site.start - PLAN_RECHECK_LENGTH);
    emit_jump(draft, site.end);
}

static struct plan_patch *add_patch(const struct graph *graph, struct draft *draft,
                                    struct span span)
{
    struct plan_patch *patch = &ARRAY_PUSH(draft->patches, draft->patch_count);
    *patch = (struct plan_patch){
        .address = span.start, .length = span.end - span.start, .jump_at = PLAN_NO_JUMP};
    memcpy(patch->original, regions_from(&graph->image->code, span.start).bytes, patch->length);
    return patch;
}

/* To the code that is emitted next. */
static void add_jump(const struct graph *graph, struct draft *draft, uint64_t address)
{
    struct plan_patch *patch =
        add_patch(graph, draft, (struct span){address, address + JUMP_LENGTH});
    patch->replacement[0] = OPCODE_JUMP;
    patch->jump_at = 1;
    patch->trampoline = draft->code.length;
}

static void add_recheck(const struct graph *graph, const struct detour *detour, struct draft *draft)
{
    _Static_assert(PLAN_RECHECK_LENGTH % PLAN_PATCH_LIMIT == 0, "it is cut into whole patches");
    for (size_t done = 0; done < PLAN_RECHECK_LENGTH; done += PLAN_PATCH_LIMIT) {
        uint64_t at = detour->site.start - PLAN_RECHECK_LENGTH + done;
        memcpy(add_patch(graph, draft, (struct span){at, at + PLAN_PATCH_LIMIT})->replacement,
               detour->bridge.recheck + done, PLAN_PATCH_LIMIT);
    }
}

void detour_write(const struct graph *graph, const struct detour *detour, struct draft *draft)
{
    static const uint64_t slots[PLAN_SLOT_COUNT];
    if (draft->code.length == 0)
        buffer_add(&draft->code, slots, sizeof slots);
    if (detour->evicted.end != 0) {
        add_jump(graph, draft, detour->evicted.start);
        emit_all_moved(graph, draft, detour->evicted);
        emit_jump(draft, detour->evicted.end);
    }
    uint64_t jump = detour->overwritten.start;
    if (detour->stone.end != 0) {
        struct plan_patch *step = add_patch(graph, draft, detour->site);
        step->replacement[0] = OPCODE_SHORT_JUMP;
        step->replacement[1] = detour->stone.start - detour->site.end;
        jump = detour->stone.start;
    }
    add_jump(graph, draft, jump);
    if (detour->bridge.start) {
        add_recheck(graph, detour, draft);
        emit_bridge_trampoline(graph, detour, draft);
    } else {
        emit_trampoline(graph, detour, draft);
    }
}

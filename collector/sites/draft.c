/* The layout of a plan: packing one, and checking one. */
#include "sites/draft.h"
#include "sites/planner.h"
#include <stdlib.h>

static uint64_t packed_size(const struct plan *plan)
{
    uint64_t size = sizeof *plan + plan->segment_count * sizeof(struct plan_segment) +
                    plan->patch_count * sizeof(struct plan_patch) +
                    plan->fixup_count * sizeof(struct plan_fixup) + plan->code_size +
                    plan->interpreter_size;
    return (size + 7) & ~UINT64_C(7);
}

static void fill(const void *place, const void *items, size_t size)
{
    if (size > 0)
        memcpy((void *)place, items, size);
}

struct plan *draft_finish(struct draft *draft, const struct image *image)
{
    struct plan head = {
        .kind = image->kind,
        .flags = image->flags | (draft->unsound ? PLAN_UNSOUND : 0),
        .entry = image->entry,
        .segment_count = image->segment_count,
        .patch_count = draft->patch_count,
        .fixup_count = draft->fixup_count,
        .code_size = draft->code.length,
        .interpreter_size = image->interpreter.size ? image->interpreter.size + 1 : 0,
    };
    head.size = packed_size(&head);
    struct plan *plan = xcalloc(1, head.size);
    *plan = head;
    sort_by_address(draft->patches, draft->patch_count, sizeof *draft->patches);
    fill(plan_segments(plan), image->segments, head.segment_count * sizeof *image->segments);
    fill(plan_patches(plan), draft->patches, head.patch_count * sizeof *draft->patches);
    fill(plan_fixups(plan), draft->fixups, head.fixup_count * sizeof *draft->fixups);
    fill(plan_code(plan), draft->code.data, head.code_size);
    fill(plan_interpreter(plan), image->interpreter.bytes, image->interpreter.size);
    free(draft->patches);
    free(draft->fixups);
    free(draft->unhooked.items);
    buffer_free(&draft->code);
    return plan;
}

static bool patch_is_well_formed(const struct plan *plan, const struct plan_patch *patch)
{
    if (patch->length == 0 || patch->length > PLAN_PATCH_LIMIT)
        return false;
    return patch->jump_at == PLAN_NO_JUMP || (patch->jump_at + sizeof(int32_t) <= patch->length &&
                                              patch->trampoline < plan->code_size);
}

/* Whether each is well formed, lies in a segment and follows the one before it. */
static bool patches_are_well_formed(const struct plan *plan)
{
    const struct plan_segment *segment = plan_segments(plan);
    const struct plan_segment *segments_end = segment + plan->segment_count;
    uint64_t free_from = 0;
    for (uint32_t i = 0; i < plan->patch_count; i++) {
        const struct plan_patch *patch = &plan_patches(plan)[i];
        while (segment < segments_end && patch->address - segment->address >= segment->size)
            segment++;
        if (!patch_is_well_formed(plan, patch) || patch->address < free_from ||
            segment == segments_end ||
            patch->length > segment->size - (patch->address - segment->address))
            return false;
        free_from = patch->address + patch->length;
    }
    return true;
}

bool plan_is_well_formed(const struct plan *plan, size_t size)
{
    if (size < sizeof *plan || plan->size != size || packed_size(plan) != size ||
        plan->kind > PLAN_FOREIGN)
        return false;
    if (plan->interpreter_size > 0 && plan_interpreter(plan)[plan->interpreter_size - 1] != '\0')
        return false;
    if (plan->patch_count > 0 && plan->code_size < PLAN_SLOT_COUNT * sizeof(uint64_t))
        return false;
    for (uint32_t i = 0; i < plan->fixup_count; i++) {
        uint64_t at = plan_fixups(plan)[i].at;
        if (at > plan->code_size || plan->code_size - at < sizeof(int32_t))
            return false;
    }
    return patches_are_well_formed(plan);
}

/* Any content gives a well-formed plan, whose patches hold the file's own bytes. */
#include "sites/planner.h"

#include <stdlib.h>
#include <string.h>

static bool matches_file(const struct plan *plan, const struct plan_patch *patch,
                         const uint8_t *data)
{
    const struct plan_segment *segment = plan_segments(plan);
    while (patch->address - segment->address >= segment->size)
        segment++;
    const uint8_t *bytes = data + segment->offset + (patch->address - segment->address);
    return memcmp(bytes, patch->original, patch->length) == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct plan *plan = plan_content(data, size);
    if (!plan_is_well_formed(plan, plan->size))
        abort();
    for (uint32_t i = 0; i < plan->patch_count; i++)
        if (!matches_file(plan, &plan_patches(plan)[i], data))
            abort();
    free(plan);
    return 0;
}

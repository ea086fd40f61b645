/* A plan in the making. */
#ifndef FSTRACE_SITES_DRAFT_H
#define FSTRACE_SITES_DRAFT_H

#include "sites/image.h"
#include "trace/memory.h"

/* Starts as all zeros. */
struct draft {
    struct plan_patch *patches;
    size_t patch_count;
    struct plan_fixup *fixups;
    size_t fixup_count;
    struct buffer code;
    bool unsound;
    struct spans unhooked; /* the sites that make it so, for whoever asks why */
};

static inline void draft_give_up(struct draft *draft, uint64_t site)
{
    draft->unsound = true;
    spans_add(&draft->unhooked, (struct span){site, site + 1});
}

/* Hooks the image's sites. This is the part that each CPU supplies. */
void draft_hooks(struct draft *draft, const struct image *image);

/* Packs both into one block, which the caller frees, and frees the draft. */
struct plan *draft_finish(struct draft *draft, const struct image *image);

#endif

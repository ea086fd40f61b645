/* From bytes that look like syscalls to hooks, by ever dearer tests on ever fewer of them. */
#include "sites/x86_64/detour.h"
#include "sites/x86_64/evidence.h"
#include <stdlib.h>

enum {
    CANDIDATE_LIMIT = 1 << 18
};

static bool find_candidates(const struct image *image, struct spans *candidates)
{
    /* Only a crafted file loads the same bytes again and again. */
    if (regions_size(&image->code) > 2 * image->file.size)
        return false;
    for (size_t i = 0; i < image->code.count; i++)
        if (!scan_syscalls(&image->code.items[i], candidates, CANDIDATE_LIMIT))
            return false;
    return true;
}

static void read_landmarks(struct landmarks *marks, const struct image *image,
                           const struct spans *candidates)
{
    struct spans wanted = {0};
    for (size_t i = 0; i < candidates->count; i++)
        spans_add(&wanted, span_around(candidates->items[i].start, EVIDENCE_RADIUS));
    spans_sort(&wanted);
    landmarks_read(marks, image, &wanted);
    free(wanted.items);
}

/* Drops the candidates that are parts of other instructions. */
static struct spans confirm(struct decoder *decoder, const struct spans *candidates)
{
    struct spans sites = {0};
    for (size_t i = 0; i < candidates->count && !decoder_is_exhausted(decoder); i++) {
        struct instruction holder = decode_holder(decoder, candidates->items[i].start);
        if (holder.flow == FLOW_SYSCALL || holder.flow == FLOW_SYSCALL_32)
            spans_add(&sites, (struct span){holder.address, instruction_end(holder)});
    }
    return sites;
}

static void hook_sites(const struct graph *graph, const struct spans *sites, struct draft *draft)
{
    struct detour *detours = NULL;
    size_t count = 0;
    for (size_t i = 0; i < sites->count && !decoder_is_exhausted(graph->decoder); i++) {
        struct instruction site = decode(graph->decoder, sites->items[i].start);
        struct numbers numbers = numbers_at(graph, site);
        if (!numbers.in_table && !numbers.unknown)
            continue;
        enum verdict verdict = judge_site(graph, site.address, numbers);
        if (verdict == VERDICT_CODE && site.flow == FLOW_SYSCALL && site.length == SYSCALL_LENGTH)
            ARRAY_PUSH(detours, count) =
                (struct detour){.site = sites->items[i], .unknown = numbers.unknown};
        else if (verdict != VERDICT_DATA)
            draft_give_up(draft, site.address);
    }
    detours_choose(graph, detours, count);
    for (size_t i = 0; i < count; i++) {
        if (detours[i].overwritten.end != 0)
            detour_write(graph, &detours[i], draft);
        else
            draft_give_up(draft, detours[i].site.start);
    }
    free(detours);
}

static void hook_candidates(const struct image *image, const struct spans *candidates,
                            struct draft *draft)
{
    struct landmarks marks;
    read_landmarks(&marks, image, candidates);
    struct graph graph = {.image = image, .marks = &marks, .decoder = decoder_new(image, &marks)};
    struct spans sites = confirm(graph.decoder, candidates);
    if (sites.count > 0) {
        graph_build(&graph, &sites);
        hook_sites(&graph, &sites, draft);
    }
    draft->unsound |= decoder_is_exhausted(graph.decoder);
    free(sites.items);
    decoder_free(graph.decoder);
    graph_free(&graph);
    landmarks_free(&marks);
}

void draft_hooks(struct draft *draft, const struct image *image)
{
    struct spans candidates = {0};
    if (!find_candidates(image, &candidates))
        draft->unsound = true;
    else if (candidates.count > 0)
        hook_candidates(image, &candidates, draft);
    free(candidates.items);
}

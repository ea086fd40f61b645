/*
 * Prints what the planner makes of each file, for scripts/sites/audit.py and for people:
 *
 *   file PATH
 *   hook SITE JUMP     a hooked syscall, and where the jump to its trampoline is written
 *   evicted JUMP       instructions that have moved to make room for such a jump
 *   unhooked SITE      a site that makes the plan unsound
 *   plan KIND FLAGS PAGES CODE_SIZE MICROSECONDS
 */
#include "sites/draft.h"
#include "sites/planner.h"
#include "trace/clock.h"
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE_SHIFT = 12
};

/* A trampoline names its site to the hook: lea SITE+2(%rip), %rcx, and then a call. */
static void print_jump(const struct plan *plan, const struct plan_patch *patch)
{
    uint32_t end = plan->code_size;
    for (const struct plan_patch *other = plan_patches(plan);
         other < plan_patches(plan) + plan->patch_count; other++)
        if (other->trampoline > patch->trampoline && other->trampoline < end)
            end = other->trampoline;
    for (uint32_t i = 0; i < plan->fixup_count; i++) {
        const struct plan_fixup *fixup = &plan_fixups(plan)[i];
        if (fixup->at > patch->trampoline && fixup->at + 6 < end &&
            memcmp(plan_code(plan) + fixup->at - 3, "\x48\x8d\x0d\0\0\0\0\xff\x15", 9) == 0) {
            printf("hook %" PRIx64 " %" PRIx64 "\n", fixup->target - 2, patch->address);
            return;
        }
    }
    printf("evicted %" PRIx64 "\n", patch->address);
}

/* Returns how many pages the patches touch. */
static unsigned print_hooks(const struct plan *plan)
{
    unsigned pages = 0;
    uint64_t next_page = 0;
    for (uint32_t i = 0; i < plan->patch_count; i++) {
        const struct plan_patch *patch = &plan_patches(plan)[i];
        uint64_t first = patch->address >> PAGE_SHIFT;
        uint64_t end = ((patch->address + patch->length - 1) >> PAGE_SHIFT) + 1;
        pages += end - (first > next_page ? first : next_page);
        next_page = end;
        if (patch->jump_at != PLAN_NO_JUMP)
            print_jump(plan, patch);
    }
    return pages;
}

static void print_unhooked(int fd, size_t size)
{
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        err(1, "mmap");
    struct image image;
    struct draft draft = {0};
    image_read(&image, (struct slice){bytes, size});
    draft_hooks(&draft, &image);
    for (size_t i = 0; i < draft.unhooked.count; i++)
        printf("unhooked %" PRIx64 "\n", draft.unhooked.items[i].start);
    free(draft_finish(&draft, &image));
    image_free(&image);
    munmap(bytes, size);
}

static void show(const char *path)
{
    int fd = open(path, O_RDONLY);
    if (fd < 0)
        err(1, "%s", path);
    int64_t start = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    struct plan *plan = plan_file(fd);
    long spent = (clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start) / MICROSECOND;
    if (!plan_is_well_formed(plan, plan->size))
        errx(1, "%s: the plan is malformed", path);
    printf("file %s\n", path);
    unsigned pages = print_hooks(plan);
    if (plan->flags & PLAN_UNSOUND)
        print_unhooked(fd, plan->identity.size);
    printf("plan %d %d %u %" PRIu32 " %ld\n", plan->kind, plan->flags, pages, plan->code_size,
           spent);
    free(plan);
    close(fd);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        show(argv[i]);
    return 0;
}

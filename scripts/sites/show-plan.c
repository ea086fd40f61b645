/*
 * Prints what the planner makes of each file, for scripts/sites/audit.py and for people:
 *
 *   file PATH
 *   hook SITE START LENGTH     a hooked syscall, and the bytes that become the jump to its hook
 *   unhooked SITE              a site that makes the plan unsound
 *   plan KIND FLAGS PAGES CODE_SIZE MICROSECONDS
 */
#include "sites/draft.h"
#include "sites/planner.h"
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    PAGE_SHIFT = 12
};

static long cpu_microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* The trampoline names its site to the hook: lea SITE+2(%rip), %rcx, and then call. */
static uint64_t site_of(const struct plan *plan, const struct plan_patch *patch)
{
    for (uint32_t i = 0; i < plan->fixup_count; i++) {
        const struct plan_fixup *fixup = &plan_fixups(plan)[i];
        const uint8_t *at = plan_code(plan) + fixup->at;
        if (fixup->at > patch->trampoline && memcmp(at - 3, "\x48\x8d\x0d\0\0\0\0\xff\x15", 9) == 0)
            return fixup->target - 2;
    }
    errx(1, "the trampoline of %#" PRIx64 " calls no hook", patch->address);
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
            printf("hook %" PRIx64 " %" PRIx64 " %d\n", site_of(plan, patch), patch->address,
                   patch->length);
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
    long start = cpu_microseconds();
    struct plan *plan = plan_file(fd);
    long spent = cpu_microseconds() - start;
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

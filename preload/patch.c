#include "patch.h"
#include "text.h"
#include <fcntl.h>
#include <sys/mman.h>

enum {
    PROT_ALL = PROT_READ | PROT_WRITE | PROT_EXEC,
    WRITE_DIRECTLY = -1,
    PLACEMENT_STEP = 1 << 20,
    LOWEST_PLACEMENT = 1 << 16,
};

struct patches {
    const struct plan_patch *first;
    const struct plan_patch *end;
};

static struct patches patches_in(const struct code *code)
{
    struct patches patches = {plan_patches(code->plan), NULL};

    patches.end = patches.first + code->plan->patch_count;
    while (patches.first < patches.end && patches.first->address + code->bias < code->pages.start)
        patches.first++;
    while (patches.first < patches.end &&
           patches.end[-1].address + patches.end[-1].length + code->bias > code->pages.end)
        patches.end--;
    return patches;
}

bool code_needs_patches(const struct code *code)
{
    struct patches patches = patches_in(code);

    return patches.first < patches.end;
}

/* A page that is read before it is written takes two faults and a TLB flush. */
static bool is_as_planned(struct patches patches, uintptr_t bias, bool writable)
{
    for (const struct plan_patch *patch = patches.first; patch < patches.end; patch++) {
        uint8_t *bytes = (uint8_t *)(patch->address + bias);

        if (writable)
            cpu_touch_for_writing(bytes);
        for (size_t i = 0; i < patch->length; i++)
            if (bytes[i] != patch->original[i])
                return false;
    }
    return true;
}

/* `pen` is WRITE_DIRECTLY or a descriptor of /proc/self/mem. */
static bool put(int pen, uintptr_t to, const void *from, size_t size)
{
    if (pen != WRITE_DIRECTLY)
        return own(pwrite64, pen, from, size, to) == (long)size;
    copy_bytes((void *)to, from, size);
    return true;
}

/* With room for the object's data, which moved instructions may refer to. */
static bool within_reach(uintptr_t address, struct span pages)
{
    return address + CPU_JUMP_REACH / 2 > pages.end && address < pages.start + CPU_JUMP_REACH / 2;
}

/* The kernel's own choice is near libraries. Otherwise below the code, where no heap will grow. */
static uintptr_t map_near(struct span pages, size_t size, int protection)
{
    uintptr_t hint = 0;
    uintptr_t below = pages.start;

    for (;;) {
        long address = own(mmap, hint, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1);

        if (syscall_failed(address))
            return 0;
        if (within_reach(address, pages))
            return address;
        own(munmap, address, size);
        if (below < PLACEMENT_STEP + size + LOWEST_PLACEMENT)
            below = pages.start + CPU_JUMP_REACH / 2;
        below -= PLACEMENT_STEP;
        hint = below - size;
        if (!within_reach(hint, pages) || (below > pages.start && hint < pages.end))
            return 0;
    }
}

static bool write_trampolines(int pen, const struct code *code)
{
    const struct plan *plan = code->plan;
    uintptr_t base = code->trampolines.start;
    void (*entry)(void) = plan->flags & PLAN_SMALL_STACKS ? hook_entry_small_stack : hook_entry;
    uintptr_t slots[PLAN_SLOT_COUNT] = {[PLAN_SLOT_HOOK] = (uintptr_t)entry,
                                        [PLAN_SLOT_HOOK_IN_PLACE] = (uintptr_t)hook_entry_in_place,
                                        [PLAN_SLOT_HOOK_RECHECKING] =
                                            (uintptr_t)hook_entry_rechecking};
    bool written =
        put(pen, base, plan_code(plan), plan->code_size) && put(pen, base, slots, sizeof slots);

    for (uint32_t i = 0; written && i < plan->fixup_count; i++) {
        const struct plan_fixup *fixup = &plan_fixups(plan)[i];
        int64_t distance =
            (int64_t)(fixup->target + code->bias - (base + fixup->at + sizeof(int32_t)));

        written =
            distance == (int32_t)distance && put(pen, base + fixup->at, &distance, sizeof(int32_t));
    }
    return written;
}

static bool write_patch(int pen, const struct code *code, const struct plan_patch *patch)
{
    uintptr_t address = patch->address + code->bias;
    uint8_t bytes[PLAN_PATCH_LIMIT];

    copy_bytes(bytes, patch->replacement, sizeof bytes);
    if (patch->jump_at != PLAN_NO_JUMP) {
        uint32_t distance = code->trampolines.start + patch->trampoline -
                            (address + patch->jump_at + sizeof distance);

        __builtin_memcpy(bytes + patch->jump_at, &distance, sizeof distance);
    }
    return put(pen, address, bytes, patch->length);
}

/* A short jump goes in after the long one that it leads to, in case a write fails. */
static bool write_patches(int pen, const struct code *code, struct patches patches)
{
    for (int short_jumps = 0; short_jumps <= 1; short_jumps++)
        for (const struct plan_patch *patch = patches.first; patch < patches.end; patch++)
            if ((patch->jump_at == PLAN_NO_JUMP) == short_jumps && !write_patch(pen, code, patch))
                return false;
    return true;
}

static bool patch_with(int pen, struct code *code, struct patches patches)
{
    size_t size = (code->plan->code_size + PAGE_BYTES - 1) & -PAGE_BYTES;
    uintptr_t base;

    if (!is_as_planned(patches, code->bias, pen == WRITE_DIRECTLY))
        return false;
    base = map_near(code->pages, size, pen == WRITE_DIRECTLY ? PROT_ALL : PROT_READ | PROT_EXEC);
    if (!base)
        return false;
    code->trampolines = (struct span){base, base + size};
    if (!write_trampolines(pen, code))
        return false;
    if (pen == WRITE_DIRECTLY)
        own(mprotect, base, size, PROT_READ | PROT_EXEC);
    return write_patches(pen, code, patches);
}

/* PR_SET_MDWE and SELinux forbid writable code, but not writing to it through /proc. */
bool patch_code(struct code *code)
{
    struct patches patches = patches_in(code);
    size_t size = code->pages.end - code->pages.start;
    bool patched;
    long pen;

    if (patches.first == patches.end)
        return true;
    if (own(mprotect, code->pages.start, size, PROT_ALL) == 0) {
        patched = patch_with(WRITE_DIRECTLY, code, patches);
        own(mprotect, code->pages.start, size, code->protection);
        return patched;
    }
    if (!(code->protection & PROT_READ))
        return false;
    pen = own(openat, AT_FDCWD, "/proc/thread-self/mem", O_WRONLY | O_CLOEXEC);
    if (pen < 0)
        return false;
    patched = patch_with((int)pen, code, patches);
    own(close, pen);
    return patched;
}

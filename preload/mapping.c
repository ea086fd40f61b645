#include "mapping.h"
#include "descriptors.h"
#include "hook.h"
#include "lane.h"
#include "patch.h"
#include "plans.h"
#include "readable.h"
#include "request.h"
#include "text.h"
#include "thread.h"
#include "uring.h"
#include <sys/mman.h>

enum {
    WATCHED_LIMIT = 32,
    ADVICE_GUARD = 102, /* MADV_GUARD_INSTALL */
};

/* Pages of a file, with the trampolines to free when they go. An entry is free while its end is 0.
 */
struct watched {
    uintptr_t start;
    _Atomic uintptr_t end;
    uintptr_t trampolines;
    size_t trampolines_size;
};

static struct watched patched_code[WATCHED_LIMIT];
static _Atomic uint32_t patched_count;
/* The latest files mapped as data, which mprotect may yet turn into code. */
static struct {
    uintptr_t start;
    _Atomic uintptr_t end;
} mapped_data[WATCHED_LIMIT];
static _Atomic uint32_t data_count;

static struct span pages_of(uintptr_t start, size_t size)
{
    return (struct span){start & -PAGE_BYTES, (start + size + PAGE_BYTES - 1) & -PAGE_BYTES};
}

static void watch_code(const struct code *code)
{
    for (struct watched *entry = patched_code; entry < patched_code + WATCHED_LIMIT; entry++) {
        uintptr_t unused = 0;

        if (!atomic_compare_exchange_strong(&entry->end, &unused, UINTPTR_MAX))
            continue;
        entry->start = code->pages.start;
        entry->trampolines = code->trampolines.start;
        entry->trampolines_size = code->trampolines.end - code->trampolines.start;
        entry->end = code->pages.end;
        patched_count++;
        return;
    }
}

static void watch_data(struct span pages)
{
    uint32_t slot = data_count++ % WATCHED_LIMIT;

    mapped_data[slot].start = pages.start;
    mapped_data[slot].end = pages.end;
}

/* Whether any of the pages were a file's data; they no longer count as that. */
static bool unwatch_data(struct span pages)
{
    bool found = false;

    for (uint32_t i = 0; i < WATCHED_LIMIT && i < data_count; i++) {
        if (mapped_data[i].start < pages.end && pages.start < mapped_data[i].end) {
            mapped_data[i].end = 0;
            found = true;
        }
    }
    return found;
}

static void pages_are_gone(struct span pages)
{
    unwatch_data(pages);
    for (uint32_t i = 0; i < WATCHED_LIMIT && i < patched_count; i++) {
        struct watched *entry = &patched_code[i];
        uintptr_t end = entry->end;
        uintptr_t trampolines = entry->trampolines;
        size_t size = entry->trampolines_size;

        if (end && end <= pages.end && entry->start >= pages.start &&
            atomic_compare_exchange_strong(&entry->end, &end, 0))
            own(munmap, trampolines, size);
    }
}

static void report_object(struct span pages, int fd, const char *name)
{
    size_t length = text_length(name);
    struct draft draft =
        draft_open(current_actor(), RECORD_OBJECT, sizeof(struct record_object) + length);
    struct record_object *record = draft.record;

    if (!record)
        return;
    record->start = pages.start;
    record->end = pages.end;
    record->fd = fd;
    record->length = length;
    copy_bytes(record->text, name, length);
    draft_publish(draft);
}

static bool hook_loaded_segment(const struct loaded_object *object, const Elf64_Phdr *segment)
{
    struct code code = {object->plan,
                        pages_of(segment->p_vaddr + object->bias, segment->p_memsz),
                        object->bias,
                        PROT_EXEC | (segment->p_flags & PF_R ? PROT_READ : 0) |
                            (segment->p_flags & PF_W ? PROT_WRITE : 0),
                        {0}};

    report_object(code.pages, object->which, object->name);
#ifdef FSTRACE_NO_HOOKS
    if (object->which == OBJECT_PROGRAM)
        return true;
#endif
    return patch_code(&code);
}

void hook_loaded_object(const struct loaded_object *object)
{
    bool hooked = object->plan && !(object->plan->flags & (PLAN_UNSOUND | PLAN_EMULATOR));

    for (size_t i = 0; hooked && i < object->header_count; i++)
        if (object->headers[i].p_type == PT_LOAD && object->headers[i].p_flags & PF_X)
            hooked = hook_loaded_segment(object, &object->headers[i]);
    if (!hooked)
        request_take_over(current_actor(), object->plan ? GAP_UNPATCHED : GAP_NO_PLAN);
}

static bool hook_segment(const struct frame *frame, const struct plan *plan,
                         const struct plan_segment *segment)
{
    uint64_t offset = frame->args[5];
    struct code code = {plan,
                        pages_of(frame->number, frame->args[1]),
                        frame->number - offset + segment->offset - segment->address,
                        (int)frame->args[2],
                        {0}};
    struct span whole = pages_of(segment->address + code.bias, segment->size);

    if (segment->offset >= offset + frame->args[1] || segment->offset + segment->size <= offset)
        return true;
    if (segment->offset > offset)
        code.pages.start = whole.start;
    if (whole.end < code.pages.end)
        code.pages.end = whole.end;
    if (plan->flags & PLAN_UNSOUND)
        return false;
    if ((frame->args[3] & MAP_TYPE) != MAP_PRIVATE)
        return !code_needs_patches(&code);
    if (!patch_code(&code))
        return false;
    if (code.trampolines.start)
        watch_code(&code);
    return true;
}

enum {
    NOTHING_TO_PLAN = 1 /* no place is this low */
};

/* A shared mapping of a file without a name is a JIT compiler's window on its own output. */
static OWN_FRAME uint32_t plan_of_mapping(const struct frame *frame)
{
    struct file_facts facts;
    int fd = (int)frame->args[4];

    if (file_facts_at(fd, NULL, &facts) != 0 ||
        (!facts.has_name && (frame->args[3] & MAP_TYPE) != MAP_PRIVATE))
        return NOTHING_TO_PLAN;
    return plan_for(fd, NULL, &facts.identity);
}

static void hook_mapped_code(const struct frame *frame)
{
    uint32_t place = plan_of_mapping(frame);
    const struct plan *plan = shelf_plan(shim.channel, place);
    bool hooked = place != 0;

    if (place == NOTHING_TO_PLAN)
        return;
    report_object(pages_of(frame->number, frame->args[1]), (int)frame->args[4], "");
    for (uint32_t i = 0; hooked && i < plan->segment_count; i++)
        hooked = hook_segment(frame, plan, &plan_segments(plan)[i]);
    if (!hooked)
        request_take_over(current_actor(), place ? GAP_UNPATCHED : GAP_NO_PLAN);
}

static void after_mmap(const struct frame *frame)
{
    uint64_t flags = frame->args[3];

    if (flags & MAP_FIXED) {
        readable_forget();
        pages_are_gone(pages_of(frame->number, frame->args[1]));
    }
    if (flags & MAP_ANONYMOUS)
        return;
    uring_mapped(frame);
    if (frame->args[2] & PROT_EXEC)
        hook_mapped_code(frame);
    else if (!(flags & MAP_DENYWRITE)) /* which only ld.so passes, for what stays data */
        watch_data(pages_of(frame->number, frame->args[1]));
}

static void after_mprotect(const struct frame *frame, bool sets_key)
{
    if (!(frame->args[2] & PROT_READ) || sets_key)
        readable_forget();
    if (frame->number == 0 && frame->args[2] & PROT_EXEC &&
        unwatch_data(pages_of(frame->args[0], frame->args[1])))
        request_take_over(current_actor(), GAP_UNPATCHED);
}

bool hook_memory(struct frame *frame)
{
    uint32_t number = frame->number;

    if (number == SYS_madvise && (uint32_t)frame->args[2] != ADVICE_GUARD)
        return SITE_MAKES_CALL;
    /* A thread may unmap the stack that it runs on, so the site makes this call. */
    if (number == SYS_munmap) {
        uring_unmapping(frame);
        readable_forget();
        if (frame->args[0] % PAGE_BYTES == 0)
            pages_are_gone(pages_of(frame->args[0], frame->args[1]));
        return SITE_MAKES_CALL;
    }
    frame->number = frame_perform(frame);
    if (number == SYS_mmap && !syscall_failed(frame->number))
        after_mmap(frame);
    else if (number == SYS_mprotect || number == SYS_pkey_mprotect)
        after_mprotect(frame, number == SYS_pkey_mprotect);
    else
        readable_forget();
    return HOOK_MADE_CALL;
}

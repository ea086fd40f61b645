#include "thread.h"
#include "fork.h"
#include "hook.h"
#include "request.h"
#include <asm/prctl.h>

enum {
    THREAD_SLOTS = 4096,
    THREAD_PROBES = 16,
    SIDE_STACK_SIZE = 1 << 17, /* a signal handler may land on it */
};

struct thread first_thread;
/* For threads that find no slot. */
static struct thread overflow_thread = {.shared = true};
static _Atomic(struct thread *) other_threads;

static uintptr_t own_key(void)
{
    uintptr_t pointer = 0;

    if (shim.reads_thread_pointer)
        return thread_key(cpu_thread_pointer());
    own(arch_prctl, ARCH_GET_FS, &pointer);
    return thread_key(pointer);
}

static bool claim(struct thread *thread, uintptr_t key)
{
    uintptr_t nobody = 0;

    return !thread->key && atomic_compare_exchange_strong(&thread->key, &nobody, key);
}

static struct thread *table(void)
{
    const size_t size = (THREAD_SLOTS + THREAD_PROBES) * sizeof(struct thread);
    struct thread *present = other_threads;
    struct thread *fresh;

    if (likely(present))
        return present;
    fresh = own_memory(size);
    if (!fresh || atomic_compare_exchange_strong(&other_threads, &present, fresh))
        return fresh;
    own(munmap, fresh, size);
    return present;
}

struct thread *thread_find(void)
{
    uintptr_t key = own_key();
    struct thread *slots;

    if (first_thread.key == key || (!other_threads && claim(&first_thread, key)))
        return &first_thread;
    slots = table();
    if (!slots)
        return &overflow_thread;
    slots += (key * UINT64_C(0x9e3779b97f4a7c15) >> 32) % THREAD_SLOTS;
    for (int i = 0; i < THREAD_PROBES; i++)
        if (slots[i].key == key)
            return &slots[i];
    for (int i = 0; i < THREAD_PROBES; i++)
        if (claim(&slots[i], key))
            return &slots[i];
    return &overflow_thread;
}

/* Where a seccomp filter forbids asking, records count as the main thread's. */
static int32_t id_or(long id, int32_t otherwise)
{
    return id > 0 ? (int32_t)id : otherwise;
}

struct actor thread_identify(struct thread *thread)
{
    int32_t pid = id_or(own(getpid, 0), shim.pid);
    struct actor actor = {shim.image, id_or(own(gettid, 0), pid)};
    bool is_new = thread->actor.tid != actor.tid;

    if (pid != shim.pid) {
        actor.image = pid == thread->guest.pid ? thread->guest.image : child_is_born(thread, pid);
        return actor;
    }
    if (thread->shared)
        return actor;
    if (thread->owes_traits)
        shim.traits = thread->traits_before_guest;
    thread->owes_traits = false;
    thread->guest.pid = 0;
    thread->actor = actor;
    /* The collector can translate an id only while its thread lives. */
    if (is_new && actor.tid != pid && shim.traits.handover_flags & HANDOVER_FOREIGN_PIDS)
        request_sync(actor);
    return actor;
}

struct actor current_actor(void)
{
    return thread_actor(thread_self());
}

struct traits *thread_changes_traits(void)
{
    struct thread *thread = thread_self();

    if (actor_is_guest(thread_actor(thread)) && !thread->owes_traits) {
        thread->traits_before_guest = shim.traits;
        thread->owes_traits = true;
    }
    return &shim.traits;
}

static void free_scratch(struct thread *thread)
{
    if (thread->scratch)
        own(munmap, thread->scratch, thread->scratch_size);
    thread->scratch = NULL;
    thread->scratch_size = 0;
}

void *thread_scratch(struct thread *thread, size_t size)
{
    if (thread == &overflow_thread)
        return own_memory(size);
    if (size > thread->scratch_size) {
        free_scratch(thread);
        thread->scratch = own_memory(size);
        thread->scratch_size = thread->scratch ? size : 0;
    }
    return thread->scratch;
}

/* An entry keeps its stack for its next thread. One that exits is still on it, so it stays off. */
bool hook_on_side_stack(struct frame *frame, enum call_row row)
{
    struct thread *thread = thread_self();
    bool site_makes_call;

    if (!thread->side_stack && !thread->shared)
        thread->side_stack = own_memory(SIDE_STACK_SIZE);
    if (!thread->side_stack || thread->shared || thread->on_side_stack || row == ROW_exit)
        return hook(frame, row);
    thread->on_side_stack = true;
    site_makes_call = cpu_hook_on_stack(frame, row, thread->side_stack + SIDE_STACK_SIZE);
    thread->on_side_stack = false;
    return site_makes_call;
}

void thread_release(struct thread *thread)
{
    if (thread->shared)
        return;
    free_scratch(thread);
    thread->actor = (struct actor){0};
    thread->wrapping.frame = 0;
    thread->key = 0;
}

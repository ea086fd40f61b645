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

static struct thread *slots_for(struct thread *threads, uintptr_t key)
{
    return threads + (key * UINT64_C(0x9e3779b97f4a7c15) >> 32) % THREAD_SLOTS;
}

static struct thread *find_slot(struct thread *slots, uintptr_t key)
{
    for (int i = 0; i < THREAD_PROBES; i++)
        if (slots[i].key == key)
            return &slots[i];
    return NULL;
}

/* Its scratch memory and side stack stay for the next thread. */
static void start_afresh(struct thread *thread)
{
    thread->actor = (struct actor){0};
    thread->wrapping.frame = 0;
    thread->shared = thread->on_side_stack = false;
}

/* No hook sees a thread exit, so slots are taken back only when they are needed. */
static bool take_from_the_dead(struct thread *thread, uintptr_t key)
{
    uintptr_t old_key = thread->key;
    int32_t tid = thread->actor.tid;

    if (!tid || own(tgkill, shim.pid, tid, 0) != -ESRCH ||
        !atomic_compare_exchange_strong(&thread->key, &old_key, key))
        return false;
    start_afresh(thread);
    return true;
}

struct thread *thread_find(void)
{
    uintptr_t key = own_key();
    struct thread *slots;
    struct thread *found;

    if (first_thread.key == key || (!other_threads && claim(&first_thread, key)))
        return &first_thread;
    slots = table();
    if (!slots)
        return &overflow_thread;
    slots = slots_for(slots, key);
    found = find_slot(slots, key);
    for (int i = 0; !found && i < 2 * THREAD_PROBES; i++) {
        struct thread *slot = &slots[i % THREAD_PROBES];

        if (i < THREAD_PROBES ? claim(slot, key) : take_from_the_dead(slot, key))
            found = slot;
    }
    return found ? found : &overflow_thread;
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

void *thread_scratch(struct thread *thread, size_t size)
{
    if (thread == &overflow_thread)
        return own_memory(size);
    if (size > thread->scratch_size) {
        if (thread->scratch)
            own(munmap, thread->scratch, thread->scratch_size);
        thread->scratch = own_memory(size);
        thread->scratch_size = thread->scratch ? size : 0;
    }
    return thread->scratch;
}

bool hook_on_side_stack(struct frame *frame, enum call_row row)
{
    struct thread *thread = thread_self();
    bool site_makes_call;

    if (!thread->side_stack && !thread->shared)
        thread->side_stack = own_memory(SIDE_STACK_SIZE);
    if (!thread->side_stack || thread->shared || thread->on_side_stack)
        return hook(frame, row);
    thread->on_side_stack = true;
    site_makes_call = cpu_hook_on_stack(frame, row, thread->side_stack + SIDE_STACK_SIZE);
    thread->on_side_stack = false;
    return site_makes_call;
}

void thread_expect(uintptr_t pointer)
{
    uintptr_t key = thread_key(pointer);
    struct thread *thread = first_thread.key == key ? &first_thread : NULL;

    if (!thread && other_threads)
        thread = find_slot(slots_for(other_threads, key), key);
    if (thread)
        start_afresh(thread);
}

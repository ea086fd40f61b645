/*
 * Who is calling. Asking the kernel costs two syscalls, so the answer is kept per thread pointer.
 *
 * A guest is a child that runs in its parent's memory, as after vfork. It shares its parent
 * thread's entry, which therefore asks the kernel from the clone until the parent is seen again.
 */
#ifndef FSTRACE_PRELOAD_THREAD_H
#define FSTRACE_PRELOAD_THREAD_H

#include "calls.h"
#include "shim.h"

/* The wrapped libc function that a thread is in. */
struct wrapping {
    uintptr_t frame; /* 0 if none; calls made from higher up the stack have left it by longjmp */
    uintptr_t caller;
    const char *first_argument;
    uint8_t api;
};

struct thread {
    _Atomic uintptr_t key;
    struct actor actor; /* valid while its image is the shim's */
    struct wrapping wrapping;
    bool shared; /* by several running tasks */
    bool owes_traits;
    struct traits traits_before_guest;
    struct {
        uint64_t clone_flags;
        uint32_t image;
        uint32_t parent;
    } expected_child;
    struct {
        int32_t pid;
        uint32_t image;
    } guest;
    /* Kept, since what a guest maps for its exec stays behind in its parent. */
    void *scratch;
    size_t scratch_size;
    char *side_stack;
    bool on_side_stack;
};

extern HIDDEN struct thread first_thread;

struct thread *thread_find(void);
struct actor thread_identify(struct thread *thread);

INLINE uintptr_t thread_key(uintptr_t pointer)
{
    return pointer | 1;
}

INLINE struct thread *thread_self(void)
{
    if (likely(shim.reads_thread_pointer) && first_thread.key == thread_key(cpu_thread_pointer()))
        return &first_thread;
    return thread_find();
}

INLINE struct actor thread_actor(struct thread *thread)
{
    return likely(thread->actor.image == shim.image) ? thread->actor : thread_identify(thread);
}

INLINE bool actor_is_guest(struct actor actor)
{
    return actor.image != shim.image;
}

struct actor current_actor(void);

/* The process's traits. A guest's changes to them are undone when its parent goes on. */
struct traits *thread_changes_traits(void);

/* At least `size` bytes that last until the thread's next call of this, or NULL. */
void *thread_scratch(struct thread *thread, size_t size);

/*
 * For PLAN_SMALL_STACKS. Only such programs can have it: others stop their threads by signal and
 * scan from the stack pointer to their own stack's base.
 */
bool hook_on_side_stack(struct frame *frame, enum call_row row);

/* A new thread is about to take this thread pointer, which an earlier one may have had. */
void thread_expect(uintptr_t pointer);

#endif

/*
 * The rules for all code in this folder, which runs inside other people's programs:
 *
 * - It may run anywhere: before libc is ready, in a signal handler, in a vfork child, on a
 * goroutine stack with some 500 bytes to spare. So it uses no library, heap, TLS, vector register
 * or blocking lock, keeps its frames small and holds no descriptor beyond one hook.
 * - It needs no relocation: no initialised data holds a pointer.
 * - It reads the subject's memory only through readable.h.
 * - It makes its own syscalls through own_syscall, which respects the subject's seccomp filters.
 * - It never fails aloud. What it cannot record becomes a gap.
 */
#ifndef FSTRACE_PRELOAD_SHIM_H
#define FSTRACE_PRELOAD_SHIM_H

#include "channel.h"
#include "x86_64/cpu.h"
#include <errno.h>
#include <sys/syscall.h>

#define EXPORTED __attribute__((visibility("default")))
/* Keeps a large frame off the stack while it is not needed. */
#define OWN_FRAME __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))
#define likely(condition) __builtin_expect(!!(condition), 1)

/* What a process has done to itself that its children and its next image must know. */
struct traits {
    const struct filter *filters;
    uint32_t handover_flags;
};

struct shim {
    struct channel *channel;
    uint32_t image;
    int32_t pid;
    bool silent; /* the collector is dead, or traces this process itself */
    bool use_counter;
    bool reads_thread_pointer;
    struct traits traits;
};

extern HIDDEN struct shim shim;

/* Who makes a record. */
struct actor {
    uint32_t image;
    int32_t tid;
};

/* Returns -errno on failure. A sixth argument is 0. */
HIDDEN long own_syscall(long number, long a, long b, long c, long d, long e);
#define OWN_ARGUMENTS(a, b, c, d, e, ...) (long)(a), (long)(b), (long)(c), (long)(d), (long)(e)
#define own(name, ...) own_syscall(SYS_##name, OWN_ARGUMENTS(__VA_ARGS__, 0, 0, 0, 0, 0))

INLINE bool syscall_failed(long result)
{
    return (unsigned long)result > -4096UL;
}

/* Zeroed private memory, or NULL. */
void *own_memory(size_t size);

#endif

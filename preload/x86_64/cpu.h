/* What the shim needs of the processor. */
#ifndef FSTRACE_PRELOAD_X86_64_CPU_H
#define FSTRACE_PRELOAD_X86_64_CPU_H

#include <elf.h>
#include <stdint.h>

/* For data, and functions whose address is taken: reached without a GOT. */
#define HIDDEN __attribute__((visibility("hidden")))

enum {
    PAGE_BYTES = 4096,
    CPU_STATIC_TLS_RELOCATION = R_X86_64_TPOFF64,
    CPU_JUMP_REACH = 0x7ff00000,
    CPU_HWCAP2_THREAD_POINTER = 1 << 1,
};

/* The subject's registers at a hooked syscall, as entry.S pushes them. */
struct frame {
    uint64_t args[6];
    int64_t number;    /* on return, the result */
    uint64_t in_place; /* the address of code that makes the call and returns, or 0 */
    uint64_t cpu_flags;
    uint64_t site;
};

/* The targets of a plan's slots. */
HIDDEN void hook_entry(void);
HIDDEN void hook_entry_in_place(void);
HIDDEN void hook_entry_rechecking(void);
HIDDEN void hook_entry_small_stack(void);

/* Calls `hook` with the stack pointer at `top`. */
bool cpu_hook_on_stack(struct frame *frame, unsigned row, void *top);

/* One stub for each enum api, WRAPPER_STUB_SIZE bytes apart. */
extern HIDDEN const char wrapper_stubs[];
enum {
    WRAPPER_STUB_SIZE = 16
};

static inline long cpu_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

long cpu_syscall_in_place(const struct frame *frame);

/* Makes the subject's call. */
static inline long frame_perform(const struct frame *frame)
{
    const long *args = (const long *)frame->args;

    if (__builtin_expect(frame->in_place != 0, 0))
        return cpu_syscall_in_place(frame);
    return cpu_syscall(frame->number, args[0], args[1], args[2], args[3], args[4], args[5]);
}

static inline uint64_t cpu_counter(uint32_t *cpu)
{
    uint32_t low;
    uint32_t high;

    __asm__ volatile("rdtscp" : "=a"(low), "=d"(high), "=c"(*cpu));
    return (uint64_t)high << 32 | low;
}

static inline uintptr_t cpu_thread_pointer(void)
{
    uintptr_t pointer;

    __asm__ volatile("rdfsbase %0" : "=r"(pointer));
    return pointer;
}

static inline void cpu_touch_for_writing(uint8_t *byte)
{
    __asm__ volatile("orb $0, %0" : "+m"(*byte));
}

static inline void cpu_prefetch_for_writing(const void *address)
{
    __asm__("prefetchw (%0); prefetchw 64(%0)" : : "r"(address));
}

static inline void cpu_relax(void)
{
    __asm__ volatile("pause");
}

#endif

/*
 * A patch plan: how to hook the syscall instructions of one file. The planner makes it in the
 * collector; the shim applies it without decoding anything. It is one block without pointers:
 * struct plan, then its segments, patches, fixups, trampoline code and interpreter.
 * Addresses are the file's own virtual addresses.
 *
 * The code starts with PLAN_SLOT_COUNT pointers that the shim fills in. Each trampoline is
 *
 *         the instructions that the patch skips before the syscall
 *         lea   -128(%rsp), %rsp       over the red zone
 *         lea   SITE+2(%rip), %rcx     where the original syscall returns to
 *         call  *SLOT(%rip)            keeps the flags and all registers but rax, rcx and r11
 *         lea   128(%rsp), %rsp
 *         jrcxz done                   rcx is 0: the hook made the call, and rax is its result
 *         syscall                      or, where it is intact, a jump to the original one
 *   done: the instructions that the patch overwrites after the syscall
 *         jmp   back
 */
#ifndef FSTRACE_PLAN_H
#define FSTRACE_PLAN_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

enum plan_slot {
    PLAN_SLOT_HOOK,
    /* For an intact `syscall; ret` of unknown number. The hook makes its call through those two
     * instructions, since musl and newer glibc cancel a thread only if it is stopped there. */
    PLAN_SLOT_HOOK_IN_PLACE,
    /* For such a site in a libc's cancellable routine. The hook starts PLAN_RECHECK_LENGTH bytes
     * before the site, with the site's stack pointer in rcx, where a patch tests for a cancellation
     * that came in the meantime. So does the trampoline. */
    PLAN_SLOT_HOOK_RECHECKING,
    PLAN_SLOT_COUNT
};

enum {
    PLAN_RECHECK_LENGTH = 15
};

struct file_identity {
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    uint64_t changed_ns;
};

static inline struct file_identity file_identity_of(const struct stat *status)
{
    return (struct file_identity){status->st_dev, status->st_ino, status->st_size,
                                  status->st_ctim.tv_sec * UINT64_C(1000000000) +
                                      status->st_ctim.tv_nsec};
}

static inline bool file_identity_equal(const struct file_identity *a, const struct file_identity *b)
{
    return a->inode == b->inode && a->device == b->device && a->size == b->size &&
           a->changed_ns == b->changed_ns;
}

enum plan_kind {
    PLAN_OTHER,   /* no ELF file or script, or one that could not be read */
    PLAN_SCRIPT,  /* `interpreter` is the first word after #! */
    PLAN_DYNAMIC, /* x86-64 with an interpreter */
    PLAN_STATIC,  /* x86-64 without one: a static program, a library or ld.so itself */
    PLAN_FOREIGN, /* ELF for another machine, such as i386 */
};

enum plan_flag {
    PLAN_UNSOUND = 1 << 0,      /* it may make a call of the table that no patch catches */
    PLAN_CAPABILITIES = 1 << 1, /* it has file capabilities */
    PLAN_EMULATOR = 1 << 2,     /* it runs code that no file shows, like valgrind or UPX */
    PLAN_SMALL_STACKS = 1 << 3, /* it makes calls with only a few hundred bytes of stack, like Go */
    /* The loader of glibc 2.35 or later. With an auditor, older ones slow down every call between
     * libraries, and refuse some programs. */
    PLAN_AUDITING_LOADER = 1 << 4,
    /* It has TLS and does not link libc, as libc itself does: with an auditor, ld.so aborts. */
    PLAN_LONE_TLS = 1 << 5,
};

struct plan {
    struct file_identity identity;
    uint32_t size; /* of the whole block; a multiple of 8 */
    uint16_t kind;
    uint16_t flags;
    uint64_t entry;
    uint32_t segment_count;
    uint32_t patch_count;
    uint32_t fixup_count;
    uint32_t code_size;        /* 0 if there is no patch */
    uint32_t interpreter_size; /* with its NUL; 0 if there is none */
};

/* An executable PT_LOAD. */
struct plan_segment {
    uint64_t address;
    uint64_t offset;
    uint64_t size;
};

enum {
    PLAN_PATCH_LIMIT = 5,
    PLAN_NO_JUMP = 0xff
};

/* Sorted by address; no two overlap. */
struct plan_patch {
    uint64_t address;
    uint32_t trampoline; /* offset in the code */
    uint8_t length;
    uint8_t jump_at; /* where in `replacement` a rel32 is to be aimed at the trampoline */
    uint8_t original[PLAN_PATCH_LIMIT];
    uint8_t replacement[PLAN_PATCH_LIMIT];
};

/* A rel32 in the code that points into the file: it becomes target - (its own address + 4). */
struct plan_fixup {
    uint64_t target;
    uint64_t at;
};

static inline const struct plan_segment *plan_segments(const struct plan *plan)
{
    return (const struct plan_segment *)(plan + 1);
}

static inline const struct plan_patch *plan_patches(const struct plan *plan)
{
    return (const struct plan_patch *)(plan_segments(plan) + plan->segment_count);
}

static inline const struct plan_fixup *plan_fixups(const struct plan *plan)
{
    return (const struct plan_fixup *)(plan_patches(plan) + plan->patch_count);
}

static inline const uint8_t *plan_code(const struct plan *plan)
{
    return (const uint8_t *)(plan_fixups(plan) + plan->fixup_count);
}

static inline const char *plan_interpreter(const struct plan *plan)
{
    return (const char *)plan_code(plan) + plan->code_size;
}

#endif

/* Prints all that a syscall must leave alone: registers, flags, the red zone and errno. */
#include "scenario.h"

#include <stdint.h>

enum {
    RED_ZONE_WORDS = 16,
    VECTORS = 16,
    /* Carry, parity, adjust, zero, sign, direction and overflow. */
    ALL_FLAGS = 0xcd5,
};

uint64_t registers[13], red_zone[RED_ZONE_WORDS], vectors[VECTORS][4], flags;

/* Each loads a pattern, makes its call, and saves what is left. */
void with_constant_number(const char *path, long unused, uint64_t flags_before);
void with_any_number(const char *path, long number, uint64_t flags_before);

__asm__(
    ".macro probe name, load_number\n"
    ".globl \\name; .type \\name, @function; \\name: .cfi_startproc\n"
    ".irp r, rbx, rbp, r12, r13, r14, r15; push %\\r; .endr\n"
    "mov %rsi, %rax; push %rdx; popf\n"
    ".irp v, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
    "vmovdqu vectors+32*\\v(%rip), %ymm\\v; movq $0x5a00+\\v, -8-8*\\v(%rsp)\n"
    ".endr\n"
    ".set n, 0x1000000001\n"
    ".irp r, rbx, rbp, rdx, r8, r9, r10, r12, r13, r14, r15; movabs $n, %\\r; .set n, n+1; .endr\n"
    "mov $0, %esi; \\load_number; syscall\n"
    ".set n, 0\n"
    ".irp r, rax, rbx, rbp, rdx, rsi, rdi, r8, r9, r10, r12, r13, r14, r15\n"
    "mov %\\r, registers+n(%rip); .set n, n+8\n"
    ".endr\n"
    ".irp v, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
    "vmovdqu %ymm\\v, vectors+32*\\v(%rip); mov -8-8*\\v(%rsp), %rax; mov %rax, "
    "red_zone+8*\\v(%rip)\n"
    ".endr\n"
    "pushf; pop flags(%rip); cld; vzeroupper\n"
    ".irp r, r15, r14, r13, r12, rbp, rbx; pop %\\r; .endr\n"
    "ret; .cfi_endproc; .size \\name, . - \\name\n"
    ".endm\n"
    ".text\n"
    "probe with_constant_number, \"mov $21, %eax\"\n"
    "probe with_any_number, nop\n");

static void print_words(const char *name, const uint64_t *words, size_t count)
{
    printf("%s:", name);
    for (size_t i = 0; i < count; i++)
        printf(" %lx", words[i]);
    putchar('\n');
}

static void probe(void (*call)(const char *, long, uint64_t), long number, uint64_t flags_before)
{
    static const char path[] = "probed";

    for (size_t i = 0; i < sizeof vectors; i++)
        ((unsigned char *)vectors)[i] = i * 7 + 1;
    call(path, number, flags_before);
    registers[5] -= (uintptr_t)path;
    print_words("registers", registers, LENGTH(registers));
    print_words("red zone", red_zone, LENGTH(red_zone));
    print_words("vectors", *vectors, sizeof vectors / sizeof **vectors);
    printf("flags: %lx\n", flags & ALL_FLAGS);
}

int main(void)
{
    static const uint64_t patterns[] = {0, ALL_FLAGS, 0x1, 0x4, 0x10, 0x40, 0x80, 0x400, 0x800};
    struct stat status;

    for (size_t i = 0; i < LENGTH(patterns); i++) {
        probe(with_constant_number, 0, patterns[i]);
        probe(with_any_number, SYS_access, patterns[i]);
        probe(with_any_number, SYS_getuid, patterns[i]);
    }
    errno = EDOM;
    show("a stat that succeeds", stat(".", &status));
    errno = EDOM;
    show("an inline call that fails", inline_syscall(SYS_chdir, (long)"nowhere", 0, 0));
}

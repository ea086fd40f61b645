/*
 * The bootstrap is written over the end of the new image's vDSO, past all that is loaded. That page
 * is executable already, which PR_SET_MDWE demands, and has no file behind it to wait for.
 */
#include "capture/ptrace/cpu.h"
#include "capture/ptrace/facts.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/user.h>
#include <unistd.h>

enum {
    CODE_SEGMENT_64 = 0x33,
    HEADER_LIMIT = 16,
    SEGMENT_LIMIT = 6,
};

/* The code reads these by offset. */
struct layout {
    uint32_t span;
    uint32_t entry;
    struct segment {
        uint32_t size; /* 0 ends the list */
        uint32_t address;
        uint32_t offset;
        uint16_t protection;
        uint16_t zeroes; /* after `size`, to the end of that page */
    } segments[SEGMENT_LIMIT + 1];
};

struct bootstrap {
    size_t size;
    size_t vdso_offset;
    char bytes[];
};

/*
 * Takes the handover in r12 and r13, and the program's entry in r14. The stack below rsp is still
 * zero. The frame at rbx holds the socket pair, at 8 a control message and at 32 a struct msghdr.
 */
extern const char bootstrap_code[], bootstrap_layout[];
/* clang-format off */
__asm__(
    "   .pushsection .rodata\n"
    "bootstrap_code:\n"
    "   lea   -96(%rsp), %rsp\n"
    "   mov   %rsp, %rbx\n"
    "   mov   $1, %edi\n"               /* AF_UNIX */
    "   mov   $5, %esi\n"               /* SOCK_SEQPACKET */
    "   xor   %edx, %edx\n"
    "   mov   %rbx, %r10\n"
    "   mov   $53, %eax\n"              /* socketpair */
    "   syscall\n"
    "   test  %eax, %eax\n"
    "   js    .Lwithout_shim\n"
    "   mov   4(%rbx), %edi\n"
    "   call  .Lclose\n"

    "   xor   %edi, %edi\n"
    "   mov   bootstrap_layout(%rip), %esi\n"
    "   mov   $3, %edx\n"               /* PROT_READ | PROT_WRITE */
    "   mov   $0x22, %r10d\n"           /* MAP_PRIVATE | MAP_ANONYMOUS */
    "   mov   $-1, %r8\n"
    "   xor   %r9d, %r9d\n"
    "   mov   $9, %eax\n"               /* mmap */
    "   syscall\n"
    "   mov   %rax, %r15\n"             /* the shim's base; negative after any failure */
    "   call  .Lreceive\n"
    "   lea   bootstrap_layout+8(%rip), %rbp\n"
    "   mov   $0x12, %r10d\n"           /* MAP_PRIVATE | MAP_FIXED */
    ".Lnext_segment:\n"
    "   mov   (%rbp), %esi\n"
    "   test  %esi, %esi\n"
    "   jz    .Lmapped\n"
    "   test  %r15, %r15\n"
    "   js    .Lmapped\n"
    "   mov   4(%rbp), %edi\n"
    "   add   %r15, %rdi\n"
    "   mov   8(%rbp), %r9d\n"
    "   movzwl 12(%rbp), %edx\n"
    "   mov   $9, %eax\n"               /* mmap */
    "   syscall\n"
    "   test  %rax, %rax\n"
    "   cmovs %rax, %r15\n"
    "   js    .Lmapped\n"
    "   add   %rsi, %rdi\n"
    "   movzwl 14(%rbp), %ecx\n"
    "   xor   %eax, %eax\n"
    "   rep stosb\n"
    "   add   $16, %rbp\n"
    "   jmp   .Lnext_segment\n"
    ".Lmapped:\n"
    "   mov   %r8d, %edi\n"
    "   call  .Lclose\n"

    "   call  .Lreceive\n"
    "   mov   (%rbx), %edi\n"
    "   call  .Lclose\n"
    "   mov   %r8d, %edi\n"
    "   or    %r15, %r8\n"
    "   js    .Lfailed\n"
    "   mov   %r12, %rsi\n"
    "   mov   %r13, %rdx\n"
    "   mov   %r14, %rcx\n"
    "   mov   bootstrap_layout+4(%rip), %eax\n"
    "   add   %r15, %rax\n"
    "   lea   96(%rbx), %rsp\n"
    "   jmp   *%rax\n"

    ".Lfailed:\n"
    "   call  .Lclose\n"
    ".Lwithout_shim:\n"
    "   lea   96(%rbx), %rsp\n"
    "   mov   %r14, -8(%rsp)\n"
    "   .irp  r, eax, ebx, ecx, edx, esi, edi, ebp, r8d, r9d, r10d, r11d, r12d, r13d, r14d, r15d\n"
    "   xor   %\\r, %\\r\n"
    "   .endr\n"
    "   jmp   *-8(%rsp)\n"

    ".Lclose:\n"
    "   mov   $3, %eax\n"
    "   syscall\n"
    "   ret\n"

    /* Leaves the next descriptor in r8, or -1. */
    ".Lreceive:\n"
    "   lea   8(%rbx), %rax\n"
    "   mov   %rax, 64(%rbx)\n"         /* msg_control */
    "   movl  $24, 72(%rbx)\n"          /* msg_controllen */
    "   movl  $-1, 24(%rbx)\n"
    "   mov   (%rbx), %edi\n"
    "   lea   32(%rbx), %rsi\n"
    "   mov   $0x40, %edx\n"            /* MSG_DONTWAIT */
    "   mov   $47, %eax\n"              /* recvmsg */
    "   syscall\n"
    "   movslq 24(%rbx), %r8\n"
    "   ret\n"
    "bootstrap_layout:\n"
    "   .popsection\n");
/* clang-format on */

static struct segment segment_of(const Elf64_Phdr *header)
{
    uint32_t lead = header->p_vaddr % PAGE_SIZE;
    uint32_t size = lead + header->p_filesz;
    return (struct segment){
        .size = size,
        .address = header->p_vaddr - lead,
        .offset = header->p_offset - lead,
        .protection = PROT_READ | (header->p_flags & PF_W ? PROT_WRITE : 0) |
                      (header->p_flags & PF_X ? PROT_EXEC : 0),
        .zeroes = header->p_memsz > header->p_filesz ? roundup(size, PAGE_SIZE) - size : 0,
    };
}

static bool read_layout(int fd, struct layout *layout)
{
    Elf64_Ehdr file;
    Elf64_Phdr headers[HEADER_LIMIT];
    if (pread(fd, &file, sizeof file, 0) != sizeof file || file.e_phnum > HEADER_LIMIT ||
        pread(fd, headers, sizeof headers, file.e_phoff) != sizeof headers)
        return false;
    int count = 0;
    for (const Elf64_Phdr *header = headers; header < headers + file.e_phnum; header++) {
        if (header->p_type != PT_LOAD)
            continue;
        if (count == SEGMENT_LIMIT)
            return false;
        layout->span = header->p_vaddr + header->p_memsz;
        if (header->p_filesz > 0)
            layout->segments[count++] = segment_of(header);
    }
    layout->entry = file.e_entry;
    return count > 0 && layout->entry != 0;
}

/* Every 64-bit process has the same vDSO as this one. Returns 0 if it has no room. */
static size_t place_in_vdso(size_t size)
{
    const Elf64_Ehdr *vdso = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!vdso)
        return 0;
    const Elf64_Phdr *loaded = (const Elf64_Phdr *)((const char *)vdso + vdso->e_phoff);
    size_t end = roundup(vdso->e_shoff + vdso->e_shnum * sizeof(Elf64_Shdr), PAGE_SIZE);
    return loaded->p_type == PT_LOAD && loaded->p_memsz + size <= end ? end - size : 0;
}

struct bootstrap *bootstrap_new(int fd)
{
    struct layout layout = {0};
    size_t code_size = (uintptr_t)bootstrap_layout - (uintptr_t)bootstrap_code;
    size_t size = code_size + sizeof layout;
    size_t vdso_offset = place_in_vdso(size);
    if (!vdso_offset || !read_layout(fd, &layout))
        return NULL;
    struct bootstrap *bootstrap = xmalloc(sizeof *bootstrap + size);
    bootstrap->size = size;
    bootstrap->vdso_offset = vdso_offset;
    memcpy(bootstrap->bytes, bootstrap_code, code_size);
    memcpy(bootstrap->bytes + code_size, &layout, sizeof layout);
    return bootstrap;
}

bool bootstrap_install(const struct bootstrap *bootstrap, pid_t pid,
                       const struct handover *handover)
{
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, pid, 0, &registers) < 0 || registers.cs != CODE_SEGMENT_64)
        return false;
    uint64_t vdso = facts_auxiliary(pid, AT_SYSINFO_EHDR);
    if (!vdso)
        return false;
    uint64_t start = vdso + bootstrap->vdso_offset;
    int memory = open(PROC_PATH(pid, "mem"), O_WRONLY | O_CLOEXEC);
    ssize_t written = pwrite(memory, bootstrap->bytes, bootstrap->size, start);
    close(memory);
    if (written != (ssize_t)bootstrap->size)
        return false;
    uint64_t halves[2];
    memcpy(halves, handover, sizeof halves);
    registers.r12 = halves[0];
    registers.r13 = halves[1];
    registers.r14 = registers.rip;
    registers.rip = start;
    return ptrace(PTRACE_SETREGS, pid, 0, &registers) == 0;
}

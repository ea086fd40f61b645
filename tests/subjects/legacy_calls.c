/* Syscalls through `int $0x80`, whose numbers and arguments are those of i386. */
// variants: i386-static
#include "scenario.h"

#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
    I386_OPEN = 5,
    I386_SOCKETCALL = 102,
    I386_FANOTIFY_MARK = 339,
    SOCKETCALL_CONNECT = 3,
};

/* All in the low 4 GiB. */
struct operands {
    char path[16];
    struct sockaddr_un address;
    uint32_t packed[3];
};

static int legacy_syscall(long number, long a, long b)
{
    __asm__ volatile("int $0x80" : "+a"(number) : "b"(a), "c"(b) : "memory");
    return (int)number;
}

int main(void)
{
    struct operands *low = mmap(NULL, sizeof *low, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);

    *low = (struct operands){
        "by-open",
        {AF_UNIX, "by-socketcall"},
        {socket(AF_UNIX, SOCK_DGRAM, 0), (uintptr_t)&low->address, sizeof low->address}};
    /* The kernel ignores the upper half of a register. */
    SHOW(legacy_syscall(I386_OPEN, (long)((uintptr_t)low->path | UINT64_C(7) << 32), O_RDONLY));
    SHOW(legacy_syscall(I386_SOCKETCALL, SOCKETCALL_CONNECT, (long)low->packed));
    if (sizeof(long) == 4)
        SHOW(syscall(I386_FANOTIFY_MARK, -1, 1, 1, 0, AT_FDCWD, "by-fanotify"));
    return 0;
}

/* A library that makes its syscalls itself, one of them before main. */
#include "scenario.h"

long open_inline(const char *path);

long open_inline(const char *path)
{
    return inline_syscall(SYS_openat, AT_FDCWD, (long)path, O_RDONLY);
}

__attribute__((constructor)) static void construct(void)
{
    open_inline("inline-in-constructor");
    SHOW(open("libc-in-constructor", O_RDONLY));
}

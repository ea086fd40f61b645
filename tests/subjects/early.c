/* Reaches for files before main, and before libc is ready. */
// flags: -linline
// variants: jemalloc no-pie
#include "scenario.h"

long open_inline(const char *path);

static void before_constructors(void)
{
    inline_syscall(SYS_access, (long)"inline-in-preinit", F_OK, 0);
    reach("libc-in-preinit");
}

__attribute__((used, section(".preinit_array"))) static void (*preinit)(void) = before_constructors;

int main(void)
{
    void *volatile memory = malloc(1 << 20);

    free(memory);
    SHOW(open_inline("in-main"));
}

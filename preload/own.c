/* The shim's own syscalls. */
#include "filter.h"
#include <sys/mman.h>

struct shim shim;

static OWN_FRAME long filtered_syscall(long number, long a, long b, long c, long d, long e)
{
    struct seccomp_data call = {.nr = (int)number, .args = {a, b, c, d, e}};

    return filters_allow(&call) ? cpu_syscall(number, a, b, c, d, e, 0) : -ENOSYS;
}

long own_syscall(long number, long a, long b, long c, long d, long e)
{
    if (shim.traits.filters)
        return filtered_syscall(number, a, b, c, d, e);
    return cpu_syscall(number, a, b, c, d, e, 0);
}

void *own_memory(size_t size)
{
    long address = own(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);

    return syscall_failed(address) ? NULL : (void *)address;
}

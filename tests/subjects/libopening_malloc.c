/* For LD_PRELOAD: an allocator that opens a file under its lock, and an `open` that chains. */
#include "scenario.h"

#include <dlfcn.h>

void *__libc_malloc(size_t size);

void *malloc(size_t size)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    int saved = errno;

    pthread_mutex_lock(&lock);
    (void)!openat(AT_FDCWD, "in-malloc", O_RDONLY);
    void *memory = __libc_malloc(size);
    pthread_mutex_unlock(&lock);
    errno = saved;
    return memory;
}

int open(const char *path, int flags, ...)
{
    int (*next)(const char *, int, ...) = dlsym(RTLD_NEXT, "open");

    return next(strcmp(path, "asked-for") == 0 ? "redirected" : path, flags, 0644);
}

/* Accesses that pass no libc symbol which a tracer could wrap. */
// variants: no-pie
#include "scenario.h"

#include <dlfcn.h>
#include <linux/openat2.h>
#include <locale.h>
#include <pwd.h>
#include <time.h>

static void *open_here(void *path)
{
    SHOW(inline_syscall(SYS_openat, AT_FDCWD, (long)path, O_RDONLY));
    return NULL;
}

SCENARIO(inline_everywhere)
{
    open_here("in-main");
    pthread_join(start_thread(open_here, "in-thread"), NULL);

    pid_t child = fork();
    if (child == 0) {
        open_here("in-child");
        _exit(0);
    }
    SHOW(status_of(child));

    /* The second time round the library is mapped anew. */
    for (int round = 0; round < 2; round++) {
        void *library = dlopen(arguments[0], RTLD_NOW);

        MUST(library);
        long (*open_inline)(const char *) = dlsym(library, "open_inline");
        SHOW(open_inline(round ? "in-reloaded-library" : "in-library"));
        dlclose(library);
    }
}

SCENARIO(through_syscall)
{
    struct open_how how = {.flags = O_WRONLY | O_CREAT, .mode = 0600};
    struct statx status;

    SHOW(syscall(SYS_statx, AT_FDCWD, "by-statx", 0, STATX_BASIC_STATS, &status));
    SHOW(syscall(SYS_openat2, AT_FDCWD, "by-openat2", &how, sizeof how));
}

SCENARIO(inside_libc)
{
    SHOW(getpwnam("root") != NULL);
    SHOW(setlocale(LC_ALL, "") != NULL);
    SHOW(setlocale(LC_ALL, "xx_YY.UTF-8") != NULL);
    SHOW(dlopen("libm.so.6", RTLD_NOW) != NULL);
    SHOW(dlopen("libnowhere.so", RTLD_NOW) != NULL);
    tzset();
}

int main(int argc, char **argv)
{
    return scenario_main(argc, argv);
}

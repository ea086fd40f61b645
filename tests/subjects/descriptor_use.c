/* Does to its descriptors what breaks a tracer that keeps one of its own. */
#include "scenario.h"

#include <dlfcn.h>
#include <sys/resource.h>

enum {
    LOW_LIMIT = 32
};

static void reach_here_and_after_exec(void)
{
    SHOW(open("afterwards", O_RDONLY | O_CREAT, 0600));
    execl("/proc/self/exe", "descriptor_use", "list", NULL);
    err(1, "exec");
}

SCENARIO(list)
{
    for (int fd = 0; fd < 2048; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf("%d is open\n", fd);
    reach("after-exec");
}

SCENARIO(close_all)
{
    SHOW(syscall(SYS_close_range, 3, ~0U, 0));
    reach_here_and_after_exec();
}

SCENARIO(overwrite_all)
{
    int directory = open("directory", O_RDONLY);

    for (int fd = directory + 1; fd < 1000; fd++)
        MUST(dup2(directory, fd) == fd);
    SHOW(faccessat(999, "inside", F_OK, 0));
    reach_here_and_after_exec();
}

/* Exits with 0 only if the first three opens give 0, 1 and 2. */
SCENARIO(started_with_none)
{
    for (int fd = 0; fd < 3; fd++)
        if (open("afterwards", O_RDONLY | O_CREAT, 0600) != fd)
            _exit(10 + fd);
}

static void leave_free(int count, int flags)
{
    MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){LOW_LIMIT, LOW_LIMIT}) == 0);
    while (open("/dev/null", O_RDONLY | flags) >= 0)
        continue;
    for (int i = 1; i <= count; i++)
        close(LOW_LIMIT - i);
}

SCENARIO(at_the_limit)
{
    leave_free(0, O_CLOEXEC);

    pid_t child = fork();
    if (child == 0) {
        reach("in-child");
        _exit(0);
    }
    SHOW(status_of(child));
    reach_here_and_after_exec();
}

/* ld.so needs one descriptor, and can have no more. */
SCENARIO(one_below_the_limit)
{
    leave_free(1, 0);
    SHOW(dlopen(arguments[0], RTLD_NOW) != NULL);
    execl("/proc/self/exe", "descriptor_use", "list", NULL);
    err(1, "exec");
}

int main(int argc, char **argv)
{
    return scenario_main(argc, argv);
}

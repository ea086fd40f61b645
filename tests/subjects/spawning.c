/* The ways of making a process or replacing one. Each child notes "NAME PID". */
#include "scenario.h"

#include <linux/sched.h>
#include <sched.h>
#include <spawn.h>

enum {
    PAGE = 4096,
    MANY = 5000,
    FORKS = 50,
};

static char *const to_reach[] = {"spawning", "reach_and_count", "after-exec", NULL};

static size_t count_strings(char *const *strings)
{
    size_t count = 0;

    while (strings[count])
        count++;
    return count;
}

SCENARIO(reach_and_count)
{
    reach(arguments[0]);
    printf("%zu arguments, %zu variables\n", count_strings(arguments), count_strings(environ));
}

SCENARIO(null_environment)
{
    syscall(SYS_execve, "/proc/self/exe", to_reach, NULL);
    err(1, "exec");
}

static pid_t vfork_and_exec(const char *path, const char *program)
{
    pid_t child = vfork();

    if (child == 0) {
        (void)!open(path, O_RDONLY);
        execve("/nowhere/program", to_reach, environ);
        execve(program, to_reach, environ);
        _exit(errno);
    }
    return child;
}

SCENARIO(with_vfork)
{
    static const char *const children[][2] = {
        {"succeeds", "/proc/self/exe"}, {"is-missing", "/nowhere"}, {"is-no-program", "garbage"}};
    char **variables = environ, *first = environ[0];
    size_t count = count_strings(environ);
    pid_t child;

    for (size_t i = 0; i < LENGTH(children); i++) {
        child = vfork_and_exec(children[i][0], children[i][1]);
        SHOW(status_of(child));
        note("%s %d\n", children[i][0], child);
    }
    SHOW(posix_spawn(&child, "/nowhere/program", NULL, NULL, to_reach, environ));
    SHOW(environ == variables && environ[0] == first && count_strings(environ) == count);
    reach("parent");
    note("parent %d\n", getpid());
}

static size_t mapped_pages(void)
{
    char text[64] = {0};
    int fd = open("/proc/self/statm", O_RDONLY);

    MUST(read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
    return strtoul(text, NULL, 10);
}

/* What a vfork child maps for its exec stays behind in the parent, unless someone frees it. */
SCENARIO(with_thousands)
{
    static char *argv[MANY + 4], *envp[MANY + 1];
    size_t pages = 0;
    pid_t child;

    memcpy(argv, to_reach, sizeof to_reach);
    for (int i = 0; i < MANY; i++) {
        MUST(asprintf(&envp[i], "VARIABLE_%d=value", i) > 0);
        argv[i + 3] = envp[i];
    }
    for (int round = 0; round < 20; round++) {
        MUST(posix_spawn(&child, "/proc/self/exe", NULL, NULL, argv, envp) == 0);
        SHOW(status_of(child));
        if (round == 1)
            pages = mapped_pages();
    }
    SHOW(mapped_pages() - pages);
}

/* `clone_raw` and `clone3_raw` bypass libc, which then knows nothing of the child. */
static void finish_raw_child(const char *name, long child)
{
    if (child == 0) {
        inline_syscall(SYS_access, (long)name, F_OK, 0);
        inline_syscall(SYS_exit, 7, 0, 0);
    }
    SHOW(status_of(child));
    note("%s %ld\n", name, child);
}

static int open_and_exec(void *name)
{
    inline_syscall(SYS_open, (long)name, O_RDONLY, 0);
    return inline_syscall(SYS_execve, (long)"/proc/self/exe", (long)to_reach, (long)environ);
}

static void clone_on_stack(char *name, size_t stack_size, int flags)
{
    char *guard = mmap(NULL, PAGE + stack_size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);

    MUST(guard != MAP_FAILED && mprotect(guard, PAGE, PROT_NONE) == 0);
    pid_t child = clone(open_and_exec, guard + PAGE + stack_size, flags | SIGCHLD, name);
    SHOW(status_of(child));
    note("%s %d\n", name, child);
}

SCENARIO(with_clone)
{
    struct clone_args clone_arguments = {.exit_signal = SIGCHLD};

    finish_raw_child("fork", inline_syscall(SYS_fork, 0, 0, 0));
    finish_raw_child("clone", syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
    finish_raw_child("clone3", syscall(SYS_clone3, &clone_arguments, sizeof clone_arguments));
    clone_on_stack("own-memory", 1024, 0);
    clone_on_stack("shared-memory", 1024, CLONE_VM);
    clone_on_stack("like-vfork", 1024, CLONE_VM | CLONE_VFORK);
    reach("parent");
    note("parent %d\n", getpid());
}

static atomic_bool stopping;

static void *keep_busy(void *unused)
{
    while (!stopping) {
        reach("busy");
        sched_yield();
    }
    return unused;
}

SCENARIO(among_busy_threads)
{
    pthread_t threads[4];

    for (size_t i = 0; i < LENGTH(threads); i++)
        threads[i] = start_thread(keep_busy, NULL);
    for (int i = 0; i < FORKS; i++) {
        pid_t child = fork();

        if (child == 0) {
            reach("in-child");
            _exit(0);
        }
        MUST(status_of(child) == 0);
    }
    stopping = true;
    for (size_t i = 0; i < LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
}

static void *exec_here(void *unused)
{
    execv("/proc/self/exe", to_reach);
    err(1, "exec");
    return unused;
}

SCENARIO(exec_in_a_thread)
{
    note("after-exec %d\n", getpid());
    pthread_join(start_thread(exec_here, NULL), NULL);
}

SCENARIO(daemonise)
{
    MUST(daemon(true, true) == 0);
    note("%d\n", getpid());
    wait_at_gate("gate");
    reach("in-daemon");
    puts("the daemon lives");
}

int main(int argc, char **argv)
{
    return scenario_main(argc, argv);
}

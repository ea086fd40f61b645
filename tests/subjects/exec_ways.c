/* Each scenario runs its arguments as a command, in its own way. */
// variants: static musl i386
#include "scenario.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>

enum {
    SET_MDWE = 65,
    RACERS = 6,
    STORM_EXECS = 100,
};

static void *run(void *arguments)
{
    execv(*(char **)arguments, arguments);
    err(127, "exec");
}

SCENARIO(plainly)
{
    run(arguments);
}

SCENARIO(from_thread)
{
    start_thread(run, arguments);
    pause();
}

static pthread_barrier_t all_ready;

static void *run_when_all_are_ready(void *arguments)
{
    pthread_barrier_wait(&all_ready);
    return run(arguments);
}

SCENARIO(from_all_threads)
{
    pthread_barrier_init(&all_ready, NULL, RACERS);
    for (int i = 1; i < RACERS; i++)
        start_thread(run_when_all_are_ready, arguments);
    run_when_all_are_ready(arguments);
}

SCENARIO(from_memory)
{
    int program = open(arguments[0], O_RDONLY | O_CLOEXEC);
    int memory = memfd_create("copy", MFD_CLOEXEC);

    while (sendfile(memory, program, NULL, 1 << 30) > 0)
        continue;
    SHOW(syscall(SYS_execveat, memory, "", arguments, environ, AT_EMPTY_PATH));
}

SCENARIO(at_directory)
{
    char *directory = strdup(arguments[0]);
    char *name = strrchr(directory, '/');

    *name++ = '\0';
    SHOW(syscall(SYS_execveat, open(directory, O_PATH | O_CLOEXEC), name, arguments, environ, 0));
    free(directory);
}

SCENARIO(with_pending_signals)
{
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    signal(SIGUSR2, SIG_IGN);
    raise(SIGTRAP);
    kill(getpid(), SIGCHLD);
    close(STDIN_FILENO);
    dup2(STDOUT_FILENO, 4);
    run(arguments);
}

SCENARIO(without_writable_code)
{
    if (prctl(SET_MDWE, 1, 0, 0, 0) != 0)
        errx(77, "this kernel has no PR_SET_MDWE");
    run(arguments);
}

SCENARIO(with_one_free_descriptor)
{
    MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){4, 4}) == 0);
    run(arguments);
}

/* The kernel refuses to run a file that is open for writing. The rest is the next command. */
SCENARIO(after_failure)
{
    MUST(open(arguments[0], O_WRONLY | O_CLOEXEC) >= 0);
    SHOW(execv(arguments[0], arguments));
    run(arguments + 1);
}

/* Stops, continues and signals each child all through its exec. */
SCENARIO(in_signal_storm)
{
    int failures = 0;

    for (int i = 0; i < STORM_EXECS; i++) {
        int status;
        pid_t child = fork();
        if (child == 0)
            run(arguments);
        while (waitpid(child, &status, WNOHANG) == 0) {
            kill(child, SIGWINCH);
            kill(child, SIGSTOP);
            kill(child, SIGCONT);
            usleep(i * 10);
        }
        failures += status != 0;
    }
    printf("%d failures\n", failures);
}

int main(int argc, char **argv)
{
    return scenario_main(argc, argv);
}

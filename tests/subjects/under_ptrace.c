/* What a careless ptrace engine would change. */
// variants: i386
#include "scenario.h"

#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

enum {
    KILLED_FORKERS = 40
};

static int gate[2];

static char state_of(pid_t pid)
{
    char text[256] = "";

    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    int fd = open(text, O_RDONLY);
    MUST(read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
    return strrchr(text, ')')[2];
}

static void await_sleep(pid_t pid)
{
    while (state_of(pid) != 'S')
        usleep(1000);
}

static pid_t start_child(void (*run)(void))
{
    MUST(pipe(gate) == 0);
    pid_t child = fork();
    if (child == 0) {
        run();
        _exit(0);
    }
    await_sleep(child);
    return child;
}

static void open_gate(void)
{
    MUST(write(gate[1], "", 1) == 1);
}

static void poll_gate(void)
{
    struct epoll_event event = {.events = EPOLLIN};
    int poller = epoll_create1(0);

    MUST(epoll_ctl(poller, EPOLL_CTL_ADD, gate[0], &event) == 0);
    SHOW(epoll_wait(poller, &event, 1, -1));
    reach("after-gate");
}

SCENARIO(ignored_signal)
{
    pid_t child = start_child(poll_gate);

    kill(child, SIGWINCH);
    usleep(50000);
    open_gate();
    SHOW(status_of(child));
}

static void read_gate(void)
{
    SHOW(read(gate[0], &(char){0}, 1));
}

SCENARIO(job_stop)
{
    pid_t child = start_child(read_gate);
    int status;

    kill(child, SIGSTOP);
    MUST(waitpid(child, &status, WUNTRACED) == child);
    SHOW(WSTOPSIG(status));
    open_gate();
    usleep(50000);
    SHOW(waitpid(child, &status, WNOHANG));
    kill(child, SIGCONT);
    MUST(waitpid(child, &status, 0) == child);
    printf("status %d\n", status);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    dprintf(STDOUT_FILENO, "signal %d, code %d, value %d, from parent %d\n", number, info->si_code,
            info->si_value.sival_int, info->si_pid == getppid());
    open_gate();
}

static void open_fifo(void)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};

    sigaction(SIGTRAP, &action, NULL);
    MUST(open("fifo", O_RDONLY) >= 0);
}

SCENARIO(restarted_open)
{
    MUST(mkfifo("fifo", 0600) == 0);
    pid_t child = start_child(open_fifo);

    sigqueue(child, SIGTRAP, (union sigval){.sival_int = 5});
    read_gate();
    MUST(open("./fifo", O_WRONLY) >= 0);
    SHOW(status_of(child));
}

/* A child whose parent dies in the fork is reported by nobody. */
SCENARIO(killed_in_fork)
{
    MUST(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    for (int i = 0; i < KILLED_FORKERS; i++) {
        pid_t forker = fork();
        while (forker == 0) {
            if (fork() == 0)
                _exit(0);
        }
        usleep(1000 + i * 50);
        kill(forker, SIGKILL);
        while (wait(NULL) > 0)
            continue;
    }
    puts("all ended");
}

static void admit_and_poll(void)
{
    prctl(PR_SET_PTRACER, getppid());
    poll_gate();
}

SCENARIO(attach)
{
    pid_t child = start_child(admit_and_poll);

    SHOW(ptrace(PTRACE_SEIZE, child, 0, 0));
    usleep(50000);
    open_gate();
    SHOW(status_of(child));
    reach("after-attach");
}

/* As a crash handler does. The argument is another build of this program. */
SCENARIO(call_debugger)
{
    char pid[16];

    snprintf(pid, sizeof pid, "%d", getpid());
    prctl(PR_SET_PTRACER, getpid());
    pid_t child = fork();
    if (child == 0)
        MUST(execl(arguments[0], arguments[0], "seize", pid, NULL) == 0);
    SHOW(status_of(child));
}

SCENARIO(seize)
{
    SHOW(ptrace(PTRACE_SEIZE, strtol(arguments[0], NULL, 10), 0, 0));
}

/* Its path lies in a page of the file that nothing has read yet. */
SCENARIO(mapped_path)
{
    const char *path = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, open(arguments[0], O_RDONLY), 0);

    MUST(path != MAP_FAILED);
    puts("mapped");
    SHOW(access(path, F_OK));
}

int main(int argc, char **argv)
{
    return scenario_main(argc, argv);
}

#include "host/errand.h"

#include "trace/clock.h"
#include "trace/memory.h"
#include <bsd/sys/queue.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    READ_SIZE = 65536,
    /* A child that has closed its output is a few steps from being a zombie. */
    LAST_STEPS_MS = 2,
};

struct errand {
    LIST_ENTRY(errand) link;
    pid_t pid;
    int pidfd; /* the caller's own waitpid may free the number, so signals go through this */
    int input; /* -1 once the errand is abandoned */
    bool ended;
    struct buffer output;
};

static LIST_HEAD(, errand) errands = LIST_HEAD_INITIALIZER(errands);

static void close_all_but(int low, int high)
{
    if (low > 0)
        close_range(0, low - 1, 0);
    if (high > low + 1)
        close_range(low + 1, high - 1, 0);
    close_range(high + 1, ~0U, 0);
}

void fill_standard_descriptors(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDWR);
    while (fd >= 0 && fd <= STDERR_FILENO);
    close(fd);
}

static void reset_signals(void)
{
    for (int number = 1; number < NSIG; number++) {
        /* Ignoring it drops one that the terminal sent before setsid. */
        (void)signal(number, SIG_IGN);
        (void)signal(number, SIG_DFL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void become_errand(pid_t parent, int output, int keep)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    setsid();
    LIST_INIT(&errands);
    close_all_but(keep < output ? keep : output, keep < output ? output : keep);
    if (chdir("/") < 0)
        _exit(EXIT_FAILURE);
    fill_standard_descriptors();
    reset_signals();
}

static bool spawn(struct errand *errand, errand_work *work, void *context, int output, int keep)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t parent = getpid();
    /* Having no exit signal is what hides the child from a plain waitpid. */
    errand->pid = (pid_t)syscall(SYS_clone, CLONE_PIDFD, NULL, &errand->pidfd, NULL, 0);
    if (errand->pid == 0) {
        become_errand(parent, output, keep);
        work(context, output);
        _exit(EXIT_SUCCESS);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return errand->pid > 0;
}

struct errand *errand_start(errand_work *work, void *context, int keep)
{
    errands_reap();
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return NULL;
    struct errand *errand = xcalloc(1, sizeof *errand);
    bool started = spawn(errand, work, context, ends[1], keep);
    close(ends[1]);
    if (!started) {
        close(ends[0]);
        free(errand);
        return NULL;
    }
    errand->input = ends[0];
    fcntl(errand->input, F_SETFL, O_NONBLOCK);
    LIST_INSERT_HEAD(&errands, errand, link);
    return errand;
}

int errand_descriptor(const struct errand *errand)
{
    return errand->input;
}

static void gather(struct errand *errand)
{
    for (;;) {
        ssize_t got = read(errand->input, buffer_reserve(&errand->output, READ_SIZE), READ_SIZE);
        errand->output.length += got > 0 ? got : 0;
        buffer_string(&errand->output);
        errand->ended = got == 0;
        if (got <= 0)
            return;
    }
}

bool readable_within(int fd, int64_t timeout_ns)
{
    struct pollfd wanted = {.fd = fd, .events = POLLIN};
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    for (int64_t left = timeout_ns; left >= 0;
         left = timeout_ns - (clock_ns(CLOCK_MONOTONIC) - began)) {
        int ready = ppoll(&wanted, 1, &(struct timespec){left / SECOND, left % SECOND}, NULL);
        if (ready >= 0 || errno != EINTR)
            return ready > 0;
    }
    return false;
}

bool errand_wait(struct errand *errand, int64_t timeout_ns)
{
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    do
        gather(errand);
    while (!errand->ended &&
           readable_within(errand->input, timeout_ns - (clock_ns(CLOCK_MONOTONIC) - began)));
    return errand->ended;
}

const char *errand_output(const struct errand *errand, size_t *size)
{
    if (size)
        *size = errand->output.length;
    return errand->output.data ? errand->output.data : "";
}

/* True once the child is no more, whoever reaped it. */
static bool reap(const struct errand *errand, int options)
{
    siginfo_t info = {0};
    if (waitid(P_PIDFD, errand->pidfd, &info, WEXITED | WNOHANG | __WALL | options) < 0)
        return true;
    return info.si_pid != 0 && !(options & WNOWAIT);
}

void errands_reap(void)
{
    struct errand *errand;
    struct errand *next;
    LIST_FOREACH_SAFE (errand, &errands, link, next) {
        if (errand->input < 0 && reap(errand, 0)) {
            LIST_REMOVE(errand, link);
            close(errand->pidfd);
            free(errand);
        }
    }
}

void errand_end(struct errand *errand)
{
    if (!errand)
        return;
    pidfd_send_signal(errand->pidfd, SIGKILL, NULL, 0);
    if (errand->ended)
        poll(&(struct pollfd){.fd = errand->pidfd, .events = POLLIN}, 1, LAST_STEPS_MS);
    close(errand->input);
    errand->input = -1;
    buffer_free(&errand->output);
    errands_reap();
}

bool errand_owns(pid_t pid)
{
    struct errand *errand;
    LIST_FOREACH (errand, &errands, link) {
        if (errand->pid != pid)
            continue;
        /* If the caller has just reaped it, the number may next be someone else's. */
        if (reap(errand, WNOWAIT))
            errand->pid = -1;
        return true;
    }
    return false;
}

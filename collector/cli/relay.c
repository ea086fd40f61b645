#include "cli/relay.h"
#include "capture/run.h"
#include "host/errand.h"
#include "trace/clock.h"
#include "trace/memory.h"
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define WITNESS_WAIT (200 * MILLISECOND)

static const int from_terminal[] = {SIGINT, SIGQUIT, SIGTSTP, SIGWINCH, SIGHUP, SIGCONT};
static const int from_others[] = {SIGTERM, SIGUSR1,   SIGUSR2, SIGALRM, SIGURG,
                                  SIGPWR,  SIGVTALRM, SIGPROF, SIGABRT};
/* The collector must go on whatever happens to the terminal, stderr or the disk. */
static const int ignored[] = {SIGTTIN, SIGTTOU, SIGPIPE, SIGXFSZ};
static const int taken_by_run[] = {SIGCHLD, SIGIO};

static struct {
    sigset_t relayed;
    sigset_t first_mask;
    sigset_t first_ignored;
    sigset_t changed;
    pid_t child;
    pid_t witness;
    int witness_socket;
    bool asked_to_stop;
} relay;

static struct {
    volatile sig_atomic_t came;
    volatile pid_t sender; /* 0 for the kernel */
} arrivals[NSIG];

static void on_signal(int number, siginfo_t *info, void *unused)
{
    (void)unused;
    arrivals[number].sender = info->si_code == SI_KERNEL ? 0 : info->si_pid;
    arrivals[number].came = true;
    run_wake();
}

/*
 * Nothing tells a signal that was sent to fstrace from one sent to its whole process group. So a
 * witness in the group holds all its signals, and says on request who sent it one.
 */
static _Noreturn void be_witness(int socket, pid_t parent)
{
    int number;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "signal-witness");
    dup2(socket, STDIN_FILENO);
    close_range(STDIN_FILENO + 1, ~0U, 0);
    while (getppid() == parent && read(STDIN_FILENO, &number, sizeof number) == sizeof number) {
        siginfo_t info = {.si_pid = -1};
        sigset_t wanted;

        sigemptyset(&wanted);
        sigaddset(&wanted, number);
        sigtimedwait(&wanted, &info, &(struct timespec){0});
        send(STDIN_FILENO, &info.si_pid, sizeof info.si_pid, MSG_NOSIGNAL);
    }
    _exit(0);
}

/* Without an exit signal it is no child that the run waits for. */
static void start_witness(void)
{
    pid_t parent = getpid();
    int ends[2] = {-1, -1};

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0)
        relay.witness = (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, 0);
    if (ends[0] >= 0 && relay.witness == 0)
        be_witness(ends[1], parent);
    close(ends[1]);
    relay.witness_socket = ends[0];
}

static bool witness_got(int number, pid_t sender)
{
    pid_t witnessed = -1;

    while (recv(relay.witness_socket, &witnessed, sizeof witnessed, MSG_DONTWAIT) > 0)
        witnessed = -1;
    return send(relay.witness_socket, &number, sizeof number, MSG_NOSIGNAL) > 0 &&
           readable_within(relay.witness_socket, WITNESS_WAIT) &&
           recv(relay.witness_socket, &witnessed, sizeof witnessed, 0) > 0 && witnessed == sender;
}

static void add_all(sigset_t *set, const int *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sigaddset(set, numbers[i]);
}

void relay_open(void)
{
    add_all(&relay.relayed, from_terminal, COUNT_OF(from_terminal));
    add_all(&relay.relayed, from_others, COUNT_OF(from_others));
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&relay.relayed, number);
    relay.changed = relay.relayed;
    add_all(&relay.changed, ignored, COUNT_OF(ignored));
    add_all(&relay.changed, taken_by_run, COUNT_OF(taken_by_run));
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;

        if (sigismember(&relay.changed, number) && sigaction(number, NULL, &action) == 0 &&
            action.sa_handler == SIG_IGN)
            sigaddset(&relay.first_ignored, number);
    }
    sigprocmask(SIG_BLOCK, &relay.relayed, &relay.first_mask);
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        signal(ignored[i], SIG_IGN);
    start_witness();
    sigprocmask(SIG_SETMASK, &relay.first_mask, NULL);
}

pid_t relay_fork(void)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};

    sigprocmask(SIG_BLOCK, &relay.changed, NULL);
    relay.child = fork();
    for (int number = 1; number < NSIG; number++) {
        if (relay.child == 0 && sigismember(&relay.changed, number) &&
            !sigismember(&relay.relayed, number))
            signal(number, sigismember(&relay.first_ignored, number) ? SIG_IGN : SIG_DFL);
        else if (relay.child > 0 && sigismember(&relay.relayed, number))
            sigaction(number, &action, NULL);
    }
    if (relay.child == 0)
        sigprocmask(SIG_SETMASK, &relay.first_mask, NULL);
    else
        sigprocmask(SIG_UNBLOCK, &relay.changed, NULL);
    return relay.child;
}

/* Untraced, a child that makes itself a group's leader would still lead the shell's job. */
static void forward(int number, pid_t sender)
{
    pid_t group = getpgid(relay.child);

    if (!witness_got(number, sender))
        kill(relay.child, number);
    else if (group == relay.child && getpgrp() == getpid())
        kill(-group, number);
    if (number == SIGTSTP || number == SIGCONT)
        relay.asked_to_stop = number == SIGTSTP;
}

int relay_next(void)
{
    for (int number = 1; number < NSIG; number++) {
        if (arrivals[number].came) {
            arrivals[number].came = false;
            return number;
        }
    }
    return 0;
}

void relay_forward(void)
{
    for (int number; (number = relay_next());)
        forward(number, arrivals[number].sender);
}

static void raise_by_default(int number)
{
    struct sigaction handled;
    sigset_t only;

    sigemptyset(&only);
    sigaddset(&only, number);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &handled);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    sigaction(number, &handled, NULL);
}

/* Whoever sends SIGSTOP to the child alone will continue it alone, too. */
void relay_child_stopped(int number)
{
    relay_forward();
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU ||
        (number == SIGSTOP && relay.asked_to_stop))
        raise_by_default(number == SIGSTOP ? SIGTSTP : number);
}

void relay_close(void)
{
    if (relay.witness > 0)
        kill(relay.witness, SIGKILL);
}

void relay_reap(void)
{
    if (relay.witness > 0)
        waitpid(relay.witness, NULL, __WCLONE);
}

int relay_status(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0);
    raise_by_default(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

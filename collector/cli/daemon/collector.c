#include "cli/daemon/collector.h"

#include "capture/socket.h"
#include "cli/daemon/reporter.h"
#include "host/origin.h"
#include "trace/bytes.h"
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    JOINER_FD = STDERR_FILENO + 1,
    LINK_FD,
};

struct observers {
    struct stalls *stalls;
    struct reporter *reporter;
    bool heard_from_run;
};

static volatile sig_atomic_t stopping;

static void stop(int number)
{
    (void)number;
    stopping = true;
    run_wake();
}

static void observe(void *context, const struct trace_event *event)
{
    struct observers *observers = context;
    observers->heard_from_run |= event->process != NULL;
    if (observers->stalls)
        stalls_observe(observers->stalls, event);
    if (observers->reporter)
        reporter_observe(observers->reporter, event);
}

/* A collector may outlive the daemon, so it must not keep its socket, its stdout or its links. */
static void leave_daemon(int joiner_fd, int link_fd)
{
    setsid();
    int link_copy = fcntl(link_fd, F_DUPFD, LINK_FD + 1);
    int joiner_copy = fcntl(joiner_fd, F_DUPFD, LINK_FD + 1);
    dup3(joiner_copy, JOINER_FD, O_CLOEXEC);
    dup3(link_copy, LINK_FD, O_CLOEXEC);
    int null = open("/dev/null", O_RDWR);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    close_range(LINK_FD + 1, ~0U, 0);
}

static void stop_on_signals(void)
{
    static const int signals[] = {SIGTERM, SIGINT, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = stop, .sa_flags = SA_RESTART},
                  NULL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static struct run *open_run(const struct joiner *joiner, int64_t stall_ns,
                            struct observers *observers)
{
    struct origin origin = origin_of(joiner->pid);
    struct trace_run facts = {
        .program = *joiner->program ? bytes_of(joiner->program) : origin.program,
        .cwd = origin.cwd,
        .home = origin.home,
        .tmpdir = origin.tmpdir.data ? origin.tmpdir : bytes_of(P_tmpdir),
        .stall_ns = stall_ns,
    };
    return run_open(
        &(struct run_options){.facts = facts, .observe = observe, .context = observers});
}

/* An empty trace would pass every check. */
static void store_that_nobody_joined(struct run *run)
{
    struct bytes reason = bytes_of("the process did not join, and was not traced");
    run_store(run,
              &(struct trace_event){.type = EVENT_GAP, .time = run_now(run), .gap.reason = reason});
}

static int collect(const struct joiner *joiner, const struct stalls_options *options)
{
    struct observers observers = {0};
    stop_on_signals();
    struct run *run = open_run(joiner, options->stall_ns, &observers);
    if (!run)
        return EXIT_FAILURE;
    observers.reporter = reporter_open(LINK_FD, run, joiner->pid, options->arguments);
    observers.stalls = stalls_open(run, options);
    run_expect(run, joiner->pid);
    reporter_step(observers.reporter, observers.stalls);

    bool sent = socket_send_descriptor(JOINER_FD, run_channel(run));
    close(JOINER_FD);
    while (sent && !stopping && run_has_processes(run)) {
        run_step(run);
        stalls_step(observers.stalls);
        reporter_step(observers.reporter, observers.stalls);
    }

    if (!observers.heard_from_run)
        store_that_nobody_joined(run);
    stalls_close(observers.stalls);
    observers.stalls = NULL;
    reporter_close(observers.reporter, run_close(run));
    return EXIT_SUCCESS;
}

pid_t collector_start(const struct joiner *joiner, int link_fd,
                      const struct stalls_options *options)
{
    pid_t child = fork();
    if (child == 0) {
        leave_daemon(joiner->fd, link_fd);
        _exit(collect(joiner, options));
    }
    return child;
}

/* Each signal reaches the subject once, from a terminal or through fstrace. */
#include "support/e2e.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <utmp.h>

E2E_SUITE(terminal);

static int master;
static const char *slave_name;
static const char *screen = "";

static void attach_terminal(void)
{
    login_tty(open(slave_name, O_RDWR));
}

static bool screen_shows(const char *text)
{
    char block[4096];

    for (ssize_t count; (count = read(master, block, sizeof block)) > 0;)
        screen = fmt("%s%.*s", screen, (int)count, block);
    return strstr(screen, text);
}

static void type(const char *keys)
{
    cr_assert(write(master, keys, strlen(keys)) > 0);
}

static void await_logged(const char *text)
{
    WAIT_UNTIL(strstr(scratch_read("log", NULL), text));
}

static const char *session_with(const char *prefix)
{
    master = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
    if (master < 0 || unlockpt(master) != 0)
        cr_skip_test("cannot have a terminal");
    slave_name = ptsname(master);
    screen = "";
    unlink("log");

    struct job *shell =
        START(ARGS("bash", "--norc", "--noediting", "-i"), .prepare = attach_terminal);
    type(fmt("%s %s >log\n", prefix, subject("signal_log")));
    await_logged("ready");
    type("\003");
    await_logged("INT");
    type("\034");
    await_logged("QUIT");
    ioctl(master, TIOCSWINSZ, &(struct winsize){.ws_row = 30, .ws_col = 90});
    await_logged("WINCH");
    type("first\n");
    await_logged("first");
    type("\032");
    WAIT_UNTIL(screen_shows("Stopped"));
    type("fg; echo status $? >>log; exit\n");
    await_logged("CONT");
    type("second\nquit\n");
    job_wait(shell);
    close(master);
    return scratch_read("log", NULL);
}

Test(terminal, interrupt_quit_resize_suspend_and_resume)
{
    const char *expected =
        "ready\nINT\nQUIT\nWINCH\nread first\nTSTP\nCONT\nread second\nstatus 7\n";

    cr_assert_str_eq(session_with(""), expected);

    const char *traced = session_with("fstrace -q --stall 1h --");
    cr_assert_str_eq(traced, expected, "%s", traced);
}

static void send_signals(struct job *job, pid_t target)
{
    static const int numbers[] = {SIGTERM, SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGALRM, SIGWINCH};

    job_await_output(job, "ready");
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        kill(target, numbers[i]);
        job_await_output(job, sigabbrev_np(numbers[i]));
    }
    kill(job->pid, SIGUSR2);
}

static void signal_the_process(struct job *job)
{
    send_signals(job, job->pid);
}

static void signal_the_group(struct job *job)
{
    send_signals(job, -job->pid);
}

Test(terminal, signals_to_fstrace_are_passed_on)
{
    job_expect(SAME_WITH(ARGS(subject("signal_log")), .meanwhile = signal_the_process), 7);
}

Test(terminal, signals_to_the_process_group_arrive_once)
{
    job_expect(SAME_WITH(ARGS(subject("signal_log")), .meanwhile = signal_the_group), 7);
}

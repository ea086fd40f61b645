#include "host/errand.h"

#include "support/e2e.h"
#include "trace/clock.h"
#include <errno.h>
#include <fcntl.h>

E2E_SUITE(errand);

static const int64_t long_enough = JOB_SECONDS * SECOND;

static void write_much(void *context, int output)
{
    for (int i = 0; i < 100000; i++)
        dprintf(output, "%s", (const char *)context);
}

static void tell_pid_and_stay(void *context, int output)
{
    (void)context;
    dprintf(output, "%d", getpid());
    pause();
}

static pid_t pid_of(struct errand *errand)
{
    WAIT_UNTIL(errand_wait(errand, 0) || *errand_output(errand, NULL));
    return (pid_t)strtol(errand_output(errand, NULL), NULL, 10);
}

Test(errand, gives_more_output_than_a_pipe_holds)
{
    struct errand *errand = errand_start(write_much, "abc", -1);
    size_t size;
    cr_assert(errand_wait(errand, long_enough));
    const char *output = errand_output(errand, &size);
    cr_assert_eq(size, 300000);
    cr_assert_eq(strlen(output), size);
    errand_end(errand);
}

Test(errand, holds_nothing_of_its_caller)
{
    int kept[2];
    int other[2];
    cr_assert(pipe2(kept, O_NONBLOCK) == 0 && pipe2(other, O_NONBLOCK) == 0);
    struct errand *errand = errand_start(tell_pid_and_stay, NULL, kept[1]);
    pid_t pid = pid_of(errand);
    close(kept[1]);
    close(other[1]);
    char text[8] = "";
    cr_assert_eq(read(other[0], text, 1), 0);
    cr_assert(read(kept[0], text, 1) < 0 && errno == EAGAIN);
    cr_assert_eq(getsid(pid), pid);
    scratch_files_as_root(true);
    cr_assert_eq(readlink(fmt("/proc/%d/cwd", pid), text, sizeof text), 1);
    errand_end(errand);
}

Test(errand, is_abandoned_without_a_zombie)
{
    struct errand *errand = errand_start(tell_pid_and_stay, NULL, -1);
    pid_t pid = pid_of(errand);
    cr_assert_not(errand_wait(errand, MILLISECOND));
    cr_assert(errand_owns(pid));
    cr_assert(waitpid(pid, NULL, WNOHANG) < 0 && errno == ECHILD);
    errand_end(errand);
    WAIT_UNTIL((errands_reap(), process_state(pid) == 0));
    cr_assert_not(errand_owns(pid));
}

Test(errand, does_not_inherit_ignored_or_blocked_signals)
{
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    sigprocmask(SIG_BLOCK, &term, NULL);
    signal(SIGTERM, SIG_IGN);
    struct errand *errand = errand_start(tell_pid_and_stay, NULL, -1);
    pid_t pid = pid_of(errand);
    kill(pid, SIGTERM);
    cr_assert_eq(waitpid(pid, NULL, __WALL), pid);
    cr_assert(errand_owns(pid));
    cr_assert_not(errand_owns(pid), "the number is free again");
    errand_end(errand);
}

static void start_another(void *context, int output)
{
    struct errand *inner = errand_start(tell_pid_and_stay, context, -1);
    readable_within(errand_descriptor(inner), long_enough);
    errand_wait(inner, 0);
    dprintf(output, "%s", errand_output(inner, NULL));
}

Test(errand, dies_with_its_caller)
{
    struct errand *outer = errand_start(start_another, NULL, -1);
    pid_t inner = pid_of(outer);
    cr_assert_gt(inner, 0);
    WAIT_UNTIL(process_state(inner) == 0 || process_state(inner) == 'Z');
    errand_end(outer);
}

/* `fstrace hang --pid`, on processes that nobody traced. */
#include "support/hangs.h"

#include <sys/syscall.h>

E2E_SUITE(hang_untraced);

static void require_sight_of_calls(void)
{
    if (strtol(scratch_read("/proc/sys/kernel/yama/ptrace_scope", NULL), NULL, 10) > 0)
        cr_skip_test("Yama hides the calls of other processes; `make check-vm` covers that");
}

Test(hang_untraced, names_the_path_the_way_and_the_mount)
{
    require_sight_of_calls();
    struct slow_mount *mount = SLOW_MOUNT();

    SH("ln -s %s link", mount->point);
    struct job *job = START(ARGS("sh", "-c", "cat link/held; :"));

    WAIT_UNTIL(process_blocked_in(job->pid, SYS_wait4));
    const cJSON *report = await_blocked(job->pid, 1);

    ASSERT_AT(report, "blocked.0.syscall", "openat");
    ASSERT_AT(report, "blocked.0.path", scratch_path("link/held"));
    ASSERT_AT(report, "blocked.0.real", fmt("%s/held", mount->point));
    ASSERT_AT(report, "blocked.0.symlinks.0.path", scratch_path("link"));
    ASSERT_AT(report, "blocked.0.mount.point", mount->point);
    ASSERT_AT(report, "blocked.0.chain.0.pid", fmt("%d", job->pid));
    ASSERT_AT(report, "waits.0.waits_on", "a child process");
    ASSERT_AT(report, "complete", "true");
    cr_assert_eq(strchr(slow_mount_requests(mount), '\n')[1], '\0', "only cat may have asked");
}

Test(hang_untraced, puts_the_first_waiter_before_its_queue)
{
    struct slow_mount *mount = SLOW_MOUNT();
    struct job *job = START(ARGS(subject("stuck"), "crowd", fmt("%s/name", mount->point)));
    const cJSON *report = await_blocked(job->pid, 40);
    const char *asker = strrchr(slow_mount_requests(mount), ' ');

    ASSERT_AT(report, "blocked.0.tid", fmt("%ld", strtol(asker, NULL, 10)));
    ASSERT_AT(report, "blocked.39.behind.tid", fmt("%ld", strtol(asker, NULL, 10)));
}

Test(hang_untraced, names_a_locks_holder)
{
    struct job *holder = START(ARGS(subject("stuck"), "hold_record_lock", "lock"));

    job_await_output(holder, "held");
    const cJSON *report =
        await_blocked(START(ARGS(subject("stuck"), "hold_record_lock", "lock"))->pid, 1);

    ASSERT_AT(report, "blocked.0.path", scratch_path("lock"));
    ASSERT_AT(report, "blocked.0.holder.pid", fmt("%d", holder->pid));
}

Test(hang_untraced, names_the_file_of_a_read_and_of_a_fault)
{
    struct slow_mount *mount = SLOW_MOUNT(.operations = "read");
    const char *const ways[] = {"in_read", "in_fault"};

    for (int i = 0; i < 2; i++) {
        const char *file = file_on(mount, ways[i]);
        struct job *job = START(ARGS(subject("stuck"), ways[i], file));

        ASSERT_AT(await_blocked(job->pid, 1), "blocked.0.path", file);
    }
}

Test(hang_untraced, ordinary_waits_are_not_blocked)
{
    struct job *job = START(ARGS(subject("stuck"), "wait_ordinarily", "-"));

    job_await_output(job, "waiting");
    cr_assert_eq(count_at(HANG(0, "--pid", fmt("%d", job->pid)), "waits"), 9);
    ASSERT_CONTAINS(FSTRACE("hang", "--pid", fmt("%d", job->pid))->out, "No file call is pending.");
    cr_assert(job_running(job));
}

Test(hang_untraced, says_what_it_may_not_read)
{
    mkfifo("fifo", 0666);
    struct job *job = START(ARGS("cat", "fifo"), .as_root = true);

    WAIT_UNTIL(process_state(job->pid) == 'S');
    struct job *hang = job_expect(FSTRACE("hang", "--pid", fmt("%d", job->pid)), 2);

    ASSERT_CONTAINS(hang->err, "not allowed to read");
    ASSERT_LACKS(hang->out, "No file call");
}

Test(hang_untraced, a_missing_process_is_an_error)
{
    pid_t ended = RUN("true")->pid;

    ASSERT_CONTAINS(job_expect(FSTRACE("hang", "--pid", fmt("%d", ended)), 2)->err, "no process");
}

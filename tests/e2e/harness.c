/* The harness itself: other tests mean little if it does not do what it says. */
#include "support/e2e.h"

#include <sys/syscall.h>

E2E_SUITE(harness);

Test(harness, captures_output_and_status)
{
    struct job *job =
        RUN_WITH(ARGS("sh", "-c", "cat; echo $A >&2; exit 3"), .input = "in", .env = ARGS("A=b"));

    cr_assert_str_eq(job->out, "in");
    cr_assert_str_eq(job->err, "b\n");
    cr_assert_eq(job->code, 3);
}

Test(harness, commands_and_files_belong_to_an_unprivileged_user)
{
    scratch_write("a/b", "text");
    cr_assert_neq(scratch_user(), 0);
    cr_assert_str_eq(SH("id -u; stat -c %%u a a/b")->out,
                     fmt("%d\n%d\n%d\n", scratch_user(), scratch_user(), scratch_user()));
}

Test(harness, waits_for_a_background_job_and_kills_it)
{
    mkfifo("fifo", 0600);
    struct job *job = START(ARGS("sh", "-c", "echo started; exec cat fifo"));

    job_await_output(job, "started");
    WAIT_UNTIL(process_blocked_in(job->pid, SYS_openat));
    job_expect(job_kill(job, SIGTERM), 128 + SIGTERM);
}

Test(harness, a_mount_holds_its_answers_until_it_is_released)
{
    struct slow_mount *mount = SLOW_MOUNT(.operations = "open", .name = "held");

    SH("cd %s; echo 1 >held; echo 2 >free", mount->backing);
    cr_assert_str_eq(SH("cd %s; stat -c %%s held; cat free", mount->point)->out, "2\n2\n");

    struct job *job = START(ARGS("cat", fmt("%s/held", mount->point)));
    WAIT_UNTIL(strstr(slow_mount_requests(mount), "open /held"));
    cr_assert(job_running(job));
    slow_mount_release(mount);
    cr_assert_str_eq(job_expect(job, 0)->out, "1\n");
}

Test(harness, only_an_abort_ends_the_wait_for_a_dead_mount)
{
    struct slow_mount *mount = SLOW_MOUNT();
    struct job *job = START(ARGS("stat", fmt("%s/a", mount->point)));

    WAIT_UNTIL(strstr(slow_mount_requests(mount), "getattr /a"));
    kill(job->pid, SIGKILL);
    WAIT_UNTIL(process_state(job->pid) == 'D');
    slow_mount_abort(mount);
    job_expect(job, 128 + SIGKILL);
}

Test(harness, a_signal_ends_the_wait_for_a_deaf_mount)
{
    struct slow_mount *mount = SLOW_MOUNT(.deaf = true);
    struct job *job = START(ARGS("stat", fmt("%s/a", mount->point)));

    WAIT_UNTIL(process_blocked_in(job->pid, SYS_statx));
    job_expect(job_kill(job, SIGKILL), 128 + SIGKILL);
    cr_assert_str_empty(slow_mount_requests(mount));
}

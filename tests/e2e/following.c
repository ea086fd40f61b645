/* Descriptors, directories and children that the collector must keep track of. */
#include "support/e2e.h"

#include <fcntl.h>

E2E_SUITE(following);

static void open_secret_as_7(void)
{
    dup2(open("secret", O_RDONLY | O_CLOEXEC), 7);
}

static void check_secret_is_read(const char *script)
{
    struct job *job = START_TRACED(ARGS("sh", "-c", script), .prepare = open_secret_as_7);

    ASSERT_ONCE(complete_log_of(job_wait(job)), .real = scratch_path("secret"), .kind = "read");
}

Test(following, an_inherited_descriptor_that_is_opened_anew)
{
    scratch_write("secret", "");
    cr_assert(symlink("/dev/fd/7", "link") == 0);
    check_secret_is_read("cat /dev/stdin <&7");
    check_secret_is_read("cat link");
    check_secret_is_read("(exec cat /proc/$$/fd/7 7<&-); :");
}

Test(following, a_received_descriptor_that_is_opened_as_dev_stdin)
{
    scratch_write("secret", "");
    ASSERT_ONCE(SAME_AND_COMPLETE(subject("following"), "received_as_stdin"), .arg = "/dev/stdin",
                .real = scratch_path("secret"));
}

Test(following, children_that_first_run_long_after_their_fork)
{
    cJSON *log = SAME_AND_COMPLETE(subject("following"), "late_children", "600");

    ASSERT_RECORDS(log, 600, .path = scratch_path("before/in-child"));
}

Test(following, a_child_that_is_forgotten_before_it_runs_is_a_gap)
{
    cJSON *log = log_of(job_expect(TRACED(subject("following"), "forgotten_child"), 0)->trace);

    ASSERT_NONE(log, .path = scratch_path("in-child"));
    ASSERT_ONCE(log, .type = "gap", .reason = "the start of this process was not recorded");
}

Test(following, an_open_file_that_is_renamed)
{
    cJSON *log = SAME_AND_COMPLETE(subject("following"), "renamed_while_open");

    ASSERT_ONCE(log, .syscall = "fchmod", .path = scratch_path("new"));
}

Test(following, more_threads_making_symlinks_than_there_are_answer_slots)
{
    cJSON *log = SAME_AND_COMPLETE(subject("following"), "symlinks_at_once");

    ASSERT_RECORDS(log, 3000, .syscall = "symlink", .outcome = "ok");
}

Test(following, a_symlink_made_while_the_collector_is_stopped_is_a_gap)
{
    struct job *job = START_TRACED(ARGS(subject("following"), "symlink_after_gate"));

    gate_await("gate");
    collector_stop(job);
    gate_open("gate");
    job_await_output(job, "linked");
    collector_continue(job);
    ASSERT_ONCE(log_of(job_expect(job, 0)->trace), .type = "gap", .reason = "symlinks or mounts*");
}

Test(following, a_directory_that_is_renamed_under_a_reader)
{
    SAME_AND_COMPLETE(subject("following"), "renamed_under_a_reader");
}

static struct job *traced_with_file_size_limit(const char *limit)
{
    return RUN("prlimit", fmt("--fsize=%s", limit), fstrace_program(), "-q", "-o", "trace", "--",
               "sh", "-c", "ulimit -f");
}

Test(following, under_a_small_limit_on_file_sizes)
{
    cr_assert_str_eq(job_expect(traced_with_file_size_limit("512000:"), 0)->out, "1000\n");
    ASSERT_CONTAINS(job_expect(traced_with_file_size_limit("512000"), 125)->err, "ulimit -f");
}

Test(following, an_abort_from_a_supervisor_is_passed_on)
{
    job_expect(
        TRACED("sh", "-c", "trap 'exit 3' ABRT; kill -ABRT $PPID; while :; do sleep 0.05; done"),
        3);
}

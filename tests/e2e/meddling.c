/* A subject that damages the shared memory, and another user who wants in. */
#include "support/e2e.h"

enum {
    OTHER_USER = 65533
};

E2E_SUITE(meddling);

static void check_scribbling(const char *part, const char *filler, const char *seed)
{
    struct job *job = START_TRACED(ARGS(subject("meddler"), "scribble", part, filler, seed));

    gate_await("before");
    collector_stop(job);
    gate_open("before");
    gate_await("after");
    collector_continue(job);
    gate_open("after");
    cr_assert_str_empty(job_expect(job, 0)->err);
    ASSERT_SOME(log_of(job->trace), .type = "gap");
}

static void check_all_fillers(const char *part)
{
    check_scribbling(part, "0", "0");
    check_scribbling(part, "0xff", "0");
    check_scribbling(part, "1", "0");
    check_scribbling(part, "random", "1");
    check_scribbling(part, "random", "2");
}

Test(meddling, scribbling_over_the_records_is_a_gap)
{
    check_all_fillers("records");
}

Test(meddling, scribbling_over_the_control_page_is_a_gap)
{
    check_all_fillers("control");
}

Test(meddling, scribbling_over_everything_is_a_gap)
{
    check_all_fillers("all");
}

Test(meddling, flipped_bits_leave_a_readable_trace)
{
    for (int seed = 1; seed <= 3; seed++) {
        struct job *job = TRACED(subject("meddler"), "flip_bits", fmt("%d", seed));

        job_expect(FSTRACE("report", job_expect(job, 0)->trace), 0);
    }
}

static struct job *as_other_user(const char *const *argv)
{
    return RUN_WITH(argv, .as_user = OTHER_USER);
}

Test(meddling, another_user_cannot_join_a_run)
{
    require_root("to be another user");

    struct job *job = START_TRACED(ARGS(subject("meddler"), "tell_run"));
    gate_await("gate");

    const char *const *join = ARGS(subject("meddler"), "join", scratch_read("notes", NULL));
    cr_assert_str_eq(RUN_WITH(join)->out, "admitted\n");
    cr_assert_str_eq(as_other_user(join)->out, "refused\n");
    ASSERT_CONTAINS(as_other_user(ARGS("ls", fmt("/proc/%d/fd", job->pid)))->err, "denied");
    gate_open("gate");
    job_expect(job, 0);
}

Test(meddling, another_user_cannot_read_a_trace_or_write_a_plan)
{
    const char *store = getenv("FSTRACE_DIR");

    SH("umask 0; fstrace -q -o trace -- true; fstrace -q -- true");
    ASSERT_CONTAINS(as_other_user(ARGS("cat", "trace"))->err, "denied");
    ASSERT_CONTAINS(as_other_user(ARGS("ls", store))->err, "denied");
    ASSERT_CONTAINS(as_other_user(ARGS("touch", fmt("%s/planted", store)))->err, "denied");
}

static void assert_store_is_refused(const char *store)
{
    struct job *job = RUN_WITH(ARGS("fstrace", "-o", "trace", "--", "touch", "started"),
                               .env = ARGS(fmt("FSTRACE_DIR=%s", store)));

    ASSERT_CONTAINS(job_expect(job, 125)->err, store);
    cr_assert(access("started", F_OK) != 0);
}

Test(meddling, a_store_in_which_another_user_could_plant_a_plan_is_refused)
{
    SH("mkdir -m 777 open");
    assert_store_is_refused(scratch_path("open"));
    job_expect(as_other_user(ARGS("mkdir", "-m", "755", "open/theirs")), 0);
    assert_store_is_refused(scratch_path("open/theirs"));
}

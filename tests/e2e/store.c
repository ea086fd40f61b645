#include "support/e2e.h"

E2E_SUITE(store);

static const cJSON *stored_traces(void)
{
    return cJSON_GetObjectItem(json_of(SH("fstrace traces --json")), "traces");
}

static void assert_never_starts(struct job *job, const char *cause)
{
    ASSERT_CONTAINS(job_expect(job, 125)->err, cause);
    cr_assert_str_empty(job->out);
}

static struct job *record_to(const char *path)
{
    return FSTRACE("-o", path, "--", "echo", "ran");
}

Test(store, runs_are_listed_in_order_and_the_last_is_the_default)
{
    cr_assert_eq(cJSON_GetArraySize(stored_traces()), 0);
    SH("fstrace -q -- true; fstrace -q -- sh -c 'test -e marker || exit 3' || :");
    const cJSON *traces = stored_traces();
    const cJSON *last = cJSON_GetArrayItem(traces, 1);
    cr_assert_eq(cJSON_GetArraySize(traces), 2);
    cr_assert_str_eq(string_at(last, "program"), "sh");
    cr_assert_str_eq(string_at(last, "state"), "whole");
    cr_assert_eq(number_at(last, "status"), 3);
    cJSON *log = json_lines_of(SH("fstrace log --json"));
    ASSERT_ONCE(log, .arg = "marker");
    cr_assert_eq(number_at(last, "accesses"), COUNT_RECORDS(log, .type = "access"));
    ASSERT_CONTAINS(SH("fstrace traces")->out, fmt("exit 3  %s\n", string_at(last, "path")));
}

Test(store, a_run_is_live_until_its_collector_is_killed)
{
    struct job *run = START(ARGS("fstrace", "-q", "--", "sh", "-c", "echo begun; exec sleep 999"));
    job_await_output(run, "begun");
    cr_assert_str_eq(string_at(stored_traces()->child, "state"), "live");
    job_kill(run, SIGKILL);
    WAIT_UNTIL(strcmp(string_at(stored_traces()->child, "state"), "cut") == 0);
}

Test(store, fifty_runs_at_once_get_fifty_traces)
{
    SH("for i in $(seq 50); do fstrace -q -- true & done; wait");
    cr_assert_str_eq(SH("fstrace traces | grep -c 'exit 0'")->out, "50\n");
}

Test(store, the_store_and_its_traces_are_private)
{
    const char *modes = SH("umask 0; export FSTRACE_DIR=new/store; fstrace -q -- true;"
                           ": >named; fstrace -q -o named -- true;"
                           "stat -c %%a new/store new/store/*.fst named")
                            ->out;
    cr_assert_str_eq(modes, "700\n600\n600\n");
}

Test(store, a_store_that_others_control_is_refused)
{
    SH("mkdir -m 770 shared");
    assert_never_starts(RUN("env", "FSTRACE_DIR=shared", "fstrace", "--", "echo", "ran"),
                        "other users can write to it");
    ASSERT_CONTAINS(job_expect(RUN("env", "FSTRACE_DIR=/usr", "fstrace", "traces"), 2)->err,
                    "another user owns it");
}

Test(store, a_wrong_limit_is_refused)
{
    assert_never_starts(RUN("env", "FSTRACE_LIMIT=big", "fstrace", "--", "echo", "ran"),
                        "FSTRACE_LIMIT");
}

Test(store, an_output_that_cannot_be_written_fails_first)
{
    scratch_write("precious", "no trace");
    assert_never_starts(record_to("precious"), "is not a trace");
    cr_assert_str_eq(scratch_read("precious", NULL), "no trace");
    assert_never_starts(record_to("missing/t"), "No such file");
    assert_never_starts(record_to("/usr/t"), "/usr/t");
    assert_never_starts(record_to("."), "Is a directory");
    assert_never_starts(record_to("/dev/full"), "No space left");
}

Test(store, an_old_trace_is_replaced_but_not_a_live_one)
{
    struct job *run = START_TRACED(ARGS("sh", "-c", "echo begun; exec sleep 999"));
    job_await_output(run, "begun");
    assert_never_starts(record_to(run->trace), "another run is writing");
    job_kill(run, SIGKILL);
    /* A child that the collector had just forked shares the lock for a moment. */
    WAIT_UNTIL(record_to(run->trace)->code == 0);
    ASSERT_NO_GAP(log_of(run->trace));
    ASSERT_NONE(log_of(run->trace), .path = "*/sleep");
}

Test(store, the_output_may_be_a_device_or_a_pipe)
{
    cr_assert_str_eq(job_expect(record_to("/dev/null"), 0)->out, "ran\n");
    cJSON *log = json_lines_of(
        SH("fstrace -q -o /dev/stdout -- test -e marker | fstrace log --json /dev/stdin"));
    ASSERT_ONCE(log, .arg = "marker");
    ASSERT_NO_GAP(log);
}

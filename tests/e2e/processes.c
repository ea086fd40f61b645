/* Forks, clones, threads and signals that other tracers have disturbed. */
#include "support/e2e.h"

#include <sys/syscall.h>

E2E_SUITE(processes);

/* Each line of the notes is a path and the pid that reached it. */
static void assert_noted_pids(const cJSON *log, int lines)
{
    char *rest = scratch_read("notes", NULL);

    for (int i = 0; i < lines; i++) {
        const char *path = strsep(&rest, " ");
        const cJSON *record = ASSERT_ONCE(log, .arg = path);
        long pid = strtol(strsep(&rest, "\n"), NULL, 10);

        cr_expect(number_at(record, "pid") == pid && number_at(record, "tid") == pid,
                  "%s was reached by %ld, not by %.0f/%.0f", path, pid, number_at(record, "pid"),
                  number_at(record, "tid"));
    }
}

Test(processes, vfork_with_execs_that_fail)
{
    SH("printf '\\0\\1' >garbage; chmod +x garbage");

    cJSON *log = SAME_AND_COMPLETE(subject("spawning"), "with_vfork");
    assert_noted_pids(log, 4);
    ASSERT_RECORDS(log, 4, .arg = "/nowhere/program", .error = "ENOENT");
    ASSERT_ONCE(log, .arg = "garbage", .error = "ENOEXEC");
    ASSERT_ONCE(log, .arg = "after-exec");
}

Test(processes, thousands_of_arguments_and_variables)
{
    ASSERT_RECORDS(SAME_AND_COMPLETE(subject("spawning"), "with_thousands"), 20,
                   .arg = "after-exec");
}

Test(processes, raw_clones_and_small_stacks)
{
    cJSON *log = SAME_AND_COMPLETE(subject("spawning"), "with_clone");

    assert_noted_pids(log, 7);
    ASSERT_RECORDS(log, 3, .arg = "after-exec");
}

Test(processes, exec_in_a_second_thread)
{
    cJSON *log = SAME_AND_COMPLETE(subject("spawning"), "exec_in_a_thread");

    assert_noted_pids(log, 1);
    ASSERT_NONE(log, .outcome = "unfinished");
}

Test(processes, fork_among_busy_threads)
{
    struct job *job = job_expect(SAME(subject("spawning"), "among_busy_threads"), 0);

    cr_assert_str_eq(
        SH("fstrace log --json %s | grep -c -e in-child -e '\"gap\"'", job->trace)->out, "50\n");
}

static void check_interruption(const char *scenario)
{
    struct job *job = job_expect(SAME(subject("interrupted"), scenario), 0);
    cJSON *log = json_lines_of(SH("fstrace log --json %s | grep -v ////", job->trace));

    ASSERT_NO_GAP(log);
    ASSERT_RECORDS(log, strtol(scratch_read("notes", NULL), NULL, 10), .arg = "meanwhile",
                   .error = "ENOENT");
}

Test(processes, an_open_in_a_signal_handler_at_every_instruction)
{
    check_interruption("by_a_handler");
}

Test(processes, threads_frozen_in_the_middle_of_a_record)
{
    check_interruption("by_freezing");
}

Test(processes, a_kill_at_every_instruction)
{
    check_interruption("by_killing");
}

Test(processes, threads_that_end_in_the_middle_of_a_record)
{
    check_interruption("by_ending_threads");
}

Test(processes, a_jump_out_of_a_handler_at_every_instruction)
{
    check_interruption("by_jumping_out");
}

static void cancel_when_blocked(struct job *job)
{
    WAIT_UNTIL(strchr(scratch_read("notes", NULL), '\n'));
    WAIT_UNTIL(process_blocked_in(strtol(scratch_read("notes", NULL), NULL, 10), SYS_openat));
    gate_open("before");
    gate_await("after");
    if (job->trace) {
        WAIT_UNTIL(FIND_RECORD(log_of(job->trace), .arg = "after", .kind = "read"));
        ASSERT_LACKS(FSTRACE("hang", "--json", job->trace)->out, scratch_path("fifo"));
    }
    gate_open("after");
}

Test(processes, cancelling_a_thread_that_is_blocked_in_open)
{
    mkfifo("fifo", 0600);

    struct job *job = SAME_WITH(ARGS(subject("cancelled")), .meanwhile = cancel_when_blocked);
    ASSERT_CONTAINS(job->out, "inner destroyed\nouter destroyed\ncancelled: 1");
    ASSERT_ONCE(complete_log_of(job), .arg = "fifo");
}

static void check_early_cancelling(const char *program)
{
    ASSERT_CONTAINS(SAME_WITH(ARGS(subject(program)))->out,
                    "open: always cancelled\nwrite: always cancelled\n");
}

Test(processes, cancelling_threads_on_their_way_into_a_call)
{
    check_early_cancelling("cancelled_early");
    check_early_cancelling("cancelled_early.static");
}

Test(processes, cancelling_threads_on_their_way_into_a_call_with_musl)
{
    check_early_cancelling("cancelled_early.musl");
    check_early_cancelling("cancelled_early.musl-static");
}

static void check_short_threads(const char *program, const char *manner)
{
    cJSON *log = SAME_AND_COMPLETE(subject(program), "3000", manner);
    const cJSON *record;
    int right = 0;

    cJSON_ArrayForEach (record, log)
        right +=
            record_matches(record, PATTERN(.arg = fmt("thread-%.0f", number_at(record, "tid"))));
    cr_assert_eq(right, 3000, "%d calls have their own thread's id", right);
}

Test(processes, thousands_of_short_threads)
{
    check_short_threads("short_threads", "joined");
    check_short_threads("short_threads", "detached");
}

/* A detached thread of musl's unmaps its own stack before it exits. */
Test(processes, thousands_of_short_threads_with_musl)
{
    check_short_threads("short_threads.musl", "joined");
    check_short_threads("short_threads.musl", "detached");
    check_short_threads("short_threads.musl-static", "detached");
}

/* What `fstrace record` promises about statuses, output and the trace file. */
#include "support/e2e.h"

E2E_SUITE(record);

Test(record, passes_on_input_output_and_status)
{
    struct job *job = SAME_WITH(ARGS("sh", "-c", "cat; echo error >&2; exit 42"), .input = "text");

    cr_assert_str_eq(job_expect(job, 42)->out, "text");
}

Test(record, dies_of_the_commands_signal)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGKILL, SIGSEGV, SIGPIPE, SIGTERM};

    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct job *job = SAME("sh", "-c", fmt("ulimit -c 0; kill -%d $$", numbers[i]));

        cr_assert(WIFSIGNALED(job->status) && WTERMSIG(job->status) == numbers[i]);
        ASSERT_NO_GAP(log_of(job->trace));
    }
}

Test(record, finds_and_fails_to_find_commands_as_env_does)
{
    static const struct {
        const char *command;
        int code;
    } cases[] = {{"nowhere", 127}, {"./nowhere", 127},  {"", 127},        {"./plain", 126},
                 {"/tmp", 126},    {"./orphaned", 127}, {"./headless", 5}};

    SH("touch plain; echo '#!/nowhere' >orphaned; echo 'exit 5' >headless; chmod +x orph* head*");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct job *job = job_expect(TRACED(cases[i].command), cases[i].code);

        job_expect(RUN("env", cases[i].command), cases[i].code);
        if (cases[i].code >= 126)
            ASSERT_CONTAINS(job->err, cases[i].command);
    }
}

static void assert_fails_before_the_command(const char *const *options, const char *cause)
{
    struct job *job =
        RUN_WITH(args_join(args_join(ARGS("fstrace"), options), ARGS("--", "touch", "started")));

    ASSERT_CONTAINS(job_expect(job, 125)->err, cause);
    cr_assert_str_empty(job->out);
    cr_assert(access("started", F_OK) != 0);
}

Test(record, its_own_failures_give_125)
{
    assert_fails_before_the_command(ARGS("--no-such-option"), "no-such-option");
    assert_fails_before_the_command(ARGS("--stall", "soon"), "soon");
    assert_fails_before_the_command(ARGS("-o", "no/directory"), "no/directory");
    assert_fails_before_the_command(ARGS("-o", "/etc/trace"), "Permission denied");
    job_expect(FSTRACE("record"), 125);
    unlink(fstrace_shim());
    assert_fails_before_the_command(ARGS("-q"), "libfstrace.so");
}

Test(record, overwrites_a_trace_and_nothing_else)
{
    scratch_write("precious", "text");
    assert_fails_before_the_command(ARGS("-o", "precious"), "precious");
    cr_assert_str_eq(scratch_read("precious", NULL), "text");

    SH("fstrace -o trace -- test ! -e first; fstrace -o trace -- test ! -e second");
    ASSERT_NONE(log_of("trace"), .arg = "first");
    ASSERT_ONCE(log_of("trace"), .arg = "second");
    cr_assert_str_eq(SH("stat -c %%a trace")->out, "600\n");
}

Test(record, sums_up_on_stderr_and_stores_the_trace)
{
    struct job *job = job_expect(FSTRACE("--", "sh", "-c", "echo text >file; cat file"), 0);

    cr_assert_str_eq(job->out, "text\n");
    ASSERT_CONTAINS(job->err, " accesses ");
    ASSERT_CONTAINS(job->err, "coverage complete");
    ASSERT_CONTAINS(job->err, fmt("%s/sh-", getenv("FSTRACE_DIR")));
    ASSERT_RECORDS(json_lines_of(FSTRACE("log", "--json")), 2, .arg = "file");
}

Test(record, options_after_the_command_are_the_commands)
{
    cr_assert_str_eq(FSTRACE("record", "-q", "echo", "-v", "--", "-o")->out, "-v -- -o\n");
}

Test(record, verbose_shows_accesses_while_the_command_runs)
{
    mkfifo("gate", 0600);

    struct job *job = START(ARGS("fstrace", "-v", "--", "sh", "-c", "test -e sought; : <gate"));
    WAIT_UNTIL(strstr(job_errors(job), "sought"));
    gate_open("gate");
    cr_assert_str_empty(job_expect(job, 0)->out);
}

Test(record, returns_with_the_command_and_names_a_daemon_that_lives_on)
{
    struct job *job = job_expect(TRACED(subject("spawning"), "daemonise"), 0);

    gate_await("gate");
    ASSERT_ONCE(log_of(job->trace), .type = "gap",
                .pid = strtol(scratch_read("notes", NULL), NULL, 10));
    gate_open("gate");
    WAIT_UNTIL(strstr(job_output(job), "the daemon lives"));
    cr_assert_str_empty(job_errors(job));
}

Test(record, waits_for_a_daemon_if_asked)
{
    struct job *job = START(ARGS("fstrace", "--wait", "-o", "trace", "--", "sh", "-c",
                                 "$0 daemonise; exit 4", subject("spawning")));

    gate_await("gate");
    WAIT_UNTIL(FIND_RECORD(log_of("trace"), .arg = "gate", .kind = "read"));
    cr_assert(job_running(job));
    gate_open("gate");
    job_expect(job, 4);
    ASSERT_ONCE(log_of("trace"), .arg = "in-daemon");
    ASSERT_NO_GAP(log_of("trace"));
}

/* A trace may share a string's start with an earlier one, so look for its end. */
static bool file_holds(const char *path, const char *text)
{
    size_t size;
    const char *data = scratch_read(path, &size);

    return memmem(data, size, text, strlen(text));
}

Test(record, stores_no_value_from_the_environment)
{
    struct job *job = job_wait(
        START_TRACED(ARGS("sh", "-c", "DERIVED=derived-$SECRET env; true", "an-argument-is-stored"),
                     .env = ARGS("SECRET=a-secret-value")));

    ASSERT_CONTAINS(job->out, "DERIVED=derived-a-secret-value");
    cr_assert(file_holds(job->trace, "-is-stored"));
    cr_assert_not(file_holds(job->trace, "-value"));
    ASSERT_LACKS(FSTRACE("log", "--json", job->trace)->out, "a-secret-value");
}

/* It would take some other process's directory and descriptors for the command's. */
Test(record, refuses_the_proc_of_another_pid_namespace)
{
    if (RUN(require_program("unshare"), "-rpf", "true")->code != 0)
        cr_skip_test("this user may not make namespaces");
    struct job *job = RUN("unshare", "-rpf", fstrace_program(), "--", "echo", "started");

    ASSERT_CONTAINS(job_expect(job, 125)->err, "another pid namespace");
    cr_assert_str_empty(job->out);
}

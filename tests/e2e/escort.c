/* Programs into which no loader brings the shim. */
#include "support/engines.h"

#define MUSL_LOADER "/lib/ld-musl-x86_64.so.1"
#define GLIBC_LOADER "/lib64/ld-linux-x86-64.so.2"

E2E_SUITE(escort);

static void assert_hooked(const char *name)
{
    assert_ended_under_ptrace(SAME(subject(name), "tracer"), false);
    assert_tour(SAME(subject(name), "tour"));
}

Test(escort, static_glibc)
{
    assert_hooked("portable.static");
}

Test(escort, static_pie)
{
    assert_hooked("portable.static-pie");
}

Test(escort, static_musl)
{
    assert_hooked("portable.musl-static");
}

Test(escort, dynamic_musl)
{
    assert_hooked("portable.musl");
}

Test(escort, musl_child_of_glibc)
{
    assert_tour(SAME("sh", "-c", "\"$0\" tour; :", subject("portable.musl")));
}

Test(escort, glibc_child_of_musl)
{
    assert_tour(SAME(subject("exec_ways.musl"), "plainly", subject("portable"), "tour"));
}

Test(escort, program_as_argument_of_glibc_loader)
{
    assert_ended_under_ptrace(SAME(GLIBC_LOADER, subject("portable"), "tracer"), false);
    assert_tour(SAME(GLIBC_LOADER, subject("portable"), "tour"));
}

Test(escort, program_as_argument_of_musl_loader)
{
    assert_tour(SAME(MUSL_LOADER, subject("portable.musl"), "tour"));
}

Test(escort, busybox_pipeline)
{
    cJSON *log = complete_log(SAME(require_program("busybox"), "sh", "-ec",
                                   "echo a >first; busybox cat first | busybox tee second"));

    ASSERT_ONCE(log, .arg = "first", .kind = "read");
    ASSERT_ONCE(log, .arg = "second", .kind = "write");
}

Test(escort, script_of_a_script_of_a_static_interpreter)
{
    scratch_write("inner", fmt("#!%s leaf\n", subject("portable.static")));
    scratch_write("outer", "#! ./inner\n");
    SH("chmod +x inner outer");
    cJSON *log = complete_log(SAME("./outer"));

    ASSERT_ONCE(log, .syscall = "execve", .arg = "./outer", .outcome = "ok");
    ASSERT_ONCE(log, .syscall = "access", .arg = "./inner", .exe = "*/portable.static");
}

static void assert_goroutines(const char *name)
{
    cJSON *log = complete_log(SAME(subject(name)));

    ASSERT_RECORDS(log, 2000, .arg = "absent-*", .error = "ENOENT");
    ASSERT_ONCE(log, .arg = "in-child");
}

Test(escort, static_go)
{
    assert_goroutines("goroutines");
}

Test(escort, go_with_cgo)
{
    assert_goroutines("goroutines.cgo");
}

/* The new image must find all as the old one left it, whichever way the shim comes in. */
static void assert_inherits(const char *way)
{
    static const char *const programs[] = {"portable.static", "portable.musl", "portable"};

    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++) {
        struct job *job = SAME(subject("exec_ways"), way, subject(programs[i]), "inheritance");
        ASSERT_ONCE(complete_log(job), .arg = "inherited");
    }
}

Test(escort, exec_from_another_thread)
{
    assert_inherits("from_thread");
}

Test(escort, exec_of_a_memfd)
{
    assert_inherits("from_memory");
}

Test(escort, execveat)
{
    assert_inherits("at_directory");
}

Test(escort, blocked_and_pending_signals)
{
    assert_inherits("with_pending_signals");
}

Test(escort, memory_deny_write_execute)
{
    assert_inherits("without_writable_code");
}

Test(escort, stays_as_the_engine_without_room_for_descriptors)
{
    assert_ended_under_ptrace(TRACED(subject("exec_ways"), "with_one_free_descriptor",
                                     subject("portable.static"), "tracer"),
                              true);
}

Test(escort, lets_go_after_a_failed_exec)
{
    SH("cp %s busy", subject("portable.static"));
    struct job *job =
        SAME(subject("exec_ways"), "after_failure", "./busy", subject("portable"), "tracer");

    assert_ended_under_ptrace(job, false);
    ASSERT_ONCE(log_of(job->trace), .arg = "./busy", .error = "ETXTBSY");
}

Test(escort, stops_and_signals_during_the_exec)
{
    struct job *job =
        SAME(subject("exec_ways"), "in_signal_storm", subject("portable.static"), "leaf", "calm");

    ASSERT_RECORDS(complete_log(job), 100, .arg = "calm");
    cr_assert_str_eq(job->out, "0 failures\n");
}

static struct job *traced_without(const char *what, const char *name, const char *scenario)
{
    const char *trace = scratch_aside(".fst");
    /* LeakSanitizer, if fstrace is built with it, needs ptrace too. */
    struct job *job = RUN_WITH(ARGS(subject("denying"), what, fstrace_program(), "-q", "-o", trace,
                                    "--", subject(name), scenario),
                               .env = ARGS("ASAN_OPTIONS=detect_leaks=0"));

    job->trace = trace;
    return job;
}

Test(escort, stays_as_the_engine_if_it_cannot_hand_over_the_channel)
{
    assert_tour(traced_without("taking_descriptors", "portable.static", "tour"));
}

Test(escort, leaves_it_to_the_engine_where_patching_is_denied)
{
    assert_ended_under_ptrace(traced_without("patching", "portable", "tracer"), true);
    assert_tour(traced_without("patching", "portable.static", "tour"));
}

Test(escort, names_the_gap_where_ptrace_is_denied)
{
    struct job *job = traced_without("tracing", "portable.static", "ids");

    assert_same_outcome(RUN(subject("portable.static"), "ids"), job);
    ASSERT_ONCE(log_of_success(job), .type = "gap", .reason = "*ptrace was denied*");
}

/* The loops spend most of their time in escorts, so the kills fall on all parts of one. */
Test(escort, the_collector_may_die_at_any_moment)
{
    const char *loop = "echo started; for i in $(seq 40); do \"$0\" inheritance; echo $?; done | "
                       "grep -v TracerPid; echo ended";
    const char *const *command = ARGS("sh", "-c", loop, subject("portable.static"));
    const char *expected = RUN_WITH(command)->out;

    for (int round = 0; round < 20; round++) {
        struct job *job = START_TRACED(command);

        job_await_output(job, "started");
        usleep(round * 1300);
        job_kill(job, SIGKILL);
        WAIT_UNTIL(strstr(job_output(job), "ended\n"));
        cr_assert_str_eq(job_output(job), expected);
        cr_assert_str_empty(job_errors(job));
    }
}

Test(escort, threads_that_exec_at_once)
{
    struct job *job =
        SAME("sh", "-ec", "for i in $(seq 30); do \"$0\" from_all_threads \"$1\" ids; done",
             subject("exec_ways"), subject("portable.static"));

    ASSERT_SOME(log_of_success(job), .syscall = "execve", .arg = "*/portable.static",
                .outcome = "ok");
}

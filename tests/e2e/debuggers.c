/* Subjects that use ptrace themselves, or run other programs' code. */
#include "support/engines.h"

E2E_SUITE(debuggers);

#define STRACE(name) \
    require_program("strace"), "-f", "-qq", "-e", "trace=access", "-P", "seen", subject(name), \
        "leaf", "seen"
#define GDB(name) \
    require_program("gdb"), "-nx", "-batch-silent", "-return-child-result", "-ex", "break main", \
        "-ex", "run", "-ex", "continue", "--args", subject(name), "leaf", "seen"

static void assert_gave_way(struct job *job)
{
    ASSERT_SOME(log_of_success(job), .type = "gap", .reason = "another tracer*");
}

Test(debuggers, strace_sees_a_hooked_program)
{
    struct job *job = SAME(STRACE("portable"));

    ASSERT_CONTAINS(job->err, "access(\"seen\"");
    ASSERT_ONCE(complete_log(job), .syscall = "access", .arg = "seen");
}

Test(debuggers, strace_keeps_its_static_program)
{
    ASSERT_SOME(log_of_success(SAME(STRACE("portable.static"))), .type = "gap");
}

Test(debuggers, the_engine_gives_way_to_strace)
{
    assert_gave_way(SAME_BY_PTRACE(STRACE("portable")));
}

Test(debuggers, gdb_runs_a_hooked_program)
{
    ASSERT_ONCE(complete_log(SAME(GDB("portable"))), .syscall = "access", .arg = "seen");
}

Test(debuggers, the_engine_gives_way_to_gdb)
{
    assert_gave_way(SAME_BY_PTRACE(GDB("portable")));
}

static void assert_attached(struct job *job)
{
    assert_gave_way(job);
    ASSERT_ONCE(log_of(job->trace), .arg = "after-attach");
}

Test(debuggers, the_engine_lets_go_of_a_waiting_process_unnoticed)
{
    assert_attached(SAME_BY_PTRACE(subject("under_ptrace"), "attach"));
    assert_attached(SAME(subject("under_ptrace.i386"), "attach"));
}

Test(debuggers, the_engine_gives_way_to_a_hooked_debugger)
{
    assert_gave_way(SAME(subject("under_ptrace.i386"), "call_debugger", subject("under_ptrace")));
}

Test(debuggers, the_engine_finds_a_target_in_another_pid_namespace)
{
    if (RUN(require_program("unshare"), "-rpf", "--mount-proc", "true")->code != 0)
        cr_skip_test("this user may not make namespaces");
    assert_attached(
        SAME_BY_PTRACE("unshare", "-rpf", "--mount-proc", subject("under_ptrace"), "attach"));
}

Test(debuggers, the_engine_gives_way_to_leak_sanitizer)
{
    assert_gave_way(SAME_BY_PTRACE(subject("portable.gcc-lsan"), "leaf", "seen"));
}

Test(debuggers, valgrind_runs_under_the_engine)
{
    struct job *job = SAME(require_program("valgrind"), "-q", subject("portable"), "leaf", "seen");

    ASSERT_ONCE(complete_log(job), .syscall = "access", .arg = "seen");
}

Test(debuggers, valgrind_below_a_parent_under_the_engine)
{
    struct job *job = SAME(subject("exec_ways.i386"), "plainly", require_program("valgrind"), "-q",
                           subject("portable"), "leaf", "seen");

    ASSERT_ONCE(complete_log(job), .syscall = "access", .arg = "seen");
}

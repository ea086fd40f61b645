/* The ptrace engine. */
#include "support/engines.h"

#include <sys/syscall.h>

E2E_SUITE(engine);

Test(engine, is_used_for_all_on_request)
{
    assert_ended_under_ptrace(START_TRACED(ARGS(subject("portable"), "tracer"), BY_PTRACE), true);
    assert_tour(SAME_BY_PTRACE(subject("portable"), "tour"));
}

Test(engine, dynamic_i386_child)
{
    assert_tour(SAME("sh", "-c", "\"$0\" tour; :", subject("portable.i386")));
}

Test(engine, static_i386)
{
    assert_tour(SAME(subject("portable.i386-static"), "tour"));
}

Test(engine, hands_back_to_the_shim_at_an_exec)
{
    assert_ended_under_ptrace(
        SAME(subject("exec_ways.i386"), "plainly", subject("portable"), "tracer"), false);
    assert_tour(SAME(subject("exec_ways.i386"), "from_thread", subject("portable"), "tour"));
}

static cJSON *assert_legacy_calls(struct job *job)
{
    cJSON *log = complete_log(job);

    ASSERT_ONCE(log, .syscall = "open", .arg = "by-open", .error = "ENOENT");
    ASSERT_ONCE(log, .syscall = "connect", .arg = "by-socketcall", .error = "ENOENT");
    return log;
}

Test(engine, argument_layouts_of_i386)
{
    cJSON *log = assert_legacy_calls(SAME(subject("legacy_calls.i386-static")));

    ASSERT_ONCE(log, .syscall = "fanotify_mark", .path = scratch_path("by-fanotify"));
}

Test(engine, int_0x80_from_64_bit_code)
{
    assert_legacy_calls(SAME(subject("legacy_calls")));
}

Test(engine, takes_a_site_without_a_sound_patch)
{
    ASSERT_ONCE(complete_log(SAME(subject("unpatchable"))), .arg = "crowded");
    ASSERT_ONCE(complete_log(SAME(subject("unpatchable.static"))), .arg = "crowded");
}

Test(engine, takes_over_a_running_process_with_threads)
{
    const char *script = "import ctypes, os, sys, threading\n"
                         "loaded = threading.Event()\n"
                         "def later(): loaded.wait(); os.access('in-old-thread', 0)\n"
                         "thread = threading.Thread(target=later)\n"
                         "thread.start()\n"
                         "os.access('before', 0)\n"
                         "ctypes.CDLL(sys.argv[1]).crowded_access(b'crowded', 0)\n"
                         "loaded.set()\n"
                         "thread.join()\n"
                         "os.system('cat in-child')\n";
    cJSON *log =
        complete_log(SAME(require_program("python3"), "-c", script, subject("libunpatchable.so")));

    ASSERT_ONCE(log, .arg = "before");
    ASSERT_ONCE(log, .arg = "crowded");
    ASSERT_ONCE(log, .arg = "in-old-thread");
    ASSERT_ONCE(log, .arg = "in-child");
}

static char *accesses_of(struct job *job)
{
    static const char *const fields[] = {"exe",  "syscall", "arg",     "path", "real",
                                         "arg2", "path2",   "outcome", "errno"};
    const cJSON *log = complete_log(job);
    const cJSON *record;
    char *text = "";

    cJSON_ArrayForEach (record, log) {
        if (!record_matches(record, PATTERN(.type = "access")))
            continue;
        for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
            text = fmt("%s%s%c", text, string_at(record, fields[i]), '|');
        text = fmt("%s\n", text);
    }
    return text;
}

Test(engine, records_what_the_hooks_do)
{
    const char *const *command =
        ARGS("sh", "-ec",
             "exec >out; mkdir work; cd work; \"$0\" tour; \"$1\" leaf last; "
             "cat /dev/fd/3 3<\"$0\" >copy; cd ..; rm -r work",
             subject("portable"), subject("portable.static"));
    const char *hooked = accesses_of(START_TRACED(command));

    ASSERT_CONTAINS(hooked, "|last|");
    scratch_write("../hooked", hooked);
    scratch_write("../traced", accesses_of(START_TRACED(command, BY_PTRACE)));
    SH("diff ../hooked ../traced >&2");
}

Test(engine, go_with_preemption_signals)
{
    ASSERT_RECORDS(complete_log(SAME_BY_PTRACE(subject("goroutines"))), 2000, .arg = "absent-*");
}

Test(engine, an_ignored_signal_interrupts_nothing)
{
    complete_log(SAME_BY_PTRACE(subject("under_ptrace"), "ignored_signal"));
    complete_log(SAME(subject("under_ptrace.i386"), "ignored_signal"));
}

Test(engine, a_stopped_job_stays_stopped)
{
    complete_log(SAME_BY_PTRACE(subject("under_ptrace"), "job_stop"));
}

Test(engine, stops_and_signals_during_an_exec)
{
    struct job *job = SAME_BY_PTRACE(subject("exec_ways"), "in_signal_storm",
                                     subject("portable.static"), "leaf", "calm");

    ASSERT_RECORDS(complete_log(job), 100, .arg = "calm");
}

Test(engine, a_restarted_call_counts_twice)
{
    cJSON *log = complete_log(SAME_BY_PTRACE(subject("under_ptrace"), "restarted_open"));

    ASSERT_ONCE(log, .syscall = "openat", .arg = "fifo", .error = "EINTR");
    ASSERT_ONCE(log, .syscall = "openat", .arg = "fifo", .outcome = "ok");
}

Test(engine, a_child_goes_on_when_its_parent_is_killed_in_the_fork)
{
    job_expect(SAME_BY_PTRACE(subject("under_ptrace"), "killed_in_fork"), 0);
}

Test(engine, reads_a_path_that_is_not_in_memory_yet)
{
    scratch_write("name", "from-a-file");
    ASSERT_ONCE(complete_log(SAME_BY_PTRACE(subject("under_ptrace"), "mapped_path", "name")),
                .arg = "from-a-file");
}

Test(engine, goes_on_while_a_path_lies_on_a_dead_mount)
{
    struct slow_mount *mount = SLOW_MOUNT(.operations = "read");

    scratch_write(fmt("%s/name", mount->backing), "from-a-file");
    mkfifo("gate", 0600);
    struct job *job =
        START_TRACED(ARGS("sh", "-c", "\"$0\" mapped_path \"$1\" & cat gate; echo went on; wait",
                          subject("under_ptrace"), fmt("%s/name", mount->point)),
                     BY_PTRACE);

    WAIT_UNTIL(strstr(slow_mount_requests(mount), "read /name"));
    SH(": >gate");
    job_await_output(job, "went on");
    slow_mount_release(mount);
    job_expect(job, 0);
}

Test(engine, a_blocked_call_is_in_the_trace_and_outlives_the_collector)
{
    mkfifo("fifo", 0600);
    struct job *job = START_TRACED(ARGS("sh", "-c", "echo started; cat fifo; echo $?"), BY_PTRACE);

    job_await_output(job, "started");
    WAIT_UNTIL(FIND_RECORD(log_of(job->trace), .arg = "fifo", .outcome = "unfinished"));
    job_kill(job, SIGKILL);
    SH("echo through >fifo");
    WAIT_UNTIL(strcmp(job_output(job), "started\nthrough\n0\n") == 0);
}

Test(engine, lets_go_of_what_outlives_the_command)
{
    mkfifo("fifo", 0600);
    struct job *job = START_TRACED(
        ARGS("sh", "-c", "(cat fifo; \"$0\" tracer) &", subject("portable")), BY_PTRACE);

    ASSERT_SOME(log_of_success(job), .type = "gap");
    SH(": >fifo");
    WAIT_UNTIL(strstr(job_output(job), "TracerPid:\t0\n"));
}

Test(engine, keeps_a_process_whose_filter_the_shim_has_not_seen)
{
    assert_ended_under_ptrace(
        TRACED(subject("denying.i386"), "taking_descriptors", subject("portable"), "tracer"), true);
}

/* The subject goes on, and the trace tells the truth, whatever becomes of the collector. */
#include "support/e2e.h"

#include <sys/mount.h>
#include <sys/syscall.h>

E2E_SUITE(trouble);

/* Opens, forks, execs programs and loads libraries that the collector has not seen. */
#define GATED_WORK \
    "mkfifo before; : <before; echo text >file; cat file | sort; ln -s file link; mv link moved\n" \
    "$0 inline_everywhere $1; ls -l missing; echo \"ls: $?\"; env; mkfifo after; : <after; echo " \
    "end"
#define GATED_WORK_ARGS ARGS("sh", "-c", GATED_WORK, subject("unwrapped"), subject("libinline.so"))

static void stop_between_gates(struct job *job)
{
    gate_await("before");
    WAIT_UNTIL(!job->trace || FIND_RECORD(log_of(job->trace), .arg = "before", .kind = "read"));
    collector_stop(job);
    gate_open("before");
    gate_await("after");
    collector_continue(job);
    gate_open("after");
}

Test(trouble, the_collector_is_stopped)
{
    struct job *job = SAME_WITH(GATED_WORK_ARGS, .meanwhile = stop_between_gates);
    cJSON *log = log_of(job_expect(job, 0)->trace);

    ASSERT_ONCE(log, .arg = "file", .kind = "write");
    cr_assert(FIND_RECORD(log, .arg = "in-library") || FIND_RECORD(log, .type = "gap"));
}

Test(trouble, the_collector_is_killed)
{
    struct job *untraced = START(GATED_WORK_ARGS);

    gate_open("before");
    gate_open("after");
    job_expect(untraced, 0);
    SH("rm *");

    struct job *traced = START_TRACED(GATED_WORK_ARGS);
    const cJSON *at_gate;
    gate_await("before");
    WAIT_UNTIL((at_gate = FIND_RECORD(log_of(traced->trace), .arg = "before", .kind = "read")));
    job_kill(traced, SIGKILL);
    gate_open("before");
    gate_open("after");

    /* The orphan has come to this process. */
    int status;
    WAIT_UNTIL(waitpid(number_at(at_gate, "pid"), &status, WNOHANG) > 0);
    cr_assert_eq(status, 0);
    cr_assert_str_eq(job_output(traced), untraced->out);
    cr_assert_str_eq(job_errors(traced), untraced->err);
    ASSERT_CONTAINS(FSTRACE("check", traced->trace, "--deny", "/nothing")->out, "nconclusive");
}

Test(trouble, records_that_find_no_room_are_counted)
{
    const int calls = 400000;
    struct job *job = SAME_WITH(ARGS(subject("crowd"), "calls", fmt("%d", calls), "1"),
                                .meanwhile = stop_between_gates);
    cJSON *log = json_lines_of(
        SH("fstrace log --json %s | grep -v '\"arg\":\"call-'", job_expect(job, 0)->trace));
    long kept =
        strtol(SH("fstrace log --json %s | grep -c '\"arg\":\"call-'", job->trace)->out, NULL, 10);
    double lost = 0;
    const cJSON *record;

    cJSON_ArrayForEach (record, log)
        if (record_matches(record, PATTERN(.type = "gap")) && number_at(record, "lost") > 0)
            lost += number_at(record, "lost");
    cr_assert(kept > 0 && kept < calls, "%ld were kept", kept);
    /* A call and its return are a record each. */
    cr_assert(lost >= calls - kept && lost <= 2 * (calls - kept) + 100, "%ld kept, %.0f lost", kept,
              lost);
}

static void detach(void *point)
{
    umount2(point, MNT_DETACH);
}

Test(trouble, the_traces_disk_fills_up)
{
    const char *script = "$0 calls 100000 100000; cat missing; exit 3";
    char *disk = fmt("%s", scratch_aside(".disk"));

    require_mount_namespace();
    cr_assert(mkdir(disk, 0755) == 0 && mount("none", disk, "tmpfs", 0, "size=32k") == 0);
    scratch_defer(detach, disk);

    struct job *job = START(
        ARGS("fstrace", "-q", "-o", fmt("%s/trace", disk), "sh", "-c", script, subject("crowd")));
    gate_open("before");
    gate_open("after");
    job_expect(job, 3);
    cr_assert_str_eq(job->out, "at before\nat after\n");
    ASSERT_CONTAINS(job->err, "cat: missing");
    ASSERT_CONTAINS(job->err, "No space left on device");
    cr_assert(cJSON_IsFalse(cJSON_GetObjectItem(
        json_of(FSTRACE("report", "--json", fmt("%s/trace", disk))), "complete")));
}

static void check_unfinished(const char *function, const char *path, long syscall_number)
{
    struct job *job = START_TRACED(ARGS(subject("wrapped"), "block", function, path));
    pid_t pid = strtol(job_await_output(job, "pid "), NULL, 10);

    WAIT_UNTIL(process_blocked_in(pid, syscall_number));
    WAIT_UNTIL(FIND_RECORD(log_of(job->trace), .api = function, .outcome = "unfinished"));
    job_kill(job, SIGKILL);
    kill(pid, SIGKILL);

    const cJSON *record = ASSERT_ONCE(log_of(job->trace), .outcome = "unfinished");
    cr_assert_str_eq(string_at(record, "api"), function);
    cr_assert_str_eq(string_at(record, "path"), path);
    cr_assert(cJSON_IsNull(cJSON_GetObjectItem(record, "duration")));
}

static void check_on_a_dead_mount(const char *function, long syscall_number)
{
    struct slow_mount *mount = SLOW_MOUNT(.name = "file");

    check_unfinished(function, fmt("%s/file", mount->point), syscall_number);
}

Test(trouble, an_open_that_never_returns_is_in_the_trace)
{
    check_on_a_dead_mount("open", SYS_openat);
}

Test(trouble, a_stat_that_never_returns_is_in_the_trace)
{
    check_on_a_dead_mount("stat", SYS_newfstatat);
}

Test(trouble, a_realpath_that_never_returns_is_in_the_trace)
{
    check_on_a_dead_mount("realpath", SYS_readlink);
}

Test(trouble, a_watch_that_never_returns_is_in_the_trace)
{
    check_on_a_dead_mount("inotify_add_watch", SYS_inotify_add_watch);
}

Test(trouble, an_open_of_a_fifo_is_in_the_trace)
{
    mkfifo("fifo", 0600);
    check_unfinished("open", scratch_path("fifo"), SYS_openat);
}

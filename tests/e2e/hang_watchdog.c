/* The watchdog, the timeout and the hook, and the story that the trace tells afterwards. */
#include "support/hangs.h"

E2E_SUITE(hang_watchdog);

static void assert_finds_unhooked(const char *way, const char *operation, const char *syscall)
{
    struct slow_mount *mount = SLOW_MOUNT(.operations = operation);
    const char *file = file_on(mount, "data");
    struct job *job = WATCHED("--", subject("stuck"), way, file);
    const cJSON *stall = await_stall(job);

    ASSERT_AT(stall, "syscall", syscall);
    ASSERT_AT(stall, "path", file);
    ASSERT_AT(stall, "mount.point", mount->point);
    ASSERT_AT(stall, "outcome", "blocked");
    slow_mount_release(mount);
    ASSERT_CONTAINS(job_expect(job, 0)->err, "returned after all");
    ASSERT_AT(HANG(1, job->trace), "blocked.0.outcome", "returned");
    ASSERT_ONCE(log_of(job->trace), .type = "stall");
}

Test(hang_watchdog, finds_a_read)
{
    assert_finds_unhooked("in_read", "read", "read");
}

Test(hang_watchdog, finds_a_write)
{
    assert_finds_unhooked("in_write", "write", "write");
}

Test(hang_watchdog, finds_an_fsync)
{
    assert_finds_unhooked("in_fsync", "write", "fsync");
}

Test(hang_watchdog, finds_a_close)
{
    assert_finds_unhooked("in_close", "flush", "close");
}

Test(hang_watchdog, finds_a_page_fault)
{
    assert_finds_unhooked("in_fault", "read", "page fault");
}

Test(hang_watchdog, finds_a_read_that_signals_keep_restarting)
{
    mkfifo("fifo", 0600);
    const cJSON *stall =
        await_stall(WATCHED("--stall", "1", "--", subject("stuck"), "in_restarted_read", "fifo"));

    ASSERT_AT(stall, "path", scratch_path("fifo"));
    ASSERT_AT(stall, "cause", "the FIFO is empty*");
}

Test(hang_watchdog, sees_into_static_and_i386_programs)
{
    const char *const variants[] = {"stuck.static", "stuck.i386"};

    for (int i = 0; i < 2; i++) {
        mkfifo(variants[i], 0600);
        const cJSON *stall =
            await_stall(WATCHED("--", subject(variants[i]), "in_write", variants[i]));

        ASSERT_AT(stall, "syscall", "write");
        ASSERT_AT(stall, "cause", "the FIFO is full*");
    }
}

Test(hang_watchdog, many_slow_reads_are_no_stall)
{
    mkfifo("fifo", 0600);
    START(ARGS("sh", "-c", "exec >fifo; for i in $(seq 12); do echo; sleep 0.35; done"));
    struct job *job = job_expect(WATCHED("--stall", "3", "--", "cat", "fifo"), 0);

    cr_assert_str_empty(job->err);
}

Test(hang_watchdog, says_when_a_call_returns_after_all)
{
    struct slow_mount *mount = SLOW_MOUNT();
    struct job *job = WATCHED("--", "stat", fmt("%s/absent", mount->point));

    await_stall(job);
    slow_mount_release(mount);
    ASSERT_CONTAINS(job_expect(job, 1)->err, "returned after all");
    ASSERT_AT(HANG(1, job->trace), "blocked.0.errno", "ENOENT");
    cr_assert_eq(count_at(HANG(1, job->trace), "blocked"), 1);
}

Test(hang_watchdog, a_call_that_was_left_is_no_stall)
{
    const char *const ways[] = {"leave_open_by_jump", "leave_open_by_cancel"};

    mkfifo("fifo", 0600);
    for (int i = 0; i < 2; i++) {
        struct job *job =
            WATCHED("--stall", "1.5", "--timeout", "2", "--", subject("stuck"), ways[i], "fifo");

        ASSERT_CONTAINS(job_expect(job, 124)->err, "no file call is pending");
        ASSERT_LACKS(job->err, "BLOCKED");
        HANG(0, job->trace);
    }
}

Test(hang_watchdog, reports_each_of_a_crowd_once)
{
    struct slow_mount *mount = SLOW_MOUNT();
    struct job *job = WATCHED("--", subject("stuck"), "crowd", fmt("%s/name", mount->point));

    await_errors(job, "BLOCKED");
    WAIT_UNTIL(COUNT_RECORDS(log_of(job->trace), .type = "stall") >= 40);
    cr_assert_eq(count_at(HANG(1, job->trace), "blocked"), 40);
    ASSERT_LACKS(strstr(job_errors(job), "BLOCKED") + 1, "BLOCKED");
    ASSERT_CONTAINS(FSTRACE("hang", job->trace)->out, "and 31 more");
}

Test(hang_watchdog, the_trace_alone_tells_the_story)
{
    struct slow_mount *mount = SLOW_MOUNT();
    struct job *job = WATCHED("--", "cat", fmt("%s/a\xff\n\033[2J", mount->point));

    await_errors(job, "BLOCKED");
    job_kill(job, SIGKILL);
    slow_mount_abort(mount);
    const cJSON *report = HANG(1, job->trace);

    ASSERT_AT(report, "complete", "false");
    ASSERT_AT(report, "blocked.0.outcome", "unfinished");
    ASSERT_AT(report, "blocked.0.path_base64", "?*=*");
    ASSERT_AT(report, "blocked.0.mount.point", mount->point);
    ASSERT_CONTAINS(job->err, "/a\\xff\\n\\x1b[2J");
    ASSERT_CONTAINS(FSTRACE("hang", job->trace)->out, "/a\\xff\\n\\x1b[2J");
    HANG(0, job->trace, "--under", "/usr");
}

Test(hang_watchdog, a_call_below_the_threshold_shows_in_live_and_cut_traces)
{
    mkfifo("fifo", 0600);
    struct job *job = START_TRACED(ARGS("cat", "fifo"));

    WAIT_UNTIL(strstr(FSTRACE("hang", job->trace)->out, "the FIFO has no writer"));
    job_kill(job, SIGKILL);
    ASSERT_AT(HANG(1, job->trace), "blocked.0.path", scratch_path("fifo"));
}

Test(hang_watchdog, arguments_are_shown_only_when_asked_for)
{
    mkfifo("fifo", 0600);
    struct job *plain = WATCHED("--on-stall", "cat >&2", "--", "cat", "fifo", "SECRET");
    struct job *asked = WATCHED("--args", "--", "cat", "fifo", "SECRET");

    ASSERT_LACKS(await_errors(plain, "\"blocked\""), "SECRET");
    ASSERT_CONTAINS(await_errors(asked, "BLOCKED"), "cat fifo SECRET");
    ASSERT_LACKS(FSTRACE("hang", "--json", asked->trace)->out, "SECRET");
    ASSERT_CONTAINS(FSTRACE("hang", "--args", plain->trace)->out, "cat fifo SECRET");
}

Test(hang_watchdog, the_hook_gets_the_report_and_is_not_traced)
{
    mkfifo("fifo", 0600);
    struct job *job = WATCHED("--wait", "--on-stall",
                              "cat >report; echo noise; sleep 1000 & echo freed >fifo; sleep 1000",
                              "--", "cat", "fifo");

    cr_assert_str_eq(job_expect(job, 0)->out, "freed\n");
    ASSERT_AT(json_of(RUN("cat", "report")), "blocked.0.path", scratch_path("fifo"));
    ASSERT_NONE(log_of(job->trace), .path = "*/report");
    ASSERT_NO_GAP(log_of(job->trace));
}

Test(hang_watchdog, a_hook_that_fails_is_named)
{
    mkfifo("fifo", 0600);
    await_errors(WATCHED("--on-stall", "exit 3", "--", "cat", "fifo"), "command failed (exit 3)");
}

static bool is_gone(const char *pid_file)
{
    char state = process_state((pid_t)strtol(scratch_read(pid_file, NULL), NULL, 10));

    return state == 0 || state == 'Z';
}

Test(hang_watchdog, the_timeout_ends_the_whole_tree_gently_first)
{
    const char *tree = "setsid sh -c 'trap \"\" TERM; sleep 1000 & echo $! >orphan' &"
                       "sh -c 'echo $$ >stopped; kill -STOP $$' &"
                       "trap 'echo cleaned up; exit' TERM; wait";
    struct job *job = job_expect(WATCHED("--timeout", "2", "--", "sh", "-c", tree), 124);

    cr_assert_str_eq(job->out, "cleaned up\n");
    cr_assert(*scratch_read("orphan", NULL) && is_gone("orphan") && is_gone("stopped"));
    ASSERT_LACKS(job->err, "survives");
}

Test(hang_watchdog, the_timeout_reports_below_the_threshold_and_names_what_cannot_die)
{
    struct slow_mount *mount = SLOW_MOUNT();
    struct job *job = WATCHED("--stall", "1h", "--timeout", "2", "--on-stall", "cat >report", "--",
                              "cat", fmt("%s/a", mount->point));
    const cJSON *stall = value_at(HANG(1, job_expect(job, 124)->trace), "blocked.0");
    pid_t pid = (pid_t)number_at(stall, "pid");

    ASSERT_AT(stall, "path", fmt("%s/a", mount->point));
    ASSERT_CONTAINS(job->err, "BLOCKED");
    ASSERT_CONTAINS(job->err, fmt("cat (pid %d) survives SIGKILL until %s", pid, mount->point));
    cr_assert_eq(process_state(pid), 'D');
    ASSERT_AT(await_blocked(pid, 1), "blocked.0.killable", "no");
    WAIT_UNTIL(strstr(scratch_read("report", NULL), mount->point));
}

Test(hang_watchdog, the_timeout_holds_when_nobody_reads_stderr)
{
    mkfifo("unread", 0600);
    struct job *job = RUN("sh", "-c", "exec fstrace --timeout 1 -- sh -c 'exec yes >&2' 2<>unread");

    job_expect(job, 124);
}

Test(hang_watchdog, finds_a_call_that_was_submitted_to_io_uring)
{
    struct slow_mount *mount = SLOW_MOUNT();
    const char *path = fmt("%s/held", mount->point);
    struct job *job = WATCHED("--", subject("stuck_ring"), path);

    WAIT_UNTIL(!job_running(job) || strstr(job_errors(job), "BLOCKED"));
    if (job->ended && job->code == 77)
        cr_skip_test("io_uring is disabled");
    ASSERT_AT(await_stall(job), "mount.point", mount->point);
    WAIT_UNTIL(strstr(FSTRACE("hang", job->trace)->out, path));
}

/* Each request on the mount must be the subject's, and fstrace must come back. */
static void assert_stays_clear(const struct slow_mount *mount, struct job *job)
{
    const cJSON *stall = value_at(HANG(1, job_expect(job, 124)->trace), "blocked.0");
    char *requests = fmt("%s", strstr(slow_mount_requests(mount), "/"));

    ASSERT_AT(stall, "mount.point", mount->point);
    for (const char *line; *(line = strsep(&requests, "\n"));)
        if (strstr(line, "held"))
            cr_assert_eq(strtol(strrchr(line, ' '), NULL, 10), number_at(stall, "tid"), "%s", line);
}

Test(hang_watchdog, home_is_on_the_dead_mount)
{
    struct slow_mount *mount = SLOW_MOUNT();
    const char *home = fmt("%s/held", mount->point);

    assert_stays_clear(mount,
                       watched_start((struct job_options){
                           .argv = ARGS("--timeout", "2", "--", "sh", "-c", "exec cat ~/.profile"),
                           .env = ARGS(fmt("HOME=%s", home), fmt("TMPDIR=%s", home))}));
}

Test(hang_watchdog, the_directory_is_on_the_dead_mount)
{
    struct slow_mount *mount = SLOW_MOUNT(.name = "held");
    const char *trace = scratch_aside(".fst");
    struct job *job = START(ARGS("env", "-C", mount->point, fstrace_program(), "-o", trace,
                                 "--timeout", "2", "--on-stall", "pwd", "--", "cat", "held"));

    job->trace = trace;
    assert_stays_clear(mount, job);
    ASSERT_CONTAINS(job->err, "\n/\n");
}

Test(hang_watchdog, a_path_entry_is_on_the_dead_mount)
{
    struct slow_mount *mount = SLOW_MOUNT();

    assert_stays_clear(mount, watched_start((struct job_options){
                                  .argv = ARGS("--timeout", "2", "--", "true"),
                                  .env = ARGS(fmt("PATH=%s/held:/bin", mount->point))}));
}

/* The planner meets the mount too, in an errand that is left behind. */
Test(hang_watchdog, the_program_is_on_the_dead_mount)
{
    struct slow_mount *mount = SLOW_MOUNT(.operations = "read");

    SH("cp /bin/true %s/held", mount->backing);
    struct job *job =
        job_expect(WATCHED("--timeout", "2", "--", fmt("%s/held", mount->point)), 124);

    ASSERT_AT(HANG(1, job->trace), "blocked.0.path", fmt("%s/held", mount->point));
    ASSERT_AT(HANG(1, job->trace), "blocked.0.mount.point", mount->point);
}

/* An exec closes descriptors while it holds the lock that much of /proc needs. */
Test(hang_watchdog, proc_itself_blocks)
{
    struct slow_mount *mount = SLOW_MOUNT(.operations = "flush");
    const char *code = "open(F, '<', $ARGV[0]); exec '/bin/true'";
    struct job *job = WATCHED("--timeout", "2", "--", require_program("perl"), "-e", code,
                              file_on(mount, "data"));
    const cJSON *stall = value_at(HANG(1, job_expect(job, 124)->trace), "blocked.0");

    ASSERT_AT(stall, "syscall", "execve");
    ASSERT_AT(stall, "mount.point", mount->point);
}

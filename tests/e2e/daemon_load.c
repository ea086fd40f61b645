/* The daemon with many runs at once, and with very many in turn. */
#include "support/daemon.h"
#include "support/e2e.h"

E2E_SUITE(daemon_load);

enum {
    AT_ONCE = 50,
    IN_TURN = 10000,
    WARM_UP = 200,
    IN_TURN_SECONDS = 800,
    MEMORY_LIMIT_KIB = 16 * 1024,
    /* A leak of one smallest allocation a run would be twice this. */
    MEMORY_NOISE_KIB = 128,
};

/* Each waits until there is a file named go, and then reads a file of its own. */
static void start_waiting_runs(struct job **jobs, int count)
{
    for (int i = 0; i < count; i++) {
        const char *name = fmt("file-%d", i);
        scratch_write(name, name);
        jobs[i] =
            START_JOINED("sh", "-c", "echo up; until [ -e go ]; do sleep .5; done; cat $0", name);
        job_await_output(jobs[i], "up");
    }
}

static void finish_waiting_runs(struct job **jobs, int count)
{
    scratch_write("go", "");
    for (int i = 0; i < count; i++) {
        cr_assert_str_eq(job_expect(jobs[i], 0)->out, fmt("up\nfile-%d", i));
        cr_assert_str_empty(jobs[i]->err);
    }
}

static void assert_each_trace_has_one_file(char **traces)
{
    bool seen[AT_ONCE] = {0};
    for (; *traces; traces++) {
        cr_assert(trace_is_complete(*traces), "%s", *traces);
        if (strstr(*traces, "/cat-"))
            continue;
        const cJSON *read = ASSERT_ONCE(log_of(*traces), .arg = "file-*", .kind = "read");
        long number = strtol(string_at(read, "arg") + strlen("file-"), NULL, 10);
        cr_assert_not(seen[number]);
        seen[number] = true;
    }
}

Test(daemon_load, fifty_runs_at_once_give_fifty_traces_while_one_hangs)
{
    START_DAEMON("--metrics", "m.prom", "--stall", "2s");
    struct job *cat = start_blocked_cat("fifo");
    struct job *jobs[AT_ONCE - 1];
    start_waiting_runs(jobs, AT_ONCE - 1);
    cr_assert_eq(status_count("runs"), AT_ONCE);
    WAIT_UNTIL(RUN("grep", "-q", "^fstrace_blocked_calls.* 1$", "m.prom")->code == 0);

    finish_waiting_runs(jobs, AT_ONCE - 1);
    WAIT_UNTIL(status_count("runs") == 1);
    job_expect(FSTRACE("status"), 1);
    release_cat(cat, "fifo");
    assert_each_trace_has_one_file(finished_traces(AT_ONCE));
}

Test(daemon_load, after_a_kill_all_fifty_finish_and_hang_tells_the_story)
{
    struct job *daemon = daemon_start(ARGS(NULL));
    struct job *cat = start_blocked_cat("fifo");
    struct job *jobs[AT_ONCE - 1];
    start_waiting_runs(jobs, AT_ONCE - 1);

    job_kill(daemon, SIGKILL);
    finish_waiting_runs(jobs, AT_ONCE - 1);
    const cJSON *story = json_of(job_expect(FSTRACE("hang", "--json", cat->trace), 1));
    cr_assert_str_eq(string_at(cJSON_GetObjectItem(story, "blocked")->child, "path"),
                     scratch_path("fifo"));
    release_cat(cat, "fifo");
    WAIT_UNTIL(trace_is_complete(cat->trace));
}

static long status_field(pid_t pid, const char *name)
{
    return strtol(SH("grep ^%s: /proc/%d/status | tr -dc 0-9", name, pid)->out, NULL, 10);
}

static void await_rest(pid_t daemon)
{
    WAIT_UNTIL(status_count("runs") == 0);
    WAIT_UNTIL(!*SH("cat /proc/%d/task/%d/children", daemon, daemon)->out);
    WAIT_UNTIL(process_state(daemon) == 'S');
}

Test(daemon_load, an_idle_one_never_wakes)
{
    pid_t daemon = daemon_start(ARGS(NULL))->pid;
    job_expect(START_JOINED("true"), 0);
    await_rest(daemon);
    const char *before =
        SH("cat /proc/%d/schedstat; grep ctxt /proc/%d/status", daemon, daemon)->out;
    sleep(2);
    cr_assert_str_eq(SH("cat /proc/%d/schedstat; grep ctxt /proc/%d/status", daemon, daemon)->out,
                     before);
}

static void run_in_turn(pid_t daemon, int count)
{
    const char *script = fmt("seq %d | xargs -P2 -n1 fstrace -q --socket $0 -- true", count);
    struct job *runs =
        START(ARGS("sh", "-ec", script, daemon_socket()), .seconds = IN_TURN_SECONDS);
    cr_assert_str_empty(job_expect(runs, 0)->err);
    await_rest(daemon);
}

Test(daemon_load, it_is_no_larger_after_ten_thousand_runs)
{
#ifdef __SANITIZE_ADDRESS__
    cr_skip_test("ASan keeps freed memory");
#endif
    pid_t daemon = START_DAEMON("--metrics", "m.prom")->pid;
    run_in_turn(daemon, WARM_UP);
    long before = status_field(daemon, "RssAnon");
    const char *descriptors = fmt("ls -l /proc/%d/fd | grep -c socket", daemon);
    const char *sockets = SH("%s", descriptors)->out;

    run_in_turn(daemon, IN_TURN);
    long after = status_field(daemon, "RssAnon");
    cr_assert_leq(after, before + MEMORY_NOISE_KIB, "%ld KiB became %ld", before, after);
    cr_assert_lt(status_field(daemon, "VmHWM"), MEMORY_LIMIT_KIB);
    cr_assert_str_eq(SH("%s", descriptors)->out, sockets);
    /* On a loaded machine the odd run may tire of waiting to join. */
    WAIT_UNTIL(strtol(SH("sed -n 's/^fstrace_runs_total.* //p' m.prom")->out, NULL, 10) >= IN_TURN);
}

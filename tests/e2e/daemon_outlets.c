/* What the daemon tells others: its stdout, its hook and its metrics. */
#include "support/daemon.h"
#include "support/e2e.h"

#include <fcntl.h>

E2E_SUITE(daemon_outlets);

#define METRICS "fstrace.prom"

/* -1 if there is no such series. `labels` are those after the uid. */
static double metric(const char *name, const char *labels)
{
    const char *series = fmt("\nfstrace_%s{uid=\"%u\"%s} ", name, scratch_user(), labels);
    const char *found = strstr(scratch_read(METRICS, NULL), series);
    return found ? strtod(found + strlen(series), NULL) : -1;
}

static void assert_promtool_accepts_metrics(void)
{
    const char *text = scratch_read(METRICS, NULL);
    job_expect(START(ARGS(require_program("promtool"), "check", "metrics"), .input = text), 0);
}

/* All that the daemon has told of a stall in a command with a secret argument. */
static const char *told_of_stall(const char *option)
{
    struct job *daemon =
        START_DAEMON("--metrics", METRICS, "--on-stall", "cat >a; mv a hook", option);
    SH("mkfifo fifo");
    struct job *job = START_JOINED("sh", "-c", ": <fifo", "SECRET");
    WAIT_UNTIL(access("hook", F_OK) == 0 && metric("stalls_total", "") == 1);
    const char *status = fmt("%s%s", FSTRACE("status")->out, FSTRACE("status", "--json")->out);
    job_expect(job_kill(daemon, SIGINT), 0);

    const cJSON *lines = json_lines_of(daemon);
    const cJSON *stall = ASSERT_ONCE(lines, .type = "stall", .pid = job->pid);
    cr_assert_str_eq(string_at(stall, "program"), "sh");
    job_expect(FSTRACE("hang", string_at(stall, "trace")), 1);
    ASSERT_ONCE(lines, .type = "gap", .pid = job->pid);
    ASSERT_CONTAINS(daemon->out, scratch_path("fifo"));
    ASSERT_CONTAINS(scratch_read("hook", NULL), scratch_path("fifo"));
    ASSERT_LACKS(scratch_read(METRICS, NULL), "SECRET");
    return fmt("%s%s%s%s", daemon->out, daemon->err, status, scratch_read("hook", NULL));
}

Test(daemon_outlets, stalls_and_gaps_are_json_lines_without_arguments)
{
    ASSERT_LACKS(told_of_stall(NULL), "SECRET");
}

Test(daemon_outlets, arguments_show_when_asked_for)
{
    ASSERT_CONTAINS(told_of_stall("--args"), "SECRET");
}

static void stdout_nobody_reads(void)
{
    int ends[2];
    if (pipe2(ends, O_NONBLOCK) < 0)
        abort();
    while (write(ends[1], "x", 1) == 1)
        continue;
    fcntl(ends[1], F_SETFL, 0);
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[0], STDIN_FILENO);
}

static void stdout_broken(void)
{
    stdout_nobody_reads();
    close_range(STDERR_FILENO + 1, ~0U, 0);
    close(STDIN_FILENO);
}

static void all_closed(void)
{
    close_range(0, ~0U, 0);
}

static void assert_records_after(void (*prepare)(void))
{
    const char *const *command = ARGS("fstrace", "daemon", "--stall", "100ms");
    struct job *daemon = daemon_await(START(command, .prepare = prepare));
    release_cat(start_blocked_cat("one"), "one");
    release_cat(start_blocked_cat("two"), "two");
    for (char **trace = finished_traces(2); *trace; trace++)
        cr_assert(trace_is_complete(*trace));
    job_expect(job_kill(daemon, SIGTERM), 0);
}

Test(daemon_outlets, a_full_stdout_does_not_stop_recording)
{
    assert_records_after(stdout_nobody_reads);
}

Test(daemon_outlets, a_broken_stdout_does_not_stop_recording)
{
    assert_records_after(stdout_broken);
}

Test(daemon_outlets, closed_descriptors_do_not_stop_recording)
{
    assert_records_after(all_closed);
}

Test(daemon_outlets, metrics_count_what_the_traces_hold)
{
    START_DAEMON("--metrics", METRICS);
    job_expect(START_JOINED("ls", "/"), 0);
    job_expect(START_JOINED("true"), 0);
    char **traces = finished_traces(2);
    int accesses = COUNT_RECORDS(log_of(traces[0]), 0) + COUNT_RECORDS(log_of(traces[1]), 0);
    WAIT_UNTIL(metric("runs_total", "") == 2 && metric("live_runs", "") == 0);
    cr_assert_eq(metric("accesses_total", ""), accesses);
    cr_assert_eq(metric("gaps_total", ""), 0);
    cr_assert_eq(metric("lost_records_total", ""), 0);
    cr_assert_str_eq(SH("stat -c %%a " METRICS)->out, "644\n");
    assert_promtool_accepts_metrics();
}

Test(daemon_outlets, metrics_name_a_dead_mount_whatever_it_is_called)
{
    const char *point = scratch_path("a\"b\\c\nd\xff");
    mkdir(point, 0755);
    struct slow_mount *mount = SLOW_MOUNT(.point = point, .name = "dead");
    START_DAEMON("--metrics", METRICS);
    struct job *job = START_JOINED("stat", fmt("%s/dead", point));

    const char *labels =
        fmt(",mount=\"%s\",type=\"" SLOW_MOUNT_TYPE "\"", scratch_path("a\\\"b\\\\c\\nd\uFFFD"));
    WAIT_UNTIL(metric("blocked_calls", labels) == 1);
    double age = metric("blocked_oldest_seconds", labels);
    cr_assert_geq(age, 0.19);
    WAIT_UNTIL(metric("blocked_oldest_seconds", labels) > age);
    assert_promtool_accepts_metrics();

    slow_mount_release(mount);
    job_wait(job);
    WAIT_UNTIL(metric("blocked_calls", labels) == -1);
}

Test(daemon_outlets, metrics_replace_no_other_file)
{
    scratch_write("notes", "precious");
    SH("mkfifo fifo");
    ASSERT_CONTAINS(job_expect(FSTRACE("daemon", "--metrics", "notes"), 2)->err, "notes exists");
    cr_assert_str_eq(scratch_read("notes", NULL), "precious");
    job_expect(FSTRACE("daemon", "--metrics", "fifo"), 2);
    ASSERT_CONTAINS(job_expect(FSTRACE("daemon", "--metrics", "no/m"), 2)->err, "No such file");

    job_kill(START_DAEMON("--metrics", METRICS), SIGTERM);
    cr_assert_eq(metric("live_runs", ""), 0);
    START_DAEMON("--metrics", METRICS);
}

Test(daemon_outlets, the_example_alerts_fire_when_they_should)
{
    const char *promtool = require_program("promtool");
    scratch_write("rules.yml", scratch_read(checkout_file("scripts/daemon/alerts.yml"), NULL));
    scratch_write("cases.yml", scratch_read(checkout_file("tests/support/alert-cases.yml"), NULL));
    job_expect(RUN(promtool, "check", "rules", "rules.yml"), 0);
    job_expect(RUN(promtool, "test", "rules", "cases.yml"), 0);

    job_kill(START_DAEMON("--metrics", METRICS), SIGTERM);
    char *names = SH("grep -o 'fstrace_[a-z_]*' rules.yml")->out;
    for (char *name; (name = strsep(&names, "\n")) && *name;)
        ASSERT_CONTAINS(scratch_read(METRICS, NULL), fmt("\n%s{", name));
}

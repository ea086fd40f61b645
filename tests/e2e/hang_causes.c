/* The hangs that people report, each with what its explanation must name. */
#include "support/hangs.h"

#include <fcntl.h>

E2E_SUITE(hang_causes);

Test(hang_causes, a_walk_up_the_parents_probes_a_slow_root_again_and_again)
{
    struct slow_mount *mount = SLOW_MOUNT(.delay_ms = 60, .name = ".git");
    const char *walk = "for i in 1 2 3 4; do d=$0; while [ -n \"$d\" ]; do "
                       "[ -e $d/.git ]; d=${d%/*}; done; done";
    struct job *job = job_expect(TRACED("sh", "-c", walk, mount->point), 0);
    const cJSON *report = HANG(0, job->trace, "--under", mount->point);

    ASSERT_AT(report, "slow.0.path", fmt("%s/.git", mount->point));
    ASSERT_AT(report, "slow.0.count", "4");
    ASSERT_AT(report, "slow_mounts.0.mount.point", mount->point);
    cr_assert_geq(number_at(value_at(report, "slow.0"), "seconds"), 4 * 0.060);
    const char *text = job_expect(FSTRACE("hang", job->trace), 0)->out;
    ASSERT_CONTAINS(text, fmt(" 4  %s/.git (probe, failed)", mount->point));
    ASSERT_CONTAINS(text, fmt("%s (" SLOW_MOUNT_TYPE ", " SLOW_MOUNT_SOURCE ")", mount->point));
    cr_assert_eq(count_at(HANG(0, job->trace, "--slower", "1h"), "slow"), 0);
}

Test(hang_causes, a_config_file_names_a_path_on_a_dead_mount)
{
    struct slow_mount *mount = SLOW_MOUNT();

    SH("ln -s %s outer; ln -s outer/market inner; echo inner >config", mount->point);
    struct job *job = WATCHED("--", "sh", "-c", "read -r name <config; test -d $name");
    const cJSON *stall = await_stall(job);

    ASSERT_AT(stall, "path", scratch_path("inner"));
    ASSERT_AT(stall, "real", fmt("%s/market", mount->point));
    ASSERT_AT(stall, "symlinks.0.path", scratch_path("inner"));
    ASSERT_AT(stall, "symlinks.1.target", mount->point);
    ASSERT_AT(stall, "mount.point", mount->point);
    ASSERT_AT(stall, "mount.type", SLOW_MOUNT_TYPE);
    ASSERT_AT(stall, "mount.source", SLOW_MOUNT_SOURCE);
    ASSERT_AT(stall, "last_read.0.path", scratch_path("config"));
    ASSERT_AT(stall, "api", "stat");
    ASSERT_AT(stall, "cause", "*FUSE server*");
    ASSERT_AT(stall, "state", "[SD]");
    ASSERT_CONTAINS(job_errors(job), fmt("this thread last read %s\n", scratch_path("config")));
    ASSERT_CONTAINS(job_errors(job), fmt("through the symlinks %s, ", scratch_path("inner")));
}

Test(hang_causes, a_sandboxed_grandchild_blocks_in_its_own_mount_namespace)
{
    struct slow_mount *mount = SLOW_MOUNT(.operations = "getattr", .name = "held");
    const char *bwrap = require_program("bwrap");

    if (RUN(bwrap, "--dev-bind", "/", "/", "true")->code != 0)
        cr_skip_test("this user may not make namespaces");
    mkdir("inside", 0755);
    struct job *job =
        WATCHED("--", "sh", "-c", "\"$@\"; :", "sh", bwrap, "--unshare-pid", "--dev-bind", "/", "/",
                "--bind", mount->point, scratch_path("inside"), "stat", "inside/held");
    const cJSON *stall = await_stall(job);

    ASSERT_AT(stall, "syscall", "statx");
    ASSERT_AT(stall, "path", scratch_path("inside/held"));
    ASSERT_AT(stall, "mount.point", scratch_path("inside"));
    ASSERT_AT(stall, "mount.type", SLOW_MOUNT_TYPE);
    ASSERT_AT(stall, "chain.0.exe", "*sh");
    ASSERT_AT(stall, "chain.1.exe", "*/bwrap");
    ASSERT_AT(stall, fmt("chain.%d.exe", count_at(stall, "chain") - 1), "*/stat");
}

Test(hang_causes, a_sweep_over_all_mounts_meets_a_dead_one)
{
    SH("mkdir -p all/well all/dead; mkfifo more");
    SLOW_MOUNT(.delay_ms = -1, .point = scratch_path("all/well"));
    struct slow_mount *dead = SLOW_MOUNT(.point = scratch_path("all/dead"));
    int more = open("more", O_RDWR | O_CLOEXEC);
    struct job *job = WATCHED("--", "sh", "-c", "cat more | $0 sweep $PWD/all", subject("stuck"));
    const cJSON *report;

    WAIT_UNTIL(strstr(job_errors(job), "statfs"));
    cr_assert_eq(write(more, "\n", 1), 1);
    await_errors(job, "also blocked on");
    WAIT_UNTIL(count_at(report = HANG(1, job->trace, "--under", "all"), "blocked") == 4);
    ASSERT_AT(report, "blocked.0.behind", "absent");
    for (int i = 0; i < 4; i++)
        ASSERT_AT(report, fmt("blocked.%d.mount.point", i), dead->point);
    for (int i = 1; i < 4; i++)
        ASSERT_AT(report, fmt("blocked.%d.behind.tid", i),
                  fmt("%d", value_at(report, "blocked.0.tid")->valueint));
    const char *text = FSTRACE("hang", job->trace, "--under", "all")->out;
    ASSERT_CONTAINS(text, "queued");
    ASSERT_LACKS(strstr(text, "BLOCKED") + 1, "BLOCKED");
}

Test(hang_causes, a_dotenv_file_is_a_fifo)
{
    mkfifo(".env", 0600);
    const cJSON *stall = await_stall(WATCHED("--", "cat", ".env"));

    ASSERT_AT(stall, "path", scratch_path(".env"));
    ASSERT_AT(stall, "cause", "the FIFO has no writer");
    ASSERT_AT(stall, "killable", "yes");
}

Test(hang_causes, a_fifo_has_no_reader)
{
    mkfifo("log", 0600);
    ASSERT_AT(await_stall(WATCHED("--", "tee", "log")), "cause", "the FIFO has no reader");
}

static struct job *start_holder(const char *const *argv)
{
    struct job *holder = START(argv);

    job_await_output(holder, "held");
    return holder;
}

static void assert_held_by(const cJSON *stall, pid_t holder)
{
    ASSERT_AT(stall, "path", scratch_path("lock"));
    ASSERT_AT(stall, "holder.pid", fmt("%d", holder));
}

Test(hang_causes, a_lock_is_waited_for)
{
    const char *const kinds[] = {"hold_record_lock", "hold_file_lock"};

    for (int i = 0; i < 2; i++) {
        struct job *holder = start_holder(ARGS(subject("stuck"), kinds[i], "lock"));
        struct job *waiter = WATCHED("--", subject("stuck"), kinds[i], "lock");

        assert_held_by(await_stall(waiter), holder->pid);
        ASSERT_CONTAINS(job_errors(waiter), fmt("holder   stuck (pid %d)", holder->pid));
        job_kill(waiter, SIGTERM);
        job_kill(holder, SIGKILL);
    }
}

Test(hang_causes, a_lock_is_held_by_the_heir_of_who_took_it)
{
    struct job *holder =
        start_holder(ARGS("sh", "-c", "exec 9>lock; flock 9; echo held; exec sleep 1000"));

    assert_held_by(await_stall(WATCHED("--", "flock", "lock", "true")), holder->pid);
}

Test(hang_causes, a_lock_is_retried)
{
    struct job *holder = start_holder(ARGS(subject("stuck"), "hold_record_lock", "lock"));
    struct job *job = WATCHED("--", subject("stuck"), "retry_record_lock", "lock");
    const cJSON *stall = await_stall(job);

    assert_held_by(stall, holder->pid);
    cr_assert_gt(number_at(stall, "retries"), 0);
    job_kill(holder, SIGKILL);
    ASSERT_CONTAINS(job_expect(job, 0)->err, "returned after all");
    int refusals = COUNT_RECORDS(log_of(job->trace), .kind = "lock", .outcome = "error");
    ASSERT_AT(HANG(1, job->trace), "blocked.0.retries", fmt("%d", refusals - 1));
}

Test(hang_causes, a_lock_is_retried_by_one_process_after_another)
{
    struct job *holder = start_holder(ARGS("flock", "lock", "-c", "echo held; exec sleep 1000"));

    assert_held_by(await_stall(WATCHED("--", "sh", "-c", "until flock -n lock true; do :; done")),
                   holder->pid);
}

Test(hang_causes, a_stale_lock_directory_is_retried)
{
    mkdir("state.lock", 0700);
    const cJSON *stall =
        await_stall(WATCHED("--", subject("stuck"), "retry_lock_directory", "state.lock"));

    ASSERT_AT(stall, "path", scratch_path("state.lock"));
    ASSERT_AT(stall, "cause", "the lock file exists*");
}

Test(hang_causes, retries_below_the_threshold_are_listed)
{
    start_holder(ARGS("flock", "lock", "-c", "echo held; exec sleep 1000"));
    struct job *job =
        TRACED("sh", "-c", "for i in 1 2 3 4; do flock -n lock true; sleep .05; done");
    const cJSON *report = HANG(0, job->trace);

    ASSERT_AT(report, "retried.0.path", scratch_path("lock"));
    ASSERT_AT(report, "retried.0.count", "4");
}

Test(hang_causes, slow_directories_are_in_the_search_paths)
{
    struct slow_mount *programs = SLOW_MOUNT(.delay_ms = 110, .name = "true");
    struct slow_mount *libraries = SLOW_MOUNT(.delay_ms = 110, .name = "libc.so");
    struct job *job = TRACED("env", fmt("PATH=%s:/usr/bin:/bin", programs->point),
                             fmt("LD_LIBRARY_PATH=%s", libraries->point), "true");
    const cJSON *execs = HANG(0, job_expect(job, 0)->trace, "--under", programs->point);
    const cJSON *loads = HANG(0, job->trace, "--under", libraries->point);

    ASSERT_AT(execs, "slow.0.path", fmt("%s/true", programs->point));
    ASSERT_AT(execs, "slow.0.kinds.0", "exec");
    ASSERT_AT(execs, "slow_mounts.0.mount.point", programs->point);
    ASSERT_AT(loads, "slow.0.loader", "true");
    ASSERT_AT(loads, "slow_mounts.0.mount.point", libraries->point);
    cr_assert_geq(number_at(value_at(loads, "slow_mounts.0"), "seconds"), 0.110);
}

/* A user namespace has a watch limit of its own, which leaves the machine's alone. */
Test(hang_causes, the_watch_limit_is_reached)
{
    const char *limit = "echo 7 >/proc/sys/user/max_inotify_watches";

    if (RUN("unshare", "-r", "sh", "-c", limit)->code != 0)
        cr_skip_test("this user may not make namespaces");
    SH("unshare -r sh -ec '%s; fstrace -o watches.fst -- %s watch_until_refused .'", limit,
       subject("stuck"));
    const cJSON *report = HANG(0, "watches.fst");

    ASSERT_AT(report, "inotify.limit", "7");
    ASSERT_AT(report, "inotify.path", scratch_path("7"));
    ASSERT_CONTAINS(FSTRACE("hang", "watches.fst")->out, "inotify watch limit");
    ASSERT_CONTAINS(FSTRACE("hang", "watches.fst")->out, " 7  stuck (pid ");
}

static void assert_lists_ordinary_waits(const char *text)
{
    static const char *const waits[] = {
        "waiting for a child process",        "read on a pipe", "a socket",    "read on a terminal",
        "2 threads      waiting for a futex", "for events",     "for a timer", "for a signal"};

    ASSERT_CONTAINS(text, "o file call");
    for (size_t i = 0; i < sizeof waits / sizeof *waits; i++)
        ASSERT_CONTAINS(text, waits[i]);
}

Test(hang_causes, the_hang_is_not_in_the_filesystem)
{
    struct job *job = WATCHED("--timeout", "3", "--", subject("stuck"), "wait_ordinarily", "-");

    job_await_output(job, "waiting");
    assert_lists_ordinary_waits(job_expect(job, 124)->err);
    assert_lists_ordinary_waits(job_expect(FSTRACE("hang", job->trace), 0)->out);
    ASSERT_LACKS(job->err, "BLOCKED");
    ASSERT_NONE(log_of(job->trace), .type = "stall");
}

Test(hang_causes, a_sockets_server_does_not_accept)
{
    const cJSON *stall = await_stall(WATCHED("--", subject("stuck"), "in_connect", "socket"));

    ASSERT_AT(stall, "path", scratch_path("socket"));
    ASSERT_AT(stall, "cause", "*not accepting*");
}

Test(hang_causes, a_scripts_interpreter_is_on_a_dead_mount)
{
    struct slow_mount *mount = SLOW_MOUNT();

    SH("echo '#!%s/python' >script; chmod +x script", mount->point);
    const cJSON *stall = await_stall(WATCHED("--", "env", "./script"));

    ASSERT_AT(stall, "syscall", "execve");
    ASSERT_AT(stall, "path", scratch_path("script"));
    ASSERT_AT(stall, "mount.point", mount->point);
}

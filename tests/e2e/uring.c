/* Path operations through io_uring, under the hooks and under the engine. */
#include "support/engines.h"

E2E_SUITE(uring);

static void under_each_engine(const char *scenario, void (*check)(struct job *))
{
    check(SAME(subject("ring_calls"), scenario));
    SH("rm -rf ./*");
    check(SAME(subject("ring_calls.static"), scenario));
    SH("rm -rf ./*");
    check(SAME_BY_PTRACE(subject("ring_calls"), scenario));
}

static void check_files(struct job *job)
{
    cJSON *log = complete_log(job);

    ASSERT_ONCE(log, .syscall = "mkdirat", .arg = "directory", .outcome = "ok");
    ASSERT_ONCE(log, .syscall = "symlinkat", .arg = "link", .outcome = "ok");
    ASSERT_ONCE(log, .syscall = "openat", .arg = "link", .real = "*/directory", .kind = "read");
    ASSERT_ONCE(log, .syscall = "openat2", .path = "*/link/made", .kind = "write");
    ASSERT_ONCE(log, .syscall = "fchmod", .path = "*/link/made");
    ASSERT_ONCE(log, .syscall = "statx", .path = "*/link/missing", .error = "ENOENT");
    ASSERT_ONCE(log, .syscall = "linkat", .path = "*/link/made", .arg2 = "second");
    ASSERT_ONCE(log, .syscall = "renameat2", .arg = "second", .path2 = "*/link/third");
    ASSERT_ONCE(log, .syscall = "getxattr", .arg = "no-attributes", .error = "ENOENT");
    ASSERT_ONCE(log, .syscall = "unlinkat", .path = "*/link/third", .outcome = "ok");
    ASSERT_ONCE(log, .syscall = "connect", .arg = "socket", .error = "ENOENT");
}

Test(uring, each_operation_is_recorded_with_its_result)
{
    under_each_engine("plain", check_files);
}

Test(uring, wide_entries_and_a_registered_ring)
{
    under_each_engine("wide_and_registered", check_files);
}

static void check_gap(struct job *job)
{
    ASSERT_ONCE(log_of_success(job), .type = "gap", .reason = "*io_uring*");
}

Test(uring, a_polled_ring_is_a_gap)
{
    under_each_engine("polled", check_gap);
}

Test(uring, an_unknown_ring_is_a_gap)
{
    under_each_engine("through_copied_descriptor", check_gap);
}

static void check_event_loop(struct job *job)
{
    cJSON *log = complete_log(job);

    ASSERT_RECORDS(log, 50, .syscall = "statx", .arg = ".", .outcome = "ok");
    ASSERT_RECORDS(log, 50, .syscall = "statx", .arg = "missing", .error = "ENOENT");
}

Test(uring, results_that_need_no_syscall_are_found)
{
    under_each_engine("event_loop", check_event_loop);
}

static void check_chain(struct job *job)
{
    cJSON *log = complete_log(job);

    ASSERT_ONCE(log, .syscall = "statx", .arg = "missing", .error = "ENOENT");
    ASSERT_ONCE(log, .syscall = "openat", .arg = "directory", .outcome = "ok");
    ASSERT_ONCE(log, .path = scratch_path("beside"));
}

Test(uring, a_chain_without_user_data_and_a_direct_open)
{
    under_each_engine("chain", check_chain);
}

Test(uring, a_blocked_operation_is_in_the_trace)
{
    struct slow_mount *mount = SLOW_MOUNT();
    struct job *job =
        START_TRACED(ARGS(subject("ring_calls"), "blocked", fmt("%s/a", mount->point)));

    WAIT_UNTIL(!job_running(job) || strstr(slow_mount_requests(mount), "/a"));
    WAIT_UNTIL(!job_running(job) ||
               FIND_RECORD(log_of(job->trace), .arg = "*/a", .outcome = "unfinished"));
    slow_mount_release(mount);
    ASSERT_ONCE(complete_log(job), .arg = "*/a", .error = "ENOENT");
}

/* libuv polls its ring, where it uses one at all. */
Test(uring, node_is_recorded)
{
    const char *script = "const fs = require('fs').promises;"
                         "(async () => { for (let i = 0; i < 50; i++) {"
                         "    await fs.stat('absent-' + i).catch(error => console.log(error.code));"
                         "    await fs.readFile('present');"
                         "} })()";
    const char *const *command = ARGS(require_program("node"), "-e", script);
    const char *const *env = ARGS("UV_USE_IO_URING=1");

    scratch_write("present", "text");
    struct job *jobs[] = {SAME_WITH(command, .env = env),
                          SAME_WITH(command, .env = env, BY_PTRACE)};

    for (int i = 0; i < 2; i++) {
        cJSON *log = log_of_success(jobs[i]);
        ASSERT_RECORDS(log, 50, .arg = "absent-*", .error = "ENOENT");
        ASSERT_RECORDS(log, 50, .arg = "present", .kind = "read", .outcome = "ok");
    }
}

static void check_no_stale_path(struct job *job)
{
    ASSERT_NONE(log_of_success(job), .arg = "secret");
}

Test(uring, a_path_is_not_read_once_the_program_may_have_reused_its_memory)
{
    under_each_engine("polled_without_waiting", check_no_stale_path);
}

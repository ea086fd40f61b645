/* Accesses that other tracers have missed. */
#include "support/e2e.h"

E2E_SUITE(missed);

static void check_inline_calls(const char *program)
{
    cJSON *log = SAME_AND_COMPLETE(subject(program), "inline_everywhere", subject("libinline.so"));
    const cJSON *in_main = ASSERT_ONCE(log, .path = scratch_path("in-main"), .error = "ENOENT");
    const cJSON *in_thread = ASSERT_ONCE(log, .arg = "in-thread", .pid = number_at(in_main, "pid"));
    const cJSON *in_child = ASSERT_ONCE(log, .arg = "in-child", .exe = subject(program));

    cr_assert_neq(number_at(in_thread, "tid"), number_at(in_main, "tid"));
    cr_assert_neq(number_at(in_child, "pid"), number_at(in_main, "pid"));
    ASSERT_ONCE(log, .arg = "in-library", .caller = "*/libinline.so");
    ASSERT_ONCE(log, .arg = "in-reloaded-library", .caller = "*/libinline.so");
    ASSERT_RECORDS(log, 2, .arg = "inline-in-constructor");
}

Test(missed, inline_syscalls)
{
    check_inline_calls("unwrapped");
}

Test(missed, inline_syscalls_at_a_fixed_address)
{
    check_inline_calls("unwrapped.no-pie");
}

Test(missed, calls_through_the_syscall_function)
{
    cJSON *log = SAME_AND_COMPLETE(subject("unwrapped"), "through_syscall");

    ASSERT_ONCE(log, .arg = "by-statx");
    ASSERT_ONCE(log, .arg = "by-statx", .syscall = "statx", .kind = "probe", .error = "ENOENT");
    ASSERT_ONCE(log, .arg = "by-openat2");
    ASSERT_ONCE(log, .arg = "by-openat2", .syscall = "openat2", .kind = "write", .outcome = "ok");
}

Test(missed, calls_inside_libc_and_the_loader)
{
    cJSON *log = complete_log_of(SAME_WITH(ARGS(subject("unwrapped"), "inside_libc"),
                                           .env = ARGS("LD_LIBRARY_PATH=/nowhere")));

    ASSERT_SOME(log, .path = "/etc/passwd", .kind = "read");
    ASSERT_SOME(log, .path = "*/xx_YY*");
    ASSERT_SOME(log, .path = "/nowhere/libc.so.6");
    ASSERT_SOME(log, .path = "*/libnowhere.so");
}

static void check_each_wrapper(const char *program)
{
    static const char *const paths[] = {"stat.new",
                                        "stat.64",
                                        "stat.old",
                                        "lstat.new",
                                        "lstat.old",
                                        "fstatat.new",
                                        "fstatat.old",
                                        "statx.new",
                                        "open.new",
                                        "open.64",
                                        "openat.new",
                                        "creat.new",
                                        "fopen.new",
                                        "freopen.new",
                                        "opendir.new",
                                        "realpath.new",
                                        "inotify_add_watch.new"};
    cJSON *log = SAME_AND_COMPLETE(subject(program), "each");

    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        const cJSON *record = ASSERT_ONCE(log, .path = scratch_path(paths[i]));

        cr_expect_str_eq(string_at(record, "api"), strtok(fmt("%s", paths[i]), "."));
        cr_expect_str_eq(string_at(record, "caller"), subject(program));
    }
}

Test(missed, each_wrapped_function_gives_one_record)
{
    check_each_wrapper("wrapped");
}

Test(missed, each_fortified_function_gives_one_record)
{
    check_each_wrapper("wrapped.fortified");
}

Test(missed, each_function_that_is_called_without_a_plt_gives_one_record)
{
    check_each_wrapper("wrapped.no-plt");
}

Test(missed, fortified_checks_still_abort)
{
    job_expect(SAME(subject("wrapped.fortified"), "overflow"), 128 + SIGABRT);
    job_expect(SAME(subject("wrapped.fortified"), "create_without_mode"), 128 + SIGABRT);
}

Test(missed, after_the_environment_is_emptied)
{
    cJSON *log = SAME_AND_COMPLETE("env", "-i", subject("spawning"), "reach_and_count", "emptied");

    ASSERT_ONCE(log, .arg = "emptied", .exe = subject("spawning"));
}

Test(missed, after_an_exec_without_an_environment)
{
    ASSERT_ONCE(SAME_AND_COMPLETE(subject("spawning"), "null_environment"), .arg = "after-exec");
}

Test(missed, after_the_loader_variables_are_overwritten)
{
    scratch_write("redirected", "the user's preload works\n");

    struct job *job =
        SAME("env", "LD_AUDIT=", fmt("LD_PRELOAD=%s", subject("libopening_malloc.so")), "sh", "-c",
             "cat asked-for; env");
    cJSON *log = complete_log_of(job);

    ASSERT_CONTAINS(job->out, "the user's preload works");
    ASSERT_ONCE(log, .arg = "redirected", .exe = "*/cat", .outcome = "ok");
    ASSERT_NONE(log, .arg = "asked-for");
    ASSERT_SOME(log, .arg = "in-malloc", .exe = "*/cat");
}

static cJSON *check_calls_before_main(const char *program)
{
    cJSON *log = SAME_AND_COMPLETE(subject(program));

    ASSERT_ONCE(log, .arg = "inline-in-preinit");
    ASSERT_ONCE(log, .arg = "libc-in-preinit");
    ASSERT_ONCE(log, .arg = "inline-in-constructor");
    ASSERT_ONCE(log, .arg = "libc-in-constructor");
    ASSERT_ONCE(log, .arg = "in-main");
    return log;
}

Test(missed, calls_before_main)
{
    check_calls_before_main("early");
    check_calls_before_main("early.no-pie");
}

Test(missed, calls_inside_jemalloc)
{
    ASSERT_ONCE(check_calls_before_main("early.jemalloc"), .path = "/etc/malloc.conf");
}

/* Descriptors, pointers, registers and runtimes that other tracers have disturbed. */
#include "support/e2e.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/resource.h>

E2E_SUITE(unchanged);

Test(unchanged, what_a_process_inherits)
{
    SAME_AND_COMPLETE("sh", "-c",
                      "env; umask; ulimit -a; ls /proc/self/fd; nice\n"
                      "grep -E '^(Sig[BIC]|Cap|NoNewPrivs|Seccomp|TracerPid|Threads|Cpus_allowed)'"
                      " /proc/self/status");
}

static void ignore_and_block_signals(void)
{
    sigset_t blocked;

    signal(SIGCHLD, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTERM);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, 1000});
    dup2(STDOUT_FILENO, 3);
    dup2(STDOUT_FILENO, 50);
    umask(077);
}

Test(unchanged, what_a_process_inherits_from_an_unusual_parent)
{
    complete_log_of(SAME_WITH(
        ARGS("grep", "-hE", "^(Sig[BIC]|Umask|Max open)", "/proc/self/status", "/proc/self/limits"),
        .prepare = ignore_and_block_signals));
    complete_log_of(
        SAME_WITH(ARGS(subject("descriptor_use"), "list"), .prepare = ignore_and_block_signals));
}

static cJSON *check_descriptor_use(const char *scenario)
{
    cJSON *log = SAME_AND_COMPLETE(subject("descriptor_use"), scenario);

    ASSERT_ONCE(log, .path = scratch_path("afterwards"));
    ASSERT_ONCE(log, .path = scratch_path("after-exec"));
    return log;
}

Test(unchanged, closing_all_descriptors)
{
    check_descriptor_use("close_all");
}

Test(unchanged, overwriting_all_descriptors)
{
    mkdir("directory", 0755);
    ASSERT_ONCE(check_descriptor_use("overwrite_all"), .path = scratch_path("directory/inside"));
}

Test(unchanged, at_the_descriptor_limit)
{
    ASSERT_ONCE(check_descriptor_use("at_the_limit"), .arg = "in-child");
}

Test(unchanged, with_one_descriptor_left)
{
    cJSON *log = SAME_AND_COMPLETE(subject("descriptor_use"), "one_below_the_limit",
                                   subject("libinline.so"));

    ASSERT_ONCE(log, .arg = "inline-in-constructor");
    ASSERT_ONCE(log, .arg = "after-exec");
}

static void close_standard_descriptors(void)
{
    closefrom(0);
}

Test(unchanged, started_without_standard_descriptors)
{
    struct job *job = SAME_WITH(ARGS(subject("descriptor_use"), "started_with_none"),
                                .prepare = close_standard_descriptors);

    ASSERT_RECORDS(complete_log_of(job), 3, .arg = "afterwards");
}

Test(unchanged, with_dev_shm_full)
{
    require_mount_namespace();
    cr_assert(mount("none", "/dev/shm", "tmpfs", 0, "size=4k,nr_inodes=1") == 0);
    ASSERT_ONCE(SAME_AND_COMPLETE("sh", "-c", "! cat missing"), .arg = "missing");
}

Test(unchanged, with_dev_shm_absent)
{
    require_mount_namespace();
    scratch_write("dev/null", "");
    cr_assert(mount("/dev/null", "dev/null", NULL, MS_BIND, NULL) == 0);
    cr_assert(mount("dev", "/dev", NULL, MS_BIND | MS_REC, NULL) == 0);
    cr_assert(umount2("dev/null", MNT_DETACH) == 0);

    struct job *job = TRACED("sh", "-c", "! cat missing && ls /dev");
    assert_same_outcome(RUN("sh", "-c", "! cat missing && ls /dev"), job);
    ASSERT_ONCE(complete_log_of(job), .arg = "missing");
    cr_assert(umount2("/dev", MNT_DETACH) == 0);
}

Test(unchanged, bad_pointers_as_paths)
{
    cJSON *log = SAME_AND_COMPLETE(subject("odd_paths"), "bad_pointers");

    ASSERT_RECORDS(log, 6, .syscall = "access", .error = "EFAULT");
    ASSERT_ONCE(log, .syscall = "access", .path = scratch_path("at-page-end"));
}

Test(unchanged, pointers_that_were_good_before)
{
    SAME_AND_COMPLETE(subject("odd_paths"), "pages_that_go_away");
}

Test(unchanged, bad_pointers_as_other_arguments)
{
    ASSERT_ONCE(SAME_AND_COMPLETE(subject("odd_paths"), "bad_structures"), .arg = "afterwards");
}

Test(unchanged, bad_directories_and_empty_or_long_paths)
{
    cJSON *log = SAME_AND_COMPLETE(subject("odd_paths"), "odd_names");

    ASSERT_RECORDS(log, 2, .arg = "relative", .error = "EBADF");
    ASSERT_NONE(log, .path = scratch_path("relative"));
    ASSERT_ONCE(log, .path = "/nowhere/absolute", .error = "ENOENT");
    ASSERT_ONCE(log, .arg = "below-a-file", .error = "ENOTDIR");
    ASSERT_ONCE(log, .syscall = "access", .error = "ENAMETOOLONG");
}

Test(unchanged, deeper_than_path_max)
{
    cJSON *log = SAME_AND_COMPLETE(subject("odd_paths"), "deeper_than_path_max");
    const cJSON *record = ASSERT_ONCE(log, .arg = "bottom", .kind = "write", .outcome = "ok");

    cr_assert_eq(strlen(string_at(record, "path")), strlen(scratch_path("bottom")) + 48UL * 256);
    ASSERT_SOME(log, .exe = "*/ls", .path = string_at(record, "path"));
}

Test(unchanged, registers_flags_red_zone_and_errno)
{
    if (!__builtin_cpu_supports("avx"))
        cr_skip_test("this processor has no AVX");
    ASSERT_RECORDS(SAME_AND_COMPLETE(subject("machine_state")), 18, .arg = "probed");
}

static void check_confined(const char *scenario, const char *path)
{
    ASSERT_SOME(SAME_AND_COMPLETE(subject("self_confined"), scenario), .arg = path);
}

Test(unchanged, a_seccomp_filter_that_allows_only_the_subjects_calls)
{
    struct job *job = job_expect(SAME(subject("self_confined"), "allow_only_its_own"), 0);
    cJSON *log = log_of(job->trace);

    cr_assert(COUNT_RECORDS(log, .arg = "confined") == 2 || FIND_RECORD(log, .type = "gap"));
    job_expect(SAME(subject("self_confined"), "allow_only_its_own", "forbidden"), 128 + SIGSYS);
}

Test(unchanged, strict_seccomp)
{
    job_expect(SAME(subject("self_confined"), "strict_mode"), 0);
}

Test(unchanged, a_ban_on_the_time_stamp_counter)
{
    check_confined("no_time_stamp_counter", "no-counter");
}

Test(unchanged, a_seccomp_filter_that_outlasts_an_exec)
{
    check_confined("deny_some", "inline-after-exec");
}

Test(unchanged, a_seccomp_filter_that_traps)
{
    check_confined("trap_and_emulate", "emulated");
}

Test(unchanged, file_with_its_own_filter)
{
    ASSERT_SOME(SAME_AND_COMPLETE(require_program("file"), "-L", "/bin/sh"), .arg = "/bin/sh");
}

Test(unchanged, a_ban_on_writable_code)
{
    struct job *job = SAME(subject("self_confined"), "no_writable_code", subject("libinline.so"));

    if (job->code == 77)
        cr_skip_test("%s", job->err);

    cJSON *log = complete_log_of(job);
    ASSERT_ONCE(log, .arg = "inline-in-constructor");
    ASSERT_ONCE(log, .arg = "inline-after-exec");
}

/* A sanitizer's report holds pids and addresses, so only its last line is compared. */
static void check_sanitizer(const char *variant, bool finds_leaks)
{
    const char *program = subject(fmt("sanitized.%s", variant));
    struct job *untraced = RUN(program, "clean");

    if (untraced->code != 0)
        cr_skip_test("%s does not run on this machine: %.200s", variant, untraced->err);

    cJSON *log = SAME_AND_COMPLETE(program, "clean");
    ASSERT_ONCE(log, .arg = "in-main");
    ASSERT_ONCE(log, .arg = "in-thread");
    ASSERT_ONCE(log, .arg = "after-exec");
    if (finds_leaks)
        ASSERT_CONTAINS(SAME("sh", "-c", "$0 leak 2>&1 | grep SUMMARY", program)->out, "leaked");
}

#define SANITIZER_TEST(compiler, sanitizer, finds_leaks) \
    Test(unchanged, compiler##_##sanitizer) \
    { \
        check_sanitizer(#compiler "-" #sanitizer, finds_leaks); \
    }

SANITIZER_TEST(gcc, asan, true)
SANITIZER_TEST(gcc, lsan, true)
SANITIZER_TEST(gcc, tsan, false)
SANITIZER_TEST(clang, asan, true)
SANITIZER_TEST(clang, lsan, true)
SANITIZER_TEST(clang, tsan, false)

Test(unchanged, fstrace_as_the_subject)
{
    struct job *job = SAME("fstrace", "-q", "-o", "inner.fst", "--", "sh", "-c", "! cat missing");
    cJSON *outer = log_of(job_expect(job, 0)->trace);

    ASSERT_ONCE(log_of("inner.fst"), .arg = "missing");
    ASSERT_SOME(outer, .path = scratch_path("inner.fst"), .kind = "write");
    cr_assert(COUNT_RECORDS(outer, .arg = "missing") == 1 || FIND_RECORD(outer, .type = "gap"),
              "the outer trace has neither the inner command's calls nor a gap");
}

#include "support/engines.h"

enum {
    SKIPPED = 77
};

cJSON *log_of_success(struct job *job)
{
    if (job_wait(job)->code == SKIPPED)
        cr_skip_test("%s", job->err);
    return log_of(job_expect(job, 0)->trace);
}

cJSON *complete_log(struct job *job)
{
    cJSON *log = log_of_success(job);

    ASSERT_NO_GAP(log);
    return log;
}

static double number_of(const cJSON *log, const char *arg, const char *name)
{
    return number_at(ASSERT_ONCE(log, .arg = arg, .error = "ENOENT"), name);
}

void assert_tour(struct job *job)
{
    cJSON *log = complete_log(job);

    ASSERT_ONCE(log, .syscall = "openat", .arg = "made", .path = "*/directory/made",
                .kind = "write", .outcome = "ok");
    ASSERT_RECORDS(log, 2, .path = "*/directory/made", .kind = "lock");
    ASSERT_ONCE(log, .syscall = "fchmod", .path = "*/directory/made");
    ASSERT_ONCE(log, .arg = "link/made", .real = "*/directory/made", .kind = "probe");
    ASSERT_ONCE(log, .syscall = "rename", .path = "*/directory/made", .path2 = "*/renamed");
    ASSERT_ONCE(log, .arg = "renamed", .kind = "watch");
    ASSERT_ONCE(log, .syscall = "getdents64", .path = "*/directory");
    ASSERT_ONCE(log, .syscall = "access", .error = "EFAULT");
    ASSERT_RECORDS(log, 2, .arg = "socket", .kind = "connect", .outcome = "ok");
    ASSERT_ONCE(log, .path = "*/directory/in-child");

    double pid = number_of(log, "missing", "pid");
    cr_assert_eq(number_of(log, "missing", "tid"), pid);
    cr_assert_eq(number_of(log, "in-thread", "pid"), pid);
    cr_assert_neq(number_of(log, "in-thread", "tid"), pid);
    cr_assert_neq(number_of(log, "in-child", "pid"), pid);
    cr_assert_neq(number_of(log, "after-exec", "pid"), pid);
}

void assert_ended_under_ptrace(struct job *job, bool wanted)
{
    ASSERT_ONCE(complete_log(job), .arg = "before-tracer");
    ASSERT_CONTAINS(job->out, "TracerPid:");
    cr_assert_eq(!strstr(job->out, "TracerPid:\t0\n"), wanted, "%s", job->out);
}

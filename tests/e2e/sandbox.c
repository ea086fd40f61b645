/* Execs after which a process can reach neither the shim's file nor the collector. */
#include "support/engines.h"

E2E_SUITE(sandbox);

static void assert_traced_within(const char *const *sandbox)
{
    if (RUN_WITH(args_join(sandbox, ARGS("true")))->code != 0)
        cr_skip_test("this user may not make such a sandbox");
    SH("cp %s %s .", subject("portable"), subject("portable.static"));
    ASSERT_ONCE(complete_log(SAME_WITH(args_join(sandbox, ARGS("./portable", "inheritance")))),
                .arg = "inherited");
    assert_tour(SAME_WITH(args_join(sandbox, ARGS("./portable", "tour"))));
    SH("rm -r directory link socket");
    assert_tour(SAME_WITH(args_join(sandbox, ARGS("./portable.static", "tour"))));
    SH("rm -r directory link socket");
    assert_tour(SAME_WITH(args_join(sandbox, ARGS("./portable", "tour")), BY_PTRACE));
}

Test(sandbox, user_namespace)
{
    assert_traced_within(ARGS(require_program("unshare"), "-r"));
}

Test(sandbox, network_namespace)
{
    assert_traced_within(ARGS(require_program("unshare"), "-rn"));
}

Test(sandbox, mount_namespace)
{
    assert_traced_within(ARGS(require_program("unshare"), "-rm"));
}

Test(sandbox, pid_namespace)
{
    assert_traced_within(ARGS(require_program("unshare"), "-rpf", "--mount-proc"));
}

#define BUBBLEWRAP \
    require_program("bwrap"), "--unshare-all", "--ro-bind", "/usr", "/usr", "--ro-bind", "/lib", \
        "/lib", "--ro-bind", "/lib64", "/lib64", "--proc", "/proc", "--bind", ".", "/inside", \
        "--chdir", "/inside"

Test(sandbox, bubblewrap)
{
    assert_traced_within(ARGS(BUBBLEWRAP));
}

Test(sandbox, landlock)
{
    assert_traced_within(ARGS(subject("denying"), "reading"));
}

Test(sandbox, ids_are_the_collectors)
{
    if (RUN(require_program("unshare"), "-rpf", "true")->code != 0)
        cr_skip_test("this user may not make namespaces");
    /* The outer /proc shows the outer pid. */
    const char *const *command =
        ARGS("unshare", "-rpf", "sh", "-c",
             "(read pid rest </proc/self/stat; echo $pid >note); cat note");
    struct job *jobs[] = {job_wait(START_TRACED(command)), START_TRACED(command, BY_PTRACE)};

    for (int i = 0; i < 2; i++) {
        cJSON *log = complete_log(jobs[i]);
        pid_t pid = strtol(jobs[i]->out, NULL, 10);
        ASSERT_ONCE(log, .arg = "note", .kind = "write", .pid = pid, .tid = pid);
    }
}

Test(sandbox, empty_root)
{
    SH("mkdir root; cp %s root/program", subject("portable.static"));
    if (RUN(require_program("unshare"), "-r", "true")->code != 0)
        cr_skip_test("this user may not make namespaces");
    struct job *job = SAME("unshare", "-r", require_program("chroot"), "root", "/program", "tour");

    assert_tour(job);
    ASSERT_ONCE(log_of(job->trace), .arg = "missing", .real = scratch_path("root/missing"));
}

static void assert_traced_after(const char *const *change)
{
    const char *store = fmt("FSTRACE_DIR=%s", scratch_aside(".store"));
    const char *const *command = args_join(change, ARGS(subject("portable"), "inheritance"));
    const char *trace = scratch_aside(".fst");
    struct job *job = RUN_WITH(args_join(ARGS(fstrace_program(), "-q", "-o", trace, "--"), command),
                               .env = ARGS(store), .as_root = true);

    assert_same_outcome(START(command, .env = ARGS(store), .as_root = true), job);
    job_expect(START(ARGS("chmod", "a+r", trace), .as_root = true), 0);
    job->trace = trace;
    ASSERT_ONCE(complete_log(job), .arg = "inherited");
}

Test(sandbox, change_of_user)
{
    assert_traced_after(
        ARGS(require_program("setpriv"), "--reuid=12345", "--regid=12345", "--clear-groups"));
}

Test(sandbox, change_of_effective_user_only)
{
    assert_traced_after(ARGS(require_program("setpriv"), "--euid=12345"));
}

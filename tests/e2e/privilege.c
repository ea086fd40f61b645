/* A program that gains privilege at exec must gain it under any parent. */
#include "support/engines.h"

E2E_SUITE(privilege);

/* `grant` is a command that root runs on the copy. */
static void install_privileged(const char *program, const char *grant)
{
    job_expect(START(ARGS("sh", "-ec", fmt("cp %s privileged; %s privileged", program, grant)),
                     .as_root = true),
               0);
}

static void assert_keeps(const char *proof, struct job *job)
{
    if (!strstr(job->out, proof))
        cr_skip_test("this filesystem or sandbox grants no privilege");
    ASSERT_ONCE(log_of_success(job), .type = "gap", .reason = "set-id program");
    ASSERT_NONE(log_of(job->trace), .type = "gap", .reason = "[!s]*");
}

static void assert_keeps_below_each_parent(const char *proof, const char *const *command)
{
    static const char *const parents[] = {"exec_ways", "exec_ways.static", "exec_ways.i386"};

    for (size_t i = 0; i < sizeof parents / sizeof *parents; i++) {
        assert_keeps(proof, SAME_WITH(args_join(ARGS(subject(parents[i]), "plainly"), command)));
        assert_keeps(proof,
                     SAME_WITH(args_join(ARGS(subject(parents[i]), "from_thread"), command)));
    }
    assert_keeps(proof, SAME_WITH(command, BY_PTRACE));
}

Test(privilege, set_user_id)
{
    install_privileged(subject("portable"), "chmod u+s");
    assert_keeps_below_each_parent("user 0,", ARGS("./privileged", "ids"));
}

Test(privilege, set_group_id_on_a_static_program)
{
    install_privileged(subject("portable.static"), "chmod g+s");
    assert_keeps_below_each_parent("group 0\n", ARGS(scratch_path("privileged"), "ids"));
}

Test(privilege, set_id_interpreter)
{
    install_privileged(subject("portable"), "chmod u+s");
    scratch_write("script", "#!./privileged ids\n");
    SH("chmod +x script");
    assert_keeps_below_each_parent("user 0,", ARGS("./script"));
}

Test(privilege, file_capability)
{
    install_privileged(require_program("grep"), fmt("%s cap_kill=ep", require_program("setcap")));
    assert_keeps_below_each_parent("20\n", ARGS("./privileged", "CapEff", "/proc/self/status"));
}

Test(privilege, a_set_id_bit_that_changes_nothing_is_no_gap)
{
    SH("cp %s own; chmod u+s own", subject("portable"));
    ASSERT_ONCE(complete_log(SAME_BY_PTRACE("env", "./own", "leaf", "seen")), .arg = "seen");
}

Test(privilege, a_program_that_may_not_be_read_is_a_gap)
{
    install_privileged(subject("portable.static"), "chmod 711");
    ASSERT_SOME(log_of_success(SAME("./privileged", "leaf", "seen")), .type = "gap");
}

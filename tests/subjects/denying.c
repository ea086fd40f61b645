/* `denying WHAT CMD...` runs CMD as a restrictive host would. */
// variants: i386
#include "scenario.h"

#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

enum {
    SET_MDWE = 65
};

static void run_without(int number, char **command)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {LENGTH(filter), filter};

    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
    MUST(execvp(command[0], command) == 0);
}

SCENARIO(tracing)
{
    run_without(SYS_ptrace, arguments);
}

SCENARIO(taking_descriptors)
{
    run_without(SYS_pidfd_getfd, arguments);
}

/* Code can be changed neither in place nor through /proc/self/mem. */
SCENARIO(patching)
{
    if (prctl(SET_MDWE, 1, 0, 0, 0) != 0)
        errx(77, "this kernel has no PR_SET_MDWE");
    run_without(SYS_pwrite64, arguments);
}

/* Landlock lets files be read only in the system's directories and the current one. */
SCENARIO(reading)
{
    static const char *const allowed[] = {"/usr", "/etc", "/lib", "/proc", "."};
    struct landlock_ruleset_attr handled = {.handled_access_fs = LANDLOCK_ACCESS_FS_READ_FILE};
    int rules = syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);

    if (rules < 0)
        errx(77, "this kernel has no Landlock");
    for (size_t i = 0; i < LENGTH(allowed); i++) {
        struct landlock_path_beneath_attr rule = {handled.handled_access_fs,
                                                  open(allowed[i], O_PATH | O_CLOEXEC)};

        MUST(syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0);
    }
    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    MUST(syscall(SYS_landlock_restrict_self, rules, 0) == 0);
    MUST(execvp(arguments[0], arguments) == 0);
}

int main(int argc, char **argv)
{
    return scenario_main(argc, argv);
}

/* Confines itself as file(1), Chromium and hardened services do. */
#include "scenario.h"

#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

enum {
    SET_MDWE = 65,
    REFUSE_EXEC_GAIN = 1,
};

#define LOAD_NUMBER BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)
#define ON(name, action) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), BPF_STMT(BPF_RET | BPF_K, action)
#define OTHERWISE(action) BPF_STMT(BPF_RET | BPF_K, action)

static void confine(struct sock_filter *filter, size_t length)
{
    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    MUST(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){length, filter}) ==
         0);
}

static void exec_self(void)
{
    execl("/proc/self/exe", "self_confined", "after_exec", NULL);
    err(1, "exec");
}

SCENARIO(after_exec)
{
    SHOW(mkdir("after-exec", 0700));
    SHOW(inline_syscall(SYS_access, (long)"inline-after-exec", F_OK, 0));
}

/* Any syscall of a tracer's own is fatal here. */
SCENARIO(allow_only_its_own)
{
    struct sock_filter filter[] = {LOAD_NUMBER,
                                   ON(openat, SECCOMP_RET_ALLOW),
                                   ON(unlink, SECCOMP_RET_ALLOW),
                                   ON(write, SECCOMP_RET_ALLOW),
                                   ON(exit_group, SECCOMP_RET_ALLOW),
                                   OTHERWISE(SECCOMP_RET_KILL_PROCESS)};
    char *path = shared_memory(sizeof "confined");

    memcpy(path, "confined", sizeof "confined");
    puts("confining");
    confine(filter, LENGTH(filter));
    SHOW(open(path, O_RDONLY));
    SHOW(unlink(path));
    if (arguments[0])
        SHOW(mkdir(arguments[0], 0700));
}

SCENARIO(strict_mode)
{
    puts("confining");
    MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    puts("confined");
    inline_syscall(SYS_exit, 0, 0, 0);
}

SCENARIO(no_time_stamp_counter)
{
    SHOW(prctl(PR_SET_TSC, PR_TSC_SIGSEGV));
    reach("no-counter");
}

SCENARIO(deny_some)
{
    struct sock_filter filter[] = {
        LOAD_NUMBER, ON(mkdir, SECCOMP_RET_ERRNO | EXDEV), ON(socket, SECCOMP_RET_KILL_PROCESS),
        ON(ptrace, SECCOMP_RET_KILL_PROCESS), OTHERWISE(SECCOMP_RET_ALLOW)};

    confine(filter, LENGTH(filter));
    SHOW(mkdir("denied", 0700));
    exec_self();
}

/* As a broker does, it answers in the kernel's place. */
static void on_trap(int number, siginfo_t *info, void *context)
{
    (void)number;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RAX] = info->si_syscall == SYS_mkdir ? 42 : -1;
}

SCENARIO(trap_and_emulate)
{
    struct sock_filter filter[] = {LOAD_NUMBER, ON(mkdir, SECCOMP_RET_TRAP),
                                   OTHERWISE(SECCOMP_RET_ALLOW)};

    sigaction(SIGSYS, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
    confine(filter, LENGTH(filter));
    SHOW(mkdir("emulated", 0700));
}

SCENARIO(no_writable_code)
{
    if (prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0) != 0)
        errx(77, "this kernel has no PR_SET_MDWE");
    SHOW(dlopen(arguments[0], RTLD_NOW) != NULL);
    SHOW(mmap(NULL, 1, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    exec_self();
}

int main(int argc, char **argv)
{
    return scenario_main(argc, argv);
}

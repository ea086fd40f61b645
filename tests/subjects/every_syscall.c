/*
 * Attempts each syscall number with the strings "1" to "5" as its arguments, for strace to decode.
 * A seccomp filter fails them all before they can do anything.
 */
// variants: i386
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LAST_NUMBER = 511,
    NOT_IMPLEMENTED = 38,
    /* On x86-64 these two pass any filter. */
    URETPROBE = 335,
    UPROBE = 336,
};

int main(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | NOT_IMPLEMENTED),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};

    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
        return 1;
    for (long number = 0; number <= LAST_NUMBER; number++) {
        bool unfiltered = sizeof(long) == 8 && (number == URETPROBE || number == UPROBE);

        if (number != SYS_exit_group && !unfiltered)
            syscall(number, "1", "2", "3", "4", "5", 0);
    }
    _exit(0);
}

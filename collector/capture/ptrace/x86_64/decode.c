/* The syscalls of x86-64 and i386. Code of either width can make both kinds. */
#include "capture/ptrace/memory.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/net.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/user.h>

enum {
    I386_WAITPID = 7,
    I386_SOCKETCALL = 102,
    ERESTARTNOHAND = 514,
};

static const struct call *find_i386(uint64_t number)
{
    static const uint8_t rows[CALL_SYSCALL_LIMIT + CALL_ID_LIMIT] = {
#define CALL(name, id, i386, ...) [(i386) < 0 ? CALL_SYSCALL_LIMIT + (id) : (i386)] = ROW_##name,
#include "calls.def"
#undef CALL
    };
    return number < CALL_SYSCALL_LIMIT && rows[number] ? &call_table[rows[number]] : NULL;
}

static void unpack_socketcall(struct thread *thread, struct invocation *out)
{
    uint64_t which = out->args[0];
    uint32_t packed[3];
    if ((which != SYS_BIND && which != SYS_CONNECT) ||
        !memory_read(thread, packed, out->args[1], sizeof packed))
        return;
    out->call = call_find(which == SYS_BIND ? CALL_bind : CALL_connect);
    for (int i = 0; i < 3; i++)
        out->args[i] = packed[i];
}

static void decode_i386(struct thread *thread, uint32_t number, struct invocation *out)
{
    for (int i = 0; i < 6; i++)
        out->args[i] = (uint32_t)out->args[i];
    out->compat = true;
    out->call = number == I386_WAITPID ? call_find(CALL_wait4) : find_i386(number);
    if (number == I386_SOCKETCALL)
        unpack_socketcall(thread, out);
    if (out->call && out->call->id == CALL_fanotify_mark) {
        /* Its mask takes two registers. */
        out->args[3] = out->args[4];
        out->args[4] = out->args[5];
    }
}

void cpu_decode(struct thread *thread, const struct __ptrace_syscall_info *entry,
                struct invocation *out)
{
    uint32_t number = entry->entry.nr;
    *out = (struct invocation){0};
    memcpy(out->args, entry->entry.args, sizeof out->args);
    if (entry->arch == AUDIT_ARCH_I386) {
        decode_i386(thread, number, out);
        return;
    }
    number &= ~__X32_SYSCALL_BIT;
    out->call = number < CALL_SYSCALL_LIMIT ? call_find(number) : NULL;
}

void cpu_restart_unless_handled(pid_t tid)
{
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, tid, 0, &registers) == 0 && (int)registers.orig_rax >= 0 &&
        (int64_t)registers.rax == -EINTR)
        ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rax), (long)-ERESTARTNOHAND);
}

#include "capture/ptrace/engine.h"

#include "capture/ptrace/compose.h"
#include "capture/ptrace/descriptors.h"
#include "capture/ptrace/family.h"
#include "capture/ptrace/memory.h"
#include "capture/ptrace/privilege.h"
#include "capture/ptrace/rivals.h"
#include "capture/ptrace/uring.h"
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

enum {
    /* The kernel's codes for a call that a signal interrupted and that it may make again. */
    FIRST_RESTART_CODE = 512,
    LAST_RESTART_CODE = 516,
};

/* Puts the flags of any kind of clone in its first argument. */
static void normalise_clone(struct thread *thread)
{
    struct invocation *invocation = &thread->invocation;
    uint64_t flags = invocation->args[0];
    if (invocation->call->id == CALL_fork)
        flags = SIGCHLD;
    else if (invocation->call->id == CALL_vfork)
        flags = CLONE_VM | CLONE_VFORK | SIGCHLD;
    else if (invocation->call->id == CALL_clone3 &&
             !memory_read(thread, &flags, flags, sizeof flags))
        flags = 0;
    invocation->args[0] = flags;
}

static errand_sequel enter_again;

/* Does nothing that could not be done twice until all operands are in memory. */
static void enter(struct thread *thread, const struct __ptrace_syscall_info *stop)
{
    union call_buffer buffer;
    cpu_decode(thread, stop, &thread->invocation);
    const struct call *call = thread->invocation.call;
    bool clones = call && call->action == ACTION_CLONE;
    if (clones)
        normalise_clone(thread);
    bool recorded = call && call_compose(thread, call, thread->invocation.args, &buffer.record);
    uring_at_entry(thread);
    if (memory_fetch(thread, enter_again))
        return;

    thread->in_call = true;
    thread->reports_return = recorded && call_reports_return(call, buffer.record.flags);
    thread->job_stopped = false;
    thread->exiting = call && call->action == ACTION_EXIT;
    if (recorded)
        call_submit(thread, &buffer.record);
    if (rivals_make_way(thread))
        return;
    thread_set_cloning(thread, clones);
    if (recorded && call->action == ACTION_EXEC)
        privilege_guard_exec(thread, buffer.record.fd[0], buffer.record.text);
    else
        thread_resume(thread, 0);
}

static void enter_again(struct thread *thread, const char *fetched)
{
    struct __ptrace_syscall_info stop;
    if (ptrace(PTRACE_GET_SYSCALL_INFO, thread->tid, sizeof stop, &stop) < 0)
        return;
    if (!fetched) {
        memory_give_up(thread);
        thread_submit_gap(thread, GAP_UNREADABLE, false);
    }
    enter(thread, &stop);
}

static bool read_waitid(struct thread *thread, struct record_reaped *reaped)
{
    /* The ints of a siginfo_t, whose union is aligned for a pointer. */
    int32_t info[7];
    const int32_t *child = info + (thread->invocation.compat ? 3 : 4);
    if (!memory_read(thread, info, thread->invocation.args[2], sizeof info))
        return false;
    int code = info[2];
    reaped->pid = child[0];
    reaped->status = code == CLD_EXITED   ? W_EXITCODE(child[2], 0)
                     : code == CLD_DUMPED ? child[2] | WCOREFLAG
                                          : child[2];
    return reaped->pid > 0 && code >= CLD_EXITED && code <= CLD_DUMPED;
}

static bool read_wait4(struct thread *thread, pid_t pid, struct record_reaped *reaped)
{
    reaped->pid = pid;
    return pid > 0 &&
           memory_read(thread, &reaped->status, thread->invocation.args[1], sizeof(int32_t)) &&
           (WIFEXITED(reaped->status) || WIFSIGNALED(reaped->status));
}

/* For the children that are not tracees: they are hooked, or were let go. */
static void report_wait(struct thread *thread, int64_t result)
{
    struct record_reaped reaped = {0};
    if (result < 0 || thread->process->pid_namespace != thread->tracer->pid_namespace)
        return;
    if (thread->invocation.call->id == CALL_waitid ? read_waitid(thread, &reaped)
                                                   : read_wait4(thread, result, &reaped))
        thread_submit(thread, &reaped.head, RECORD_REAPED, sizeof reaped);
}

static void report_result(struct thread *thread, int64_t result)
{
    const struct call *call = thread->invocation.call;
    if (result >= -LAST_RESTART_CODE && result <= -FIRST_RESTART_CODE)
        result = -EINTR;
    descriptors_follow(thread, result);
    if (thread->reports_return) {
        struct record_return record = {.result = result};
        thread_submit(thread, &record.head, RECORD_RETURN, sizeof record);
    }
    if (call->action == ACTION_WAIT)
        report_wait(thread, result);
    uring_at_exit(thread, result);
}

static void leave(struct thread *thread, int64_t result)
{
    if (thread->in_call && thread->invocation.call)
        report_result(thread, result);
    thread->in_call = false;
    thread_set_cloning(thread, false);
    if (result == -EINTR && thread_is_leaving(thread)) {
        /* Our interrupt may have caused it, and only the next kind of stop can undo that. */
        ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
        ptrace(PTRACE_SYSCALL, thread->tid, 0, 0);
    } else {
        thread_resume(thread, 0);
    }
}

void engine_at_syscall(struct thread *thread, const struct __ptrace_syscall_info *stop)
{
    if (stop->op == PTRACE_SYSCALL_INFO_EXIT) {
        leave(thread, stop->exit.rval);
    } else if (thread_is_leaving(thread)) {
        thread_let_go(thread, 0);
    } else {
        memory_begin_call(thread);
        enter(thread, stop);
    }
}

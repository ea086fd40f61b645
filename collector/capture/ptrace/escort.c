#include "capture/ptrace/escort.h"

#include "capture/ptrace/facts.h"
#include "capture/ptrace/family.h"
#include <elf.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <unistd.h>

static void stay(struct thread *thread)
{
    ptrace(PTRACE_SETOPTIONS, thread->tid, 0, ENGINE_OPTIONS);
    family_start_image(thread, thread->handover.previous);
    thread_resume(thread, 0);
}

/*
 * A shim that starts below the engine knows nothing of the process's past: its seccomp filters and
 * its pid namespaces. Nor may memory that the whole run can write get into a privileged program.
 */
static bool may_hand_back(const struct thread *thread)
{
    pid_t pid = thread->tid;
    return !thread->tracer->host.ptrace_only &&
           thread_status_of(pid).filters == thread_status_of(getpid()).filters &&
           facts_namespace(pid, "pid_for_children") == thread->tracer->pid_namespace &&
           !facts_auxiliary(pid, AT_SECURE);
}

void escort_at_exec(struct thread *thread)
{
    const struct tracer *tracer = thread->tracer;
    if (thread->process) {
        thread->handover = (struct handover){.previous = thread->process->image,
                                             .flags = may_hand_back(thread) ? HANDOVER_INTERPRETED
                                                                            : HANDOVER_STAY};
        thread_leave_process(thread);
    }
    thread->in_call = false;
    thread->phase = PHASE_BOOTSTRAP;
    if (thread->handover.flags & HANDOVER_STAY || !tracer->bootstrap ||
        !bootstrap_install(tracer->bootstrap, thread->tid, &thread->handover))
        stay(thread);
    else
        thread_resume(thread, 0);
}

static bool send_descriptor(int socket, int fd)
{
    union {
        struct cmsghdr head;
        char space[CMSG_SPACE(sizeof fd)];
    } control = {.head = {CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS}};
    struct msghdr message = {.msg_control = &control, .msg_controllen = sizeof control};
    memcpy(CMSG_DATA(&control.head), &fd, sizeof fd);
    return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) == 0;
}

/* The bootstrap's socketpair has just returned. */
static bool supply_bootstrap(const struct thread *thread, uint64_t stack_pointer)
{
    const struct tracer *tracer = thread->tracer;
    uint64_t pair = ptrace(PTRACE_PEEKDATA, thread->tid, stack_pointer, 0);
    int process = pidfd_open(thread->tid, 0);
    int socket = pidfd_getfd(process, (int)(pair >> 32), 0);
    bool sent = send_descriptor(socket, tracer->shim_fd) &&
                send_descriptor(socket, tracer->host.channel_fd);
    close(socket);
    close(process);
    return sent;
}

/* The stops are the exec's return, and then the two of the socketpair. */
void escort_at_syscall(struct thread *thread, const struct __ptrace_syscall_info *stop)
{
    if (!thread->in_call) {
        thread->in_call = stop->op == PTRACE_SYSCALL_INFO_ENTRY;
        thread_resume(thread, 0);
    } else if (stop->exit.rval == 0 && supply_bootstrap(thread, stop->stack_pointer)) {
        thread_let_go(thread, 0);
    } else {
        stay(thread);
    }
}

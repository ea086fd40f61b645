#include "capture/ptrace/escort.h"

#include "capture/ptrace/family.h"
#include <string.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static void stay(struct thread *thread)
{
    ptrace(PTRACE_SETOPTIONS, thread->tid, 0, ENGINE_OPTIONS);
    process_add_thread(process_new(thread->tracer, thread->tid, thread->handover.previous), thread);
    family_greet_image(thread);
    thread_resume(thread, 0);
}

void escort_at_exec(struct thread *thread)
{
    const struct tracer *tracer = thread->tracer;
    thread->in_call = false;
    if (thread->handover.flags & HANDOVER_STAY || !tracer->bootstrap ||
        !bootstrap_install(tracer->bootstrap, thread->tid, &thread->handover)) {
        stay(thread);
        return;
    }
    thread->phase = PHASE_BOOTSTRAP;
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

void escort_at_syscall(struct thread *thread, const struct __ptrace_syscall_info *stop)
{
    if (stop->op == PTRACE_SYSCALL_INFO_ENTRY) {
        thread->in_call = thread->phase == PHASE_BOOTSTRAP || stop->entry.nr == SYS_execve ||
                          stop->entry.nr == SYS_execveat;
        thread_resume(thread, 0);
    } else if (!thread->in_call) {
        thread_resume(thread, 0);
    } else if (thread->phase == PHASE_BEFORE_EXEC ||
               (stop->exit.rval == 0 && supply_bootstrap(thread, stop->stack_pointer))) {
        thread_let_go(thread, 0);
    } else {
        stay(thread);
    }
}

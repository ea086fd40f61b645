/* Hands each stop of a tracee to the part that deals with it. */
#include "capture/ptrace/engine.h"
#include "capture/ptrace/escort.h"
#include "capture/ptrace/facts.h"
#include "capture/ptrace/family.h"

#include "trace/memory.h"
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SYSCALL_STOP = SIGTRAP | 0x80,
    CLOSE_ROUNDS = 50,
    CLOSE_PAUSE_US = 1000,
};

struct tracer *tracer_open(const struct tracer_host *host)
{
    struct tracer *tracer = xcalloc(1, sizeof *tracer);
    tracer->host = *host;
    tracer->pagemap = -1;
    tracer->pid_namespace = facts_namespace(getpid(), "pid");
    tracer->shim_fd = open(host->shim_path, O_RDONLY | O_CLOEXEC);
    tracer->bootstrap = bootstrap_new(tracer->shim_fd);
    return tracer;
}

/*
 * An attach waits for an exec in the same process, and that exec waits for the tracer to reap the
 * threads that it kills.
 */
static bool sibling_is_escorted(const struct tracer *tracer, pid_t tid)
{
    for (const struct thread *other = NULL; (other = thread_after(tracer, other));) {
        if (other->phase == PHASE_BEFORE_EXEC &&
            access(PROC_PATH(tid, "../%d", other->tid), F_OK) == 0)
            return true;
    }
    return false;
}

bool tracer_escort(struct tracer *tracer, pid_t tid, const struct handover *handover)
{
    struct thread *thread = thread_find(tracer, tid);
    if (!thread) {
        if (sibling_is_escorted(tracer, tid) || ptrace(PTRACE_SEIZE, tid, 0, ESCORT_OPTIONS) < 0)
            return false;
        thread = thread_add(tracer, tid, PHASE_BEFORE_EXEC);
    }
    if (thread->phase == PHASE_WITHDRAWN)
        thread->phase = PHASE_BEFORE_EXEC;
    thread->handover = *handover;
    return true;
}

void tracer_withdraw(struct tracer *tracer, pid_t tid)
{
    struct thread *thread = thread_find(tracer, tid);
    if (thread && thread->phase == PHASE_BEFORE_EXEC) {
        thread->phase = PHASE_WITHDRAWN;
        ptrace(PTRACE_INTERRUPT, tid, 0, 0);
    }
}

bool tracer_take_over(struct tracer *tracer, pid_t pid, uint32_t image)
{
    return family_take_over(tracer, pid, image);
}

static bool stops_job(int signal)
{
    return signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

/*
 * Our interrupts, and signals that an untraced thread would never wake for, end calls such as
 * epoll_wait with EINTR. A job stop does that untraced too.
 */
static void pass_signal(struct thread *thread, int signal)
{
    if (!thread->job_stopped && !stops_job(signal))
        cpu_restart_unless_handled(thread->tid);
    thread_resume(thread, signal);
}

static void at_job_stop(struct thread *thread)
{
    thread->job_stopped = true;
    if (thread_is_leaving(thread))
        thread_let_go(thread, 0);
    else
        ptrace(PTRACE_LISTEN, thread->tid, 0, 0);
}

static void at_syscall(struct thread *thread)
{
    struct __ptrace_syscall_info stop;
    if (ptrace(PTRACE_GET_SYSCALL_INFO, thread->tid, sizeof stop, &stop) < 0)
        return;
    if (thread->process)
        engine_at_syscall(thread, &stop);
    else
        escort_at_syscall(thread, &stop);
}

static pid_t event_message(pid_t tid)
{
    unsigned long message = 0;
    ptrace(PTRACE_GETEVENTMSG, tid, 0, &message);
    return message;
}

static void at_exec(struct tracer *tracer, pid_t pid)
{
    struct thread *thread = thread_find(tracer, event_message(pid));
    if (!thread)
        return;
    thread_rename(thread, pid);
    escort_at_exec(thread);
}

static void at_stop(struct thread *thread, int event, int signal)
{
    if (signal == SYSCALL_STOP) {
        at_syscall(thread);
    } else if (event == 0) {
        pass_signal(thread, signal);
    } else if (event != PTRACE_EVENT_STOP) {
        family_at_clone(thread, event_message(thread->tid));
        thread_resume(thread, 0);
    } else if (stops_job(signal)) {
        at_job_stop(thread);
    } else {
        pass_signal(thread, 0);
    }
}

static void dispatch(struct tracer *tracer, pid_t tid, int status)
{
    struct thread *thread = thread_find(tracer, tid);
    int event = status >> 16;
    if (event == PTRACE_EVENT_EXEC) {
        at_exec(tracer, tid);
    } else if (event == PTRACE_EVENT_STOP && !thread) {
        thread = thread_add(tracer, tid, PHASE_NEWBORN);
        thread->first_status = status;
        thread_hold(thread);
    } else if (thread && WIFSTOPPED(status)) {
        at_stop(thread, event, WSTOPSIG(status));
    } else if (thread && !WIFCONTINUED(status)) {
        family_at_death(thread, status);
    }
}

static void settle(struct tracer *tracer)
{
    for (struct thread *newborn; (newborn = family_settle(tracer));) {
        int status = newborn->first_status;
        newborn->first_status = 0;
        thread_unhold(newborn);
        dispatch(tracer, newborn->tid, status);
    }
}

bool tracer_handle(struct tracer *tracer, pid_t tid, int status)
{
    bool job_stop = status >> 16 == PTRACE_EVENT_STOP && stops_job(WSTOPSIG(status));
    bool only_for_tracer = WIFSTOPPED(status) && !job_stop && thread_find(tracer, tid);
    dispatch(tracer, tid, status);
    settle(tracer);
    return only_for_tracer;
}

void tracer_step(struct tracer *tracer)
{
    while (finish_one_errand(tracer))
        settle(tracer);
}

static void each_thread(struct tracer *tracer, void (*visit)(struct thread *))
{
    for (struct thread *thread = thread_after(tracer, NULL), *next; thread; thread = next) {
        next = thread_after(tracer, thread);
        visit(thread);
    }
}

static void start_letting_go(struct thread *thread)
{
    if (thread->held)
        thread_let_go(thread, 0);
    else
        ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
}

/* Takes no exit status, which is the run's to reap. */
static bool handle_next_stop(struct tracer *tracer)
{
    siginfo_t stop = {0};
    if (waitid(P_ALL, 0, &stop, WSTOPPED | WNOHANG) < 0 || !stop.si_pid)
        return false;
    tracer_handle(tracer, stop.si_pid, W_STOPCODE(stop.si_status));
    return true;
}

void tracer_close(struct tracer *tracer)
{
    tracer->closing = true;
    each_thread(tracer, start_letting_go);
    /* The kernel lets go of the rest when the collector ends. */
    for (int round = 0; round < CLOSE_ROUNDS && tracer->thread_count > 0;) {
        if (!handle_next_stop(tracer)) {
            usleep(CLOSE_PAUSE_US);
            round++;
        }
    }
    each_thread(tracer, thread_remove);
    close(tracer->pagemap);
    close(tracer->shim_fd);
    free(tracer->bootstrap);
    free(tracer);
}

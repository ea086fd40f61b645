#include "capture/ptrace/family.h"

#include "capture/ptrace/facts.h"
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Returns whether the thread is new to the process. */
static bool seize(struct process *process, pid_t tid, bool *contested)
{
    struct thread *thread = thread_find(process->tracer, tid);
    if (thread)
        return false;
    if (ptrace(PTRACE_SEIZE, tid, 0, ENGINE_OPTIONS) < 0) {
        pid_t other = thread_status_of(tid).tracer;
        *contested |= other && other != getpid();
        return false;
    }
    process_add_thread(process, thread_add(process->tracer, tid, PHASE_ENGINE));
    ptrace(PTRACE_INTERRUPT, tid, 0, 0);
    return true;
}

bool family_take_over(struct tracer *tracer, pid_t pid, uint32_t image)
{
    const struct thread *leader = thread_find(tracer, pid);
    if (leader && leader->process)
        return !leader->process->leaving;
    struct process *process = process_new(tracer, pid, image);
    bool contested = false;
    /* Until it is seized, a thread can start others unseen. */
    for (bool found = true; found;) {
        struct id_list tids = {0};
        proc_list(PROC_PATH(pid, ".."), &tids);
        found = false;
        for (size_t i = 0; i < tids.count; i++)
            found |= seize(process, tids.ids[i], &contested);
        free(tids.ids);
    }
    if (LIST_EMPTY(&process->threads)) {
        free(process);
        return false;
    }
    if (contested)
        thread_submit_gap(LIST_FIRST(&process->threads), GAP_OTHER_TRACER, false);
    return true;
}

static uint32_t submit_fork(const struct thread *parent)
{
    const struct tracer_host *host = &parent->tracer->host;
    struct record_fork fork = {.child = host->new_image(host->context),
                               .clone_flags = parent->cloning ? parent->invocation.args[0] : 0};
    thread_submit(parent, &fork.head, RECORD_FORK, sizeof fork);
    return fork.child;
}

static void start_process(struct thread *child, uint32_t parent, uint32_t image)
{
    process_add_thread(process_new(child->tracer, child->tid, image), child);
    struct record_birth birth = {.parent = parent, .pid = child->tid};
    thread_submit(child, &birth.head, RECORD_BIRTH, sizeof birth);
}

void family_at_clone(struct thread *parent, pid_t tid)
{
    struct tracer *tracer = parent->tracer;
    struct thread_status status = thread_status_of(tid);
    struct thread *child = thread_find(tracer, tid);
    /* One that was killed and reaped before this event has run nothing, and will not stop. */
    if (!child && status.tracer == getpid())
        child = thread_add(tracer, tid, PHASE_NEWBORN);
    if (child && child->phase == PHASE_NEWBORN) {
        if (status.pid == parent->process->pid) {
            process_add_thread(parent->process, child);
        } else {
            start_process(child, parent->process->image, submit_fork(parent));
            memcpy(child->process->known_descriptors, parent->process->known_descriptors,
                   sizeof parent->process->known_descriptors);
        }
    }
    thread_set_cloning(parent, false);
}

void family_start_image(struct thread *thread, uint32_t previous)
{
    const struct tracer_host *host = &thread->tracer->host;
    union {
        struct record_hello hello;
        char space[sizeof(struct record_hello) + RECORD_ARGUMENTS_LIMIT + sizeof(uint64_t)];
    } buffer;
    struct record_hello *hello = &buffer.hello;
    *hello = (struct record_hello){.previous = previous, .pid = thread->tid};
    hello->length = facts_read(thread->tid, "cmdline", hello->text, RECORD_ARGUMENTS_LIMIT);
    if (hello->length > 0)
        hello->text[hello->length - 1] = '\0';

    process_add_thread(process_new(thread->tracer, thread->tid, host->new_image(host->context)),
                       thread);
    thread->in_call = false;
    thread_submit(thread, &hello->head, RECORD_HELLO,
                  offsetof(struct record_hello, text) + hello->length);
}

void family_at_death(struct thread *thread, int status)
{
    struct tracer *tracer = thread->tracer;
    if (thread->cloning && !(thread->invocation.args[0] & CLONE_THREAD)) {
        tracer->lost_parent = thread->process->image;
        tracer->lost_child = submit_fork(thread);
    }
    if (thread->process && thread->process->pid == thread->tid) {
        struct record_reaped reaped = {.pid = thread->tid, .status = status};
        thread_submit(thread, &reaped.head, RECORD_REAPED, sizeof reaped);
    }
    thread_remove(thread);
}

void family_release(struct thread *member, enum gap_cause cause, bool after_exec)
{
    struct process *process = member->process;
    if (process->leaving)
        return;
    process->leaving = true;
    thread_submit_gap(member, cause, after_exec);
    struct thread *thread;
    LIST_FOREACH (thread, &process->threads, sibling)
        ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
}

void family_await_release(struct thread *thread, pid_t pid)
{
    thread_hold(thread);
    thread->awaited = pid;
}

static struct process *process_find(const struct tracer *tracer, pid_t pid)
{
    for (const struct thread *thread = NULL; (thread = thread_after(tracer, thread));) {
        if (thread->process && thread->process->pid == pid)
            return thread->process;
    }
    return NULL;
}

/* A thread that waits for a release itself is let go with the waiter, and a zombie never stops. */
static bool is_released(const struct tracer *tracer, pid_t pid)
{
    const struct process *process = process_find(tracer, pid);
    const struct thread *thread;
    if (!process)
        return true;
    LIST_FOREACH (thread, &process->threads, sibling) {
        if (!thread->awaited && !thread->exiting)
            return false;
    }
    return true;
}

/* No parent will report this newborn: it was killed in the clone, or made it as it was seized. */
static void adopt(struct thread *child)
{
    struct tracer *tracer = child->tracer;
    struct thread_status status = thread_status_of(child->tid);
    struct process *process = process_find(tracer, status.pid);
    if (process) {
        process_add_thread(process, child);
    } else if (status.pid == child->tid) {
        uint32_t image =
            tracer->lost_child ? tracer->lost_child : tracer->host.new_image(tracer->host.context);
        start_process(child, tracer->lost_parent, image);
        tracer->lost_parent = tracer->lost_child = 0;
    }
}

struct thread *family_settle(struct tracer *tracer)
{
    struct thread *thread;
    struct thread *next;
    LIST_FOREACH_SAFE (thread, &tracer->held, held_link, next) {
        if (thread->phase == PHASE_NEWBORN && tracer->cloning_count == 0)
            adopt(thread);
        if (thread->first_status && thread->phase == PHASE_ENGINE)
            return thread;
        if (thread->awaited && is_released(tracer, thread->awaited))
            thread_resume(thread, 0);
    }
    return NULL;
}

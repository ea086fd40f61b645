#include "capture/ptrace/tracee.h"

#include "capture/ptrace/facts.h"
#include "trace/clock.h"
#include "trace/memory.h"
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct thread *thread_find(const struct tracer *tracer, pid_t tid)
{
    struct thread *thread;
    LIST_FOREACH (thread, &tracer->buckets[(unsigned)tid % THREAD_BUCKETS], bucket) {
        if (thread->tid == tid)
            break;
    }
    return thread;
}

struct thread *thread_after(const struct tracer *tracer, const struct thread *thread)
{
    struct thread *next = thread ? LIST_NEXT(thread, bucket) : NULL;
    unsigned bucket = thread ? (unsigned)thread->tid % THREAD_BUCKETS + 1 : 0;
    while (!next && bucket < THREAD_BUCKETS && tracer->thread_count > 0)
        next = LIST_FIRST(&tracer->buckets[bucket++]);
    return next;
}

static void file_under(struct thread *thread, pid_t tid)
{
    thread->tid = tid;
    LIST_INSERT_HEAD(&thread->tracer->buckets[(unsigned)tid % THREAD_BUCKETS], thread, bucket);
}

struct thread *thread_add(struct tracer *tracer, pid_t tid, enum phase phase)
{
    struct thread *thread = xcalloc(1, sizeof *thread);
    thread->tracer = tracer;
    thread->phase = phase;
    file_under(thread, tid);
    tracer->thread_count++;
    return thread;
}

void thread_leave_process(struct thread *thread)
{
    struct process *process = thread->process;
    if (!process)
        return;
    thread->process = NULL;
    LIST_REMOVE(thread, sibling);
    if (LIST_EMPTY(&process->threads)) {
        rings_forget(&process->rings, free);
        free(process);
    }
}

void thread_remove(struct thread *thread)
{
    thread_unhold(thread);
    thread_set_cloning(thread, false);
    errand_end(thread->errand);
    LIST_REMOVE(thread, bucket);
    thread->tracer->thread_count--;
    thread_leave_process(thread);
    free(thread);
}

void thread_rename(struct thread *thread, pid_t tid)
{
    struct thread *leader = thread_find(thread->tracer, tid);
    if (leader == thread)
        return;
    if (leader)
        thread_remove(leader);
    LIST_REMOVE(thread, bucket);
    file_under(thread, tid);
}

struct process *process_new(struct tracer *tracer, pid_t pid, uint32_t image)
{
    struct process *process = xcalloc(1, sizeof *process);
    process->tracer = tracer;
    process->pid = pid;
    process->image = image;
    process->pid_namespace = facts_namespace(pid, "pid");
    return process;
}

void process_add_thread(struct process *process, struct thread *thread)
{
    thread->process = process;
    thread->phase = PHASE_ENGINE;
    LIST_INSERT_HEAD(&process->threads, thread, sibling);
}

void thread_set_cloning(struct thread *thread, bool cloning)
{
    thread->tracer->cloning_count += cloning - thread->cloning;
    thread->cloning = cloning;
}

bool thread_is_leaving(const struct thread *thread)
{
    return thread->tracer->closing || thread->phase == PHASE_WITHDRAWN ||
           (thread->process && thread->process->leaving);
}

/* These requests fail only for a thread that was killed, whose end waitpid then reports. */

void thread_let_go(struct thread *thread, int signal)
{
    if (ptrace(PTRACE_DETACH, thread->tid, 0, (long)signal) == 0)
        thread_remove(thread);
}

void thread_resume(struct thread *thread, int signal)
{
    thread_unhold(thread);
    if (thread_is_leaving(thread))
        thread_let_go(thread, signal);
    else
        ptrace(thread->phase == PHASE_BEFORE_EXEC ? PTRACE_CONT : PTRACE_SYSCALL, thread->tid, 0,
               (long)signal);
}

void thread_hold(struct thread *thread)
{
    if (!thread->held)
        LIST_INSERT_HEAD(&thread->tracer->held, thread, held_link);
    thread->held = true;
}

void thread_unhold(struct thread *thread)
{
    if (thread->held)
        LIST_REMOVE(thread, held_link);
    thread->held = false;
    thread->awaited = 0;
}

void thread_await_errand(struct thread *thread, errand_work *work, void *context, int keep,
                         errand_sequel *sequel)
{
    thread->errand = errand_start(work, context, keep);
    if (!thread->errand) {
        sequel(thread, NULL);
        return;
    }
    int answer = errand_descriptor(thread->errand);
    fcntl(answer, F_SETOWN, getpid());
    fcntl(answer, F_SETFL, O_NONBLOCK | O_ASYNC);
    thread->sequel = sequel;
    thread->deadline_ns = clock_ns(CLOCK_MONOTONIC) + ERRAND_LIMIT_S * SECOND;
    thread_hold(thread);
}

bool finish_one_errand(struct tracer *tracer)
{
    struct thread *thread;
    LIST_FOREACH (thread, &tracer->held, held_link) {
        struct errand *errand = thread->errand;
        if (!errand)
            continue;
        bool ended = errand_wait(errand, 0);
        if (!ended && clock_ns(CLOCK_MONOTONIC) < thread->deadline_ns)
            continue;
        thread->errand = NULL;
        thread_unhold(thread);
        thread->sequel(thread, ended ? errand_output(errand, NULL) : NULL);
        errand_end(errand);
        return true;
    }
    return false;
}

void thread_submit(const struct thread *thread, struct record *record, enum record_type type,
                   size_t size)
{
    const struct tracer_host *host = &thread->tracer->host;
    record->words = (size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    record->type = type;
    record->image = thread->process->image;
    if (!record->tid)
        record->tid = thread->tid;
    host->submit(host->context, record);
}

void thread_submit_gap(const struct thread *thread, enum gap_cause cause, bool after_exec)
{
    struct record_gap gap = {.cause = cause, .after_exec = after_exec};
    thread_submit(thread, &gap.head, RECORD_GAP, sizeof gap);
}

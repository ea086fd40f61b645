#include "capture/ptrace/rivals.h"

#include "capture/ptrace/facts.h"
#include "capture/ptrace/family.h"
#include <sched.h>

/* The tracee that `asker` knows as `tid`. */
static struct thread *find_as_seen_by(const struct tracer *tracer, pid_t asker, pid_t tid)
{
    ino_t namespace = facts_namespace(asker, "pid");
    if (!namespace || namespace == tracer->pid_namespace)
        return thread_find(tracer, tid);
    struct thread *thread = NULL;
    while ((thread = thread_after(tracer, thread))) {
        if (thread->process && thread->process->pid_namespace == namespace &&
            thread_status_of(thread->tid).own_tid == tid)
            break;
    }
    return thread;
}

static struct thread *wanted_by(struct thread *thread)
{
    const struct invocation *invocation = &thread->invocation;
    uint64_t request = invocation->args[0];
    if (!invocation->call)
        return NULL;
    /* Such a child is out of our sight, and is how LeakSanitizer attaches to its parent. */
    if (invocation->call->action == ACTION_CLONE)
        return request & CLONE_UNTRACED ? thread : NULL;
    if (invocation->call->action != ACTION_ATTACH)
        return NULL;
    if (request == PTRACE_ATTACH || request == PTRACE_SEIZE)
        return find_as_seen_by(thread->tracer, thread->tid, invocation->args[1]);
    return request == PTRACE_TRACEME ? thread : NULL;
}

bool rivals_make_way(struct thread *thread)
{
    struct thread *wanted = wanted_by(thread);
    if (!wanted || !wanted->process)
        return false;
    family_release(wanted, GAP_OTHER_TRACER, false);
    family_await_release(thread, wanted->process->pid);
    return true;
}

bool tracer_release(struct tracer *tracer, pid_t asker, pid_t tid)
{
    struct thread *wanted = find_as_seen_by(tracer, asker, tid);
    if (wanted && wanted->process)
        family_release(wanted, GAP_OTHER_TRACER, false);
    return wanted != NULL;
}

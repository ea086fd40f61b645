#include "capture/ptrace/rivals.h"

#include "capture/ptrace/family.h"
#include "capture/ptrace/proc.h"
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>

static ino_t pid_namespace_of(pid_t tid)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/ns/pid", tid);
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

/* The tracee that `asker` knows as `tid`. */
static struct thread *find_as_seen_by(const struct thread *asker, pid_t tid)
{
    if (!asker->process->foreign_pids)
        return thread_find(asker->tracer, tid);
    ino_t namespace = pid_namespace_of(asker->tid);
    for (int i = 0; i < THREAD_BUCKETS; i++) {
        struct thread *thread;
        LIST_FOREACH (thread, &asker->tracer->buckets[i], bucket) {
            if (thread_status_of(thread->tid).own_tid == tid &&
                pid_namespace_of(thread->tid) == namespace)
                return thread;
        }
    }
    return NULL;
}

static struct thread *wanted_by(struct thread *thread)
{
    const struct invocation *invocation = &thread->invocation;
    uint64_t request = invocation->args[0];
    /* Such a child is out of our sight, and is how LeakSanitizer attaches to its parent. */
    if (invocation->call && invocation->call->action == ACTION_CLONE)
        return request & CLONE_UNTRACED ? thread : NULL;
    if (!invocation->is_ptrace)
        return NULL;
    if (request == PTRACE_ATTACH || request == PTRACE_SEIZE)
        return find_as_seen_by(thread, invocation->args[1]);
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

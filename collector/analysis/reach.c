#include "analysis/reach.h"

static uint64_t *attempt_of(struct exec_watch *watch, const struct trace_event *event)
{
    return &watch->attempts[(uint32_t)event->process->pid % EXEC_WATCH_SLOTS];
}

static uint64_t hash_target(const struct trace_event *event, struct bytes target)
{
    return hash_bytes(target.data, target.length, (uint32_t)event->process->pid);
}

const struct trace_event *exec_watch_access(struct exec_watch *watch,
                                            const struct trace_event *event)
{
    if (event->type == EVENT_ACCESS) {
        const struct trace_name *name = &event->access.name[0];
        if ((name->kinds & KIND_EXEC) && name->real.data && event->access.outcome != OUTCOME_ERROR)
            *attempt_of(watch, event) = hash_target(event, name->real);
        return event;
    }
    if (event->type != EVENT_PROCESS || event->change.change != PROCESS_EXEC)
        return NULL;
    struct bytes exe = event->process->exe;
    if (!exe.length || *exe.data != '/' || *attempt_of(watch, event) == hash_target(event, exe))
        return NULL;
    watch->implied = (struct trace_event){
        .type = EVENT_ACCESS,
        .tid = event->tid,
        .time = event->time,
        .process = event->process,
        .access = {.call = CALL_execve, .name = {{.path = exe, .real = exe, .kinds = KIND_EXEC}}},
    };
    return &watch->implied;
}

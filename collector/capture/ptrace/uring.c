#include "capture/ptrace/uring.h"

#include "capture/ptrace/compose.h"
#include "capture/ptrace/descriptors.h"
#include "capture/ptrace/memory.h"
#include <linux/close_range.h>
#include <stdlib.h>
#include <sys/mman.h>

static struct ring_user user_of(struct thread *thread)
{
    return (struct ring_user){&thread->process->rings, thread, thread->tid};
}

void uring_at_entry(struct thread *thread)
{
    const struct ring_user user = user_of(thread);
    const struct call *call = thread->invocation.call;
    const uint64_t *args = thread->invocation.args;
    if (user.rings->awaited)
        rings_collect(&user);
    if (!call)
        return;
    if (call->id == CALL_io_uring_enter)
        rings_before_enter(&user, args);
    else if (call->id == CALL_munmap)
        rings_before_munmap(&user, args[0], args[1]);
    else if (call->id == CALL_close)
        rings_before_close(&user, args[0], args[0]);
    else if (call->id == CALL_close_range && !(args[2] & CLOSE_RANGE_CLOEXEC))
        rings_before_close(&user, args[0], args[1]);
}

void uring_at_exit(struct thread *thread, int64_t result)
{
    const struct ring_user user = user_of(thread);
    const uint64_t *args = thread->invocation.args;
    uint16_t id = thread->invocation.call->id;
    if (user.rings->awaited)
        rings_collect(&user);
    if (result < 0)
        return;
    if (id == CALL_io_uring_setup)
        rings_after_setup(&user, args, result);
    else if (id == CALL_io_uring_register)
        rings_after_register(&user, args, result);
    else if (id == CALL_mmap && !(args[3] & MAP_ANONYMOUS))
        rings_after_mmap(&user, args, result);
}

enum ring_recording ring_host_record(const struct ring_user *user, const struct call *call,
                                     const uint64_t args[6], uint32_t token)
{
    struct thread *thread = user->context;
    union call_buffer buffer;
    bool wanted = call_compose(thread, call, args, &buffer.record);
    if (memory_needs_fetch(thread))
        return RING_NOT_YET;
    memory_begin_call(thread);
    if (!wanted)
        return RING_NOTHING_TO_AWAIT;
    buffer.record.head.token = token;
    buffer.record.marks |= MARK_ASYNCHRONOUS;
    call_submit(thread, &buffer.record);
    if (call->action == ACTION_CLOSE)
        descriptors_set_known(thread->process, args[0], false);
    return call_reports_return(call, buffer.record.flags) ? RING_RECORDED : RING_NOTHING_TO_AWAIT;
}

void ring_host_result(const struct ring_user *user, int32_t tid, uint32_t token, int32_t result,
                      bool is_descriptor)
{
    const struct thread *thread = user->context;
    struct record_return record = {.head = {.tid = tid, .token = token}, .result = result};
    thread_submit(thread, &record.head, RECORD_RETURN, sizeof record);
    if (is_descriptor)
        descriptors_set_known(thread->process, result, true);
}

void ring_host_gap(const struct ring_user *user)
{
    const struct thread *thread = user->context;
    if (!thread->process->named_ring_gap)
        thread_submit_gap(thread, GAP_URING, false);
    thread->process->named_ring_gap = true;
}

bool ring_host_read(const struct ring_user *user, void *to, uint64_t from, size_t size)
{
    return memory_read(user->context, to, from, size);
}

void *ring_host_allocate(size_t size)
{
    return calloc(1, size);
}

/* The tracer is the only thread here, so it never finds a ring locked. */
void ring_host_yield(void)
{
}

#include "uring.h"
#include "descriptors.h"
#include "hook.h"
#include "readable.h"
#include "request.h"
#include "thread.h"

struct rings rings;

/* Pending results are the parent's, and so is the place that it has reached in each ring. */
static uint32_t rings_image;

static void leave_mapped(void *block)
{
    (void)block;
}

/* A guest has its parent's memory but its own descriptors, so it gets no rings. */
static bool become_user(struct ring_user *user)
{
    struct actor actor = current_actor();

    if (actor_is_guest(actor))
        return false;
    if (rings_image != actor.image)
        rings_forget(&rings, leave_mapped);
    rings_image = actor.image;
    *user = (struct ring_user){&rings, NULL, actor.tid};
    return true;
}

static struct actor actor_of(int32_t tid)
{
    return (struct actor){shim.image, tid};
}

bool hook_uring(struct frame *frame)
{
    uint32_t number = frame->number;
    struct ring_user user;

    if (number != SYS_io_uring_setup && number != SYS_io_uring_enter &&
        number != SYS_io_uring_register) {
        uring_collect();
        return SITE_MAKES_CALL;
    }
    if (!become_user(&user)) {
        report_gap(current_actor(), GAP_URING, false);
        return SITE_MAKES_CALL;
    }
    if (number == SYS_io_uring_enter && rings_before_enter(&user, frame->args))
        request_sync(actor_of(user.tid));
    frame->number = frame_perform(frame);
    if (number == SYS_io_uring_enter)
        uring_collect();
    else if (frame->number >= 0 && number == SYS_io_uring_setup)
        rings_after_setup(&user, frame->args, frame->number);
    else if (frame->number >= 0)
        rings_after_register(&user, frame->args, frame->number);
    return HOOK_MADE_CALL;
}

void uring_mapped(const struct frame *frame)
{
    struct ring_user user;

    if (rings.first && become_user(&user))
        rings_after_mmap(&user, frame->args, frame->number);
}

void uring_unmapping(const struct frame *frame)
{
    struct ring_user user;

    if (rings.first && become_user(&user))
        rings_before_munmap(&user, frame->args[0], frame->args[1]);
}

void uring_closing(uint32_t first, uint32_t last)
{
    struct ring_user user;

    if (rings.first && become_user(&user))
        rings_before_close(&user, first, last);
}

void uring_collect_awaited(void)
{
    struct ring_user user;

    if (become_user(&user))
        rings_collect(&user);
}

enum ring_recording ring_host_record(const struct ring_user *user, const struct call *call,
                                     const uint64_t args[6], uint32_t token)
{
    struct operands operands;

    if (!operands_of(call, args, read_subject, NULL, &operands))
        return RING_NOTHING_TO_AWAIT;
    record_operands(actor_of(user->tid), call, &operands, token, MARK_ASYNCHRONOUS);
    if (call->action == ACTION_CLOSE)
        descriptor_forget(args[0]);
    return call_reports_return(call, operands.flags) ? RING_RECORDED : RING_NOTHING_TO_AWAIT;
}

void ring_host_result(const struct ring_user *user, int32_t tid, uint32_t token, int32_t result,
                      bool is_descriptor)
{
    (void)user;
    record_result(actor_of(tid), token, result);
    if (is_descriptor)
        descriptor_learn(actor_of(tid), result);
}

void ring_host_gap(const struct ring_user *user)
{
    static _Atomic uint32_t reported_by;

    if (atomic_exchange(&reported_by, shim.image) != shim.image)
        report_gap(actor_of(user->tid), GAP_URING, false);
}

bool ring_host_read(const struct ring_user *user, void *to, uint64_t from, size_t size)
{
    (void)user;
    return read_subject(NULL, to, from, size);
}

void *ring_host_allocate(size_t size)
{
    return own_memory(size);
}

void ring_host_yield(void)
{
    own(sched_yield, 0);
}

#include "hook.h"
#include "debugger.h"
#include "descriptors.h"
#include "exec.h"
#include "filter.h"
#include "fork.h"
#include "lane.h"
#include "links.h"
#include "mapping.h"
#include "readable.h"
#include "request.h"
#include "text.h"
#include "uring.h"
#include <linux/close_range.h>
#include <linux/sched.h>

/* What a record is made from, besides its operands. */
struct origin {
    uintptr_t caller;
    uint32_t token;
    uint16_t marks;
    uint8_t api;
};

/* Frames of calls that are pending at once lie at different addresses. */
INLINE uint32_t token_of(const struct frame *frame)
{
    return (uint32_t)((uintptr_t)frame / sizeof(uint64_t));
}

INLINE size_t measure_path(const struct operands *operands, int index, uint16_t *marks)
{
    long length;

    if (!operands->path[index]) {
        *marks |= MARK_NO_PATH << index;
        return 0;
    }
    length = readable_length(operands->path[index], operands->path_limit);
    if (likely(length != STRING_UNREADABLE))
        return length;
    *marks |= MARK_BAD_PATH << index;
    return 0;
}

/* fstat of a socket is common and tells nothing, so only what may name a file is described. */
INLINE void describe_operand(struct actor actor, const struct call *call,
                             const struct operands *operands, int index, size_t length)
{
    const char *path = (const char *)operands->path[index];
    int fd = operands->fd[index];

    if (length > 0 && path[0] == '/') {
        if (length > sizeof "/dev" && (path[1] == 'p' || path[1] == 'd'))
            descriptor_describe_in_path(actor, path, length);
    } else if (fd >= 0 && !descriptor_is_known(fd)) {
        bool only_asks = call->kinds[index] == KIND_PROBE && call->action == ACTION_ACCESS;
        bool only_copies = call->action == ACTION_FCNTL && !fcntl_locks(operands->flags);

        if (length > 0 || (call->action <= ACTION_FCNTL && !only_asks && !only_copies))
            descriptor_describe(actor, fd);
    }
}

INLINE void write_call(struct actor actor, const struct call *call, const struct operands *operands,
                       struct origin origin)
{
    size_t first = measure_path(operands, 0, &origin.marks);
    size_t second = measure_path(operands, 1, &origin.marks);
    struct record_call *record;
    struct draft draft;

    describe_operand(actor, call, operands, 0, first);
    if (call->kinds[1])
        describe_operand(actor, call, operands, 1, second);
    draft = draft_begin(actor, RECORD_CALL, sizeof *record + first + second, origin.token);
    record = draft.record;
    if (!record)
        return;
    record->head.api = origin.api;
    record->id = call->id;
    record->marks = origin.marks;
    record->length[0] = first;
    record->length[1] = second;
    record->fd[0] = operands->fd[0];
    record->fd[1] = operands->fd[1];
    record->flags = operands->flags;
    record->caller = origin.caller;
    copy_bytes(record->text, (const void *)operands->path[0], first);
    copy_bytes(record->text + first, (const void *)operands->path[1], second);
    draft_publish(draft);
}

void record_operands(struct actor actor, const struct call *call, const struct operands *operands,
                     uint32_t token, uint16_t marks)
{
    write_call(actor, call, operands, (struct origin){.token = token, .marks = marks});
}

void record_result(struct actor actor, uint32_t token, long result)
{
    struct draft draft = draft_begin(actor, RECORD_RETURN, sizeof(struct record_return), token);

    if (!draft.record)
        return;
    ((struct record_return *)draft.record)->result = result;
    draft_publish(draft);
}

INLINE bool resolves_a_path(enum api api)
{
    return api == API_realpath || api == API___realpath_chk || api == API_canonicalize_file_name;
}

/* False if the call is of no interest. */
static OWN_FRAME bool record_frame(const struct frame *frame, const struct call *call,
                                   struct thread *thread)
{
    struct origin origin = {.caller = frame->site, .token = token_of(frame)};
    struct operands operands;

    if (!operands_of(call, frame->args, read_subject, NULL, &operands))
        return false;
    if (thread->wrapping.frame > (uintptr_t)frame) {
        origin.api = thread->wrapping.api;
        origin.caller = thread->wrapping.caller;
        if (resolves_a_path(origin.api) && !call->path[1]) {
            operands.path[1] = (uintptr_t)thread->wrapping.first_argument;
            origin.marks = MARK_ASKED;
        }
    }
    write_call(thread_actor(thread), call, &operands, origin);
    return true;
}

/* The actor is looked up anew: a signal handler may have forked during the call. */
INLINE bool finish(struct frame *frame, struct thread *thread, long result)
{
    frame->number = result;
    record_result(thread_actor(thread), token_of(frame), result);
    return HOOK_MADE_CALL;
}

static bool perform_open(struct frame *frame, const struct call *call, struct thread *thread)
{
    long fd = frame_perform(frame);

    if (fd >= 0 && call->path[0])
        descriptor_learn(thread_actor(thread), fd);
    else if (fd >= 0) /* opened by handle: only now can it be named */
        descriptor_describe(thread_actor(thread), (int)fd);
    return finish(frame, thread, fd);
}

static bool perform_dup(struct frame *frame, struct thread *thread)
{
    finish(frame, thread, frame_perform(frame));
    if (frame->number < 0)
        return HOOK_MADE_CALL;
    if (descriptor_is_known(frame->args[0]))
        descriptor_learn(thread_actor(thread), frame->number);
    else
        descriptor_forget(frame->number);
    return HOOK_MADE_CALL;
}

static bool perform_fcntl(struct frame *frame, struct thread *thread)
{
    if (fcntl_duplicates(frame->args[1]))
        return perform_dup(frame, thread);
    if (fcntl_locks(frame->args[1]))
        return finish(frame, thread, frame_perform(frame));
    return SITE_MAKES_CALL;
}

/* The collector resolves what came before in the old view, and opens the new one while it can. */
static bool change_view(struct frame *frame, struct thread *thread)
{
    request_sync(thread_actor(thread));
    finish(frame, thread, frame_perform(frame));
    if (frame->number >= 0)
        request_sync(thread_actor(thread));
    return HOOK_MADE_CALL;
}

static bool perform_unshare(struct frame *frame, const struct call *call, struct thread *thread)
{
    uint32_t flags = frame->args[call->flags - 1];
    bool any_kind = call->id == CALL_setns && flags == 0;

    change_view(frame, thread);
    if (frame->number == 0 && (any_kind || flags & CLONE_NEWPID))
        thread_changes_traits()->handover_flags |= HANDOVER_FOREIGN_CHILDREN;
    return HOOK_MADE_CALL;
}

static bool perform_recorded(struct frame *frame, const struct call *call, struct thread *thread)
{
    switch (call->action) {
    case ACTION_OPEN:
        return perform_open(frame, call, thread);
    case ACTION_CLOSE:
        descriptor_forget(frame->args[0]);
        uring_closing(frame->args[0], frame->args[0]);
        return SITE_MAKES_CALL;
    case ACTION_CLOSE_RANGE:
        if (!(frame->args[2] & CLOSE_RANGE_CLOEXEC)) {
            descriptors_forget(frame->args[0], frame->args[1]);
            uring_closing(frame->args[0], frame->args[1]);
        }
        return SITE_MAKES_CALL;
    case ACTION_DUP:
        return perform_dup(frame, thread);
    case ACTION_FCNTL:
        return perform_fcntl(frame, thread);
    case ACTION_UNLINK:
    case ACTION_RENAME:
    case ACTION_LINK:
    case ACTION_SYMLINK:
        if (may_change_links(frame, call))
            request_sync(thread_actor(thread));
        return finish(frame, thread, frame_perform(frame));
    case ACTION_MOUNT:
        return change_view(frame, thread);
    case ACTION_UNSHARE:
        return perform_unshare(frame, call, thread);
    case ACTION_EXEC:
        return finish(frame, thread, exec_perform(frame, thread));
    case ACTION_EXIT:
        return SITE_MAKES_CALL;
    default:
        return finish(frame, thread, frame_perform(frame));
    }
}

static OWN_FRAME bool hook_recorded(struct frame *frame, const struct call *call)
{
    struct thread *thread = thread_self();

    uring_collect();
    if (!record_frame(frame, call, thread))
        return SITE_MAKES_CALL;
    if (likely(call->action == ACTION_ACCESS))
        return finish(frame, thread, frame_perform(frame));
    return perform_recorded(frame, call, thread);
}

bool hook(struct frame *frame, enum call_row row)
{
    const struct call *call = &call_table[row];

    if (shim.silent)
        return SITE_MAKES_CALL;
    if (likely(call->action < ACTION_CLONE))
        return hook_recorded(frame, call);
    switch (call->action) {
    case ACTION_CLONE:
        return hook_clone(frame);
    case ACTION_WAIT:
        return hook_wait(frame);
    case ACTION_MEMORY:
        return hook_memory(frame);
    case ACTION_CONFINE:
        return hook_confine(frame);
    case ACTION_URING:
        return hook_uring(frame);
    case ACTION_ATTACH:
        return hook_ptrace(frame);
    default:
        return hook_recorded(frame, call);
    }
}

/* Cancellation or an exception is unwinding the thread out of a hook. */
_Unwind_Reason_Code hook_personality(int version, _Unwind_Action actions)
{
    (void)version;
    if (actions & _UA_CLEANUP_PHASE && !shim.silent)
        record_result(current_actor(), TOKEN_INNERMOST, -ECANCELED);
    return _URC_CONTINUE_UNWIND;
}

void report_gap(struct actor actor, enum gap_cause cause, bool after_exec)
{
    struct draft draft = draft_open(actor, RECORD_GAP, sizeof(struct record_gap));
    struct record_gap *record = draft.record;

    if (!record)
        return;
    record->cause = cause;
    record->after_exec = after_exec;
    draft_publish(draft);
}

void report_gap_once(enum gap_cause cause)
{
    static _Atomic uint32_t reported;

    if (shim.channel && !(atomic_fetch_or(&reported, 1U << cause) & 1U << cause))
        report_gap(current_actor(), cause, false);
}

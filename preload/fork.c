#include "fork.h"
#include "hook.h"
#include "lane.h"
#include "readable.h"
#include "request.h"
#include <linux/sched.h>
#include <signal.h>
#include <sys/wait.h>

struct cloning {
    uint64_t flags;
    uint64_t stack;
    uint64_t thread_pointer;
};

static struct cloning cloning_of(const struct frame *frame)
{
    struct cloning cloning = {0};
    uint64_t arguments = frame->args[0];

    switch ((uint32_t)frame->number) {
    case SYS_vfork:
        return (struct cloning){.flags = CLONE_VM | CLONE_VFORK};
    case SYS_clone:
        return (struct cloning){(uint32_t)frame->args[0], frame->args[1], frame->args[4]};
    case SYS_clone3:
        cloning.stack = UINT64_MAX; /* unless read, so that the site makes the call */
        read_subject(NULL, &cloning.flags, arguments, sizeof cloning.flags);
        read_subject(NULL, &cloning.stack, arguments + offsetof(struct clone_args, stack),
                     sizeof cloning.stack);
        read_subject(NULL, &cloning.thread_pointer, arguments + offsetof(struct clone_args, tls),
                     sizeof cloning.thread_pointer);
        return cloning;
    default:
        return cloning;
    }
}

static void expect_child(struct thread *thread, struct actor actor, uint64_t flags)
{
    struct draft draft = draft_open(actor, RECORD_FORK, sizeof(struct record_fork));
    struct record_fork *record = draft.record;

    thread->expected_child.clone_flags = flags;
    thread->expected_child.image = channel_new_image(shim.channel);
    thread->expected_child.parent = actor.image;
    if (!record)
        return;
    record->child = thread->expected_child.image;
    record->clone_flags = flags;
    draft_publish(draft);
}

/*
 * A child on another stack, or on its parent's, cannot return through the hook. The site makes that
 * call, and the child finds out at its first hook that it is new.
 */
bool hook_clone(struct frame *frame)
{
    struct cloning cloning = cloning_of(frame);
    struct thread *thread = thread_self();
    struct actor actor = thread_actor(thread);

    if (!(cloning.flags & CLONE_THREAD))
        expect_child(thread, actor, cloning.flags);
    if (cloning.flags & CLONE_SETTLS && thread_key(cloning.thread_pointer) != thread->key)
        thread_expect(cloning.thread_pointer);
    else if ((cloning.flags & (CLONE_VM | CLONE_VFORK)) == CLONE_VM)
        thread->shared = true;
    if (thread->shared || !(cloning.flags & CLONE_THREAD))
        thread->actor.image = 0;
    if (cloning.flags & CLONE_VM || cloning.stack)
        return SITE_MAKES_CALL;
    frame->number = frame_perform(frame);
    if (frame->number == 0)
        child_is_born(thread, (int32_t)own(getpid, 0));
    return HOOK_MADE_CALL;
}

static void announce(struct actor actor, uint32_t parent, bool foreign_pids)
{
    struct draft draft = draft_open(actor, RECORD_BIRTH, sizeof(struct record_birth));
    struct record_birth *record = draft.record;

    if (!record)
        return;
    record->parent = parent;
    record->pid = actor.tid;
    record->foreign_pids = foreign_pids;
    draft_publish(draft);
}

uint32_t child_is_born(struct thread *thread, int32_t pid)
{
    bool expected = thread->expected_child.image != 0;
    uint64_t flags = expected ? thread->expected_child.clone_flags : CLONE_VM;
    struct actor actor = {expected ? thread->expected_child.image : channel_new_image(shim.channel),
                          pid};
    bool foreign_pids = flags & CLONE_NEWPID || shim.traits.handover_flags;

    thread->expected_child.image = 0;
    if (flags & CLONE_VM) {
        thread->guest.pid = pid;
        thread->guest.image = actor.image;
    } else {
        thread->shared = thread->owes_traits = false;
        thread->actor = actor;
        shim.pid = pid;
        shim.image = actor.image;
        readable_forget(); /* MADV_DONTFORK */
    }
    announce(actor, expected ? thread->expected_child.parent : shim.image, foreign_pids);
    if (foreign_pids)
        thread_changes_traits()->handover_flags = HANDOVER_FOREIGN_PIDS;
    /* The collector can look at a new namespace only while a process lives in it. */
    if (foreign_pids || flags & CLONE_NEWNS)
        request_sync(actor);
    return actor.image;
}

static void report_reaped(int32_t pid, int status)
{
    struct draft draft = draft_open(current_actor(), RECORD_REAPED, sizeof(struct record_reaped));
    struct record_reaped *record = draft.record;

    if (!record)
        return;
    record->pid = pid;
    record->status = status;
    draft_publish(draft);
}

static void report_waitid(const siginfo_t *info)
{
    if (info->si_code == CLD_EXITED)
        report_reaped(info->si_pid, W_EXITCODE(info->si_status, 0));
    else if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)
        report_reaped(info->si_pid, info->si_status);
}

/* The kernel has just written what is read here. */
bool hook_wait(struct frame *frame)
{
    bool is_waitid = (uint32_t)frame->number == SYS_waitid;
    const int *status = (const int *)frame->args[1];
    const siginfo_t *info = (const siginfo_t *)frame->args[2];

    frame->number = frame_perform(frame);
    if (is_waitid && frame->number == 0 && info)
        report_waitid(info);
    else if (!is_waitid && frame->number > 0 && status &&
             (WIFEXITED(*status) || WIFSIGNALED(*status)))
        report_reaped((int32_t)frame->number, *status);
    return HOOK_MADE_CALL;
}

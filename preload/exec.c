#include "exec.h"
#include "attach.h"
#include "environment.h"
#include "filter.h"
#include "hook.h"
#include "plans.h"
#include "readable.h"
#include "request.h"
#include <linux/prctl.h>

enum {
    SCRIPT_DEPTH_LIMIT = 6
};

enum route {
    ROUTE_NONE,      /* the exec is bound to fail, as along PATH */
    ROUTE_MISSING,   /* likewise, and it would ask a slow mount or an automounter a second time */
    ROUTE_VARIABLES, /* ld.so loads the shim */
    ROUTE_ESCORT,    /* the collector brings it in */
    ROUTE_PTRACE,    /* the collector stays */
    ROUTE_SET_ID,    /* either would cost the program its privilege */
};

/* Where the ids differ ld.so ignores LD_AUDIT. */
static OWN_FRAME enum route route_by_privilege(const struct file_facts *file,
                                               const struct plan *plan)
{
    struct {
        uint32_t real;
        uint32_t effective;
        uint32_t saved;
    } uid = {0}, gid = {0};
    bool gains;

    own(getresuid, &uid.real, &uid.effective, &uid.saved);
    own(getresgid, &gid.real, &gid.effective, &gid.saved);
    gains =
        (file->mode & S_ISUID && file->uid != uid.effective) ||
        ((file->mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP) && file->gid != gid.effective) ||
        (plan && plan->flags & PLAN_CAPABILITIES && uid.real != 0);
    if (gains && own(prctl, PR_GET_NO_NEW_PRIVS) != 1)
        return ROUTE_SET_ID;
    return uid.real == uid.effective && gid.real == gid.effective ? ROUTE_VARIABLES : ROUTE_ESCORT;
}

static enum route route_by_plan(const struct plan *plan, uint32_t interpreter_place)
{
    if (!plan || plan->kind == PLAN_FOREIGN || plan->flags & PLAN_EMULATOR)
        return ROUTE_PTRACE;
    if (plan->kind == PLAN_OTHER) /* the exec fails, or binfmt_misc starts some interpreter */
        return ROUTE_VARIABLES;
    if (plan->flags & PLAN_UNSOUND)
        return ROUTE_PTRACE;
    if (!interpreter_place || plan->flags & PLAN_LONE_TLS ||
        !(shelf_plan(shim.channel, interpreter_place)->flags & PLAN_AUDITING_LOADER))
        return ROUTE_ESCORT;
    return ROUTE_VARIABLES;
}

static bool is_known_missing(int fd, const char *path)
{
    long result = open_if_cached(fd, path, 0);

    if (result >= 0)
        own(close, result);
    return result != -EAGAIN;
}

/* Follows the kernel from the named file through scripts to the program. */
static OWN_FRAME enum route choose_route(int fd, const char *path, struct handover *handover)
{
    struct file_facts file;
    const struct plan *plan;
    enum route privilege;
    enum route route;

    for (int depth = 0;; depth++) {
        long result = file_facts_at(fd, path, &file);

        if (result == -ENOENT && !is_known_missing(fd, path))
            return ROUTE_MISSING;
        if (depth == SCRIPT_DEPTH_LIMIT || result != 0 ||
            !(file.mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
            return ROUTE_NONE;
        handover->program_plan = plan_for(fd, path, &file.identity);
        plan = handover->program_plan ? shelf_plan(shim.channel, handover->program_plan) : NULL;
        if (!plan || plan->kind == PLAN_SCRIPT || plan->kind == PLAN_OTHER) {
            handover->flags |= HANDOVER_INTERPRETED;
            handover->program_plan = 0;
        }
        if (!plan || plan->kind != PLAN_SCRIPT)
            break;
        fd = AT_FDCWD;
        path = plan_interpreter(plan);
    }
    privilege = route_by_privilege(&file, plan);
    if (handover->program_plan && plan->interpreter_size &&
        file_facts_at(AT_FDCWD, plan_interpreter(plan), &file) == 0)
        handover->interpreter_plan = plan_for(AT_FDCWD, plan_interpreter(plan), &file.identity);
    route = route_by_plan(plan, handover->interpreter_plan);
    return privilege > route ? privilege : route;
}

static int environment_index(const struct frame *frame)
{
    return (uint32_t)frame->number == SYS_execve ? 2 : 3;
}

static long exec_with(const struct frame *frame, char **envp)
{
    const long *args = (const long *)frame->args;

    if (environment_index(frame) == 2)
        return cpu_syscall(SYS_execve, args[0], args[1], (long)envp, args[3], args[4], args[5]);
    return cpu_syscall(SYS_execveat, args[0], args[1], args[2], (long)envp, args[4], args[5]);
}

static char **environment_of(const struct frame *frame)
{
    return (char **)frame->args[environment_index(frame)];
}

static OWN_FRAME char **invite(const struct frame *frame, struct thread *thread,
                               const struct handover *handover)
{
    struct invitation invitation = invitation_for(handover);

    return environment_invite(thread, environment_of(frame), &invitation);
}

static long exec_without_shim(const struct frame *frame, struct thread *thread, enum gap_cause gap)
{
    if (gap != GAP_NONE)
        report_gap(thread_actor(thread), gap, true);
    return exec_with(frame, environment_without_shim(thread, environment_of(frame)));
}

long exec_perform(const struct frame *frame, struct thread *thread)
{
    bool at = environment_index(frame) == 3;
    int fd = at ? (int)frame->args[0] : AT_FDCWD;
    const char *path = (const char *)frame->args[at];
    struct handover handover = {thread_actor(thread).image, shim.traits.handover_flags, 0, 0};
    enum route route;

    /* A guest's exec does not come back to say that it has left its parent's side stack. */
    if (handover.previous != shim.image)
        thread->on_side_stack = false;
    if (!collector_is_alive() ||
        readable_length((uintptr_t)path, OPERAND_PATH_LIMIT) == STRING_UNREADABLE)
        return frame_perform(frame);
    /* A filter that forbids the shim's calls may forbid the look at the file too. */
    route = choose_route(fd, path, &handover);
    if (route == ROUTE_MISSING)
        return -ENOENT;
    if (route == ROUTE_NONE && filters_allow_new_shim())
        return frame_perform(frame);
    if (route == ROUTE_SET_ID)
        return exec_without_shim(frame, thread, GAP_SET_ID);
    if (route == ROUTE_PTRACE || shim.channel->notice.ptrace_only || !filters_allow_new_shim()) {
        handover.flags |= HANDOVER_STAY;
    } else if (route == ROUTE_VARIABLES && next_image_can_join()) {
        char **envp = invite(frame, thread, &handover);
        long result = envp ? exec_with(frame, envp) : -E2BIG;

        /* The subject's own variables may just fit. */
        if (result != -E2BIG)
            return result;
    }
    if (request_escort(thread_actor(thread), &handover)) {
        long result = exec_without_shim(frame, thread, GAP_NONE);

        request_withdraw(thread_actor(thread));
        return result;
    }
    return exec_without_shim(frame, thread, collector_is_stalled() ? GAP_NO_PLAN : GAP_NO_PTRACE);
}

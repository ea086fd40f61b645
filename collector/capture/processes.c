/* A process from its fork through each exec to its end. */
#include "capture/access.h"
#include "capture/pids.h"
#include "capture/tree.h"
#include "protocol.h"
#include "trace/bytes.h"
#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>

static const char *const gap_reasons[GAP_LIMIT] = {
    [GAP_NONE] = "not traced",
    [GAP_SET_ID] = "set-id program",
    [GAP_NO_PTRACE] = "ld.so cannot load the shim into this program, and ptrace was denied",
    [GAP_SECCOMP] = "a seccomp filter forbids the calls that tracing needs",
    [GAP_OTHER_TRACER] = "another tracer has taken this process",
    [GAP_UNPATCHED] = "some of its code cannot be hooked, and ptrace was denied",
    [GAP_URING] = "an io_uring that cannot be read",
    [GAP_NO_SHIM] = "the shim did not start after exec",
    [GAP_UNREADABLE] = "ptrace could not read its memory or its program, or not in time",
    [GAP_NO_PLAN] = "no patch plan could be had in time",
    [GAP_UNSYNCED] = "symlinks or mounts changed while the collector was held up",
};

static void announce(struct tree *tree, struct image *image, struct trace_process_change change)
{
    journal_add(&tree->journal, image,
                &(struct trace_event){.type = EVENT_PROCESS,
                                      .tid = image->process.pid,
                                      .time = tree->time,
                                      .change = change});
}

static void retire(struct tree *tree, struct image *image)
{
    pending_leave(tree, image);
    drain_evict(tree->drain, image->key);
    images_remove(&tree->images, image);
}

/* Whoever had the key or the pid before is gone. */
static void admit(struct tree *tree, struct image *image, struct trace_process_change change)
{
    struct image *old;

    while ((old = images_find(&tree->images, image->key)) ||
           (old = images_find_pid(&tree->images, image->process.pid)))
        tree_process_ended(tree, old, STATUS_UNKNOWN);
    image->since = tree->time;
    images_add(&tree->images, image);
    announce(tree, image, change);
}

static struct image *image_of_pid(const struct tree *tree, uint32_t key, pid_t pid)
{
    struct image *image = image_new(files_clone(tree->first_files, 0));

    image->key = key;
    image->process.pid = image->inner_pid = pid;
    return image;
}

static struct image *unannounced(struct tree *tree, uint32_t key, pid_t pid)
{
    struct image *image = image_of_pid(tree, key, pid);

    files_close(image->files, 0, UINT32_MAX);
    files_set_cwd(image->files, NULL);
    admit(tree, image, (struct trace_process_change){.change = PROCESS_FORK});
    journal_gap(&tree->journal, image, tree->time, "the start of this process was not recorded", 0);
    return image;
}

struct image *tree_stranger(struct tree *tree, const struct record *record)
{
    return unannounced(tree, record->image, record->tid);
}

/* The exec's own result tells which file the new image runs, unless `exe` does. */
static struct image *replace(struct tree *tree, struct image *old, uint32_t key, struct bytes exe,
                             struct bytes arguments)
{
    struct entry *exec = pending_exec(old);
    struct image *image =
        image_new(files_clone(image_files(old, exec ? exec->attempt.inner_tid : 0), 0));
    struct spot *file = spot_of_link_text(image->files.directory->view, exe);
    uint32_t old_id = old->process.id;

    if (exec && !exec->attempt.resolved)
        access_resolve(exec, &tree->images, true);
    if (exec && !file)
        file = spot_hold(exec->attempt.result[0]);
    if (exec)
        pending_finish(tree, exec, 0);
    files_exec(image->files);
    image->key = key;
    image->inner_pid = old->inner_pid;
    image->foreign_pids = old->foreign_pids;
    image->process = (struct trace_process){.parent_id = old->process.parent_id,
                                            .pid = old->process.pid,
                                            .parent_pid = old->process.parent_pid,
                                            .exe = bytes_copy(file ? file->real : NO_BYTES),
                                            .arguments = bytes_copy(arguments)};
    spot_release(file);
    retire(tree, old);
    admit(tree, image, (struct trace_process_change){.change = PROCESS_EXEC, .replaces = old_id});
    return image;
}

static void first_hello(struct tree *tree, const struct record_hello *record, struct bytes exe,
                        struct bytes arguments)
{
    struct image *image = image_of_pid(tree, record->head.image, tree->first_pid);

    image->inner_pid = record->pid;
    image->foreign_pids = record->pid != tree->first_pid;
    image->process.exe = bytes_copy(exe);
    image->process.arguments = bytes_copy(arguments);
    admit(tree, image,
          (struct trace_process_change){.change = arguments.length ? PROCESS_EXEC : PROCESS_FORK});
}

static struct image *adopt(struct tree *tree, struct image *child, uint32_t key, pid_t pid,
                           bool foreign_pids)
{
    pid_t outer = foreign_pids ? pid_of_child(&tree->images, child->process.parent_pid, pid) : pid;

    child->key = key;
    child->inner_pid = pid;
    child->foreign_pids = foreign_pids;
    /* One that died before it could be found gets a number that no process has. */
    child->process.pid = outer ? outer : (pid_t)(key | 1U << 30) & INT32_MAX;
    admit(tree, child, (struct trace_process_change){.change = PROCESS_FORK});
    return child;
}

void tree_hello(struct tree *tree, const struct record_hello *record)
{
    struct bytes arguments = {record->text, record->length};
    struct bytes exe = {record->text + record->length, record->exe_length};
    struct image *old = images_find(&tree->images, record->previous);

    if (!record->previous && tree->images.last_id == 0) {
        first_hello(tree, record, exe, arguments);
        return;
    }
    if (!old)
        old = images_find_pid(&tree->images, record->pid);
    if (!old)
        old = unannounced(tree, record->head.image, record->pid);
    if (record->flags & HANDOVER_RESTARTED && !images_find(&tree->images, record->head.image)) {
        pending_leave(tree, old);
        files_exec(old->files);
        images_rekey(&tree->images, old, record->head.image);
        return;
    }
    /* A child of a fork that no hook saw has spoken as its parent so far. */
    if (record->pid != (tree->from_tracer ? old->process.pid : old->inner_pid)) {
        if (pending_exec(old))
            pending_finish(tree, pending_exec(old), 0);
        old = adopt(tree, image_fork(old, old->files, 0), record->head.image, record->pid, false);
    }
    replace(tree, old, record->head.image, tree->from_tracer ? proc_link(record->pid, "exe") : exe,
            arguments);
}

struct image *tree_exec_untraced(struct tree *tree, struct entry *exec, enum gap_cause cause)
{
    struct image *image = replace(tree, exec->image, exec->image->key, NO_BYTES, NO_BYTES);

    journal_gap(&tree->journal, image, tree->time, gap_reasons[cause], 0);
    return image;
}

void tree_fork(struct tree *tree, const struct record_fork *record)
{
    struct image *parent = tree_image(tree, &record->head);
    struct image **slot = &tree->expected[record->child % EXPECTED_CHILDREN];

    if (*slot && (*slot)->key > tree->last_forgotten)
        tree->last_forgotten = (*slot)->key;
    image_release(*slot);
    *slot = image_fork(parent, image_files(parent, record->head.tid), record->clone_flags);
    (*slot)->key = record->child;
    (*slot)->has_new_mounts = record->clone_flags & CLONE_NEWNS;
}

void tree_birth(struct tree *tree, const struct record_birth *record)
{
    struct image **slot = &tree->expected[record->head.image % EXPECTED_CHILDREN];
    struct image *parent = images_find(&tree->images, record->parent);
    struct image *child;

    if (*slot && (*slot)->key == record->head.image) {
        child = *slot;
        *slot = NULL;
    } else if (parent && record->head.image > tree->last_forgotten) {
        child = image_fork(parent, parent->files, 0);
    } else {
        unannounced(tree, record->head.image, record->pid);
        return;
    }
    adopt(tree, child, record->head.image, record->pid, record->foreign_pids && !tree->from_tracer);
    if (child->has_new_mounts)
        files_renew_view(child->files, child->process.pid);
}

/* A process that exits with an exec pending has run the new program, and said no hello. */
void tree_process_ended(struct tree *tree, struct image *image, int status)
{
    struct entry *exec = pending_exec(image);
    bool exited = status != STATUS_UNKNOWN && WIFEXITED(status) && image->status == STATUS_UNKNOWN;

    if (exec && exec->attempt.gap_after_exec)
        image = tree_exec_untraced(tree, exec, exec->attempt.gap_after_exec);
    else if (exec && exited)
        image = tree_exec_untraced(tree, exec, GAP_NO_SHIM);
    else if (exec)
        journal_gap(&tree->journal, image, tree->time,
                    "it ended during an exec, perhaps in a program that was not traced", 0);
    if (status == STATUS_UNKNOWN)
        status = image->status;
    if (image->process.pid == tree->first_pid && tree->first_status == STATUS_UNKNOWN)
        tree->first_status = status;
    announce(tree, image, (struct trace_process_change){.change = PROCESS_EXIT, .status = status});
    retire(tree, image);
}

void tree_leave_processes(struct tree *tree, bool any_lives, const char *reason)
{
    struct image *image;

    if (any_lives && !images_next(&tree->images, NULL))
        journal_gap(&tree->journal, NULL, tree->time, reason, 0);
    while ((image = images_next(&tree->images, NULL))) {
        journal_gap(&tree->journal, image, tree->time, reason, 0);
        retire(tree, image);
    }
}

static struct image *child_with_inner_pid(struct tree *tree, const struct image *parent, pid_t pid)
{
    struct image *image = NULL;

    while ((image = images_next(&tree->images, image)))
        if (image->inner_pid == pid && image->process.parent_pid == parent->process.pid)
            break;
    return image;
}

void tree_reaped(struct tree *tree, const struct record_reaped *record)
{
    struct image *reaper = images_find(&tree->images, record->head.image);
    struct image *child = reaper && reaper->foreign_pids && !tree->from_tracer
                              ? child_with_inner_pid(tree, reaper, record->pid)
                              : images_find_pid(&tree->images, record->pid);

    if (child)
        tree_process_ended(tree, child, record->status);
}

void tree_object(struct tree *tree, const struct record_object *record)
{
    struct image *image = tree_image(tree, &record->head);
    struct files files = image_files(image, record->head.tid);
    struct bytes interpreter = {record->text, record->length};
    struct spot *file =
        record->fd >= 0
            ? spot_hold(files_spot(files, record->fd))
            : spot_of_link_text(files.directory->view,
                                record->fd == OBJECT_PROGRAM ? image->process.exe : interpreter);

    /* fstrace within fstrace: the inner launcher's exec passes no hook of ours. */
    if (file && bytes_equal(path_base(file->real), bytes_of(SHIM_FILE_NAME)))
        journal_gap(&tree->journal, image, tree->time, gap_reasons[GAP_OTHER_TRACER], 0);
    image_add_object(image, record->start, record->end, file);
}

void tree_gap(struct tree *tree, const struct record_gap *record)
{
    struct image *image = tree_image(tree, &record->head);
    struct entry *exec = record->after_exec ? pending_exec(image) : NULL;

    if (exec && exec->state == ENTRY_WAITING)
        exec->attempt.gap_after_exec = record->cause;
    else if (exec)
        tree_exec_untraced(tree, exec, record->cause);
    else
        journal_gap(&tree->journal, image, tree->time, gap_reasons[record->cause], 0);
}

/* A call from its record to its result, and what it does to descriptors and directories. */
#include "capture/access.h"
#include "capture/pids.h"
#include "capture/tree.h"
#include "operands.h"
#include "trace/bytes.h"
#include <errno.h>
#include <linux/close_range.h>
#include <sched.h>
#include <stdio.h>
#include <sys/wait.h>

enum {
    QUEUE_LIMIT = 4096,
    ERRNO_LIMIT = 4095,
    ROUNDS_GONE = 2, /* after which the whole process is not just dying */
};

static bool is_access(const struct attempt *attempt)
{
    if (attempt->call->action == ACTION_FCNTL)
        return fcntl_locks(attempt->flags);
    return attempt->call->action < ACTION_FCNTL;
}

static void resolve(struct tree *tree, struct entry *entry, bool returned)
{
    const struct trace_access *access = &entry->event.access;
    struct spot **result = entry->attempt.result;

    if (entry->attempt.resolved || entry->state == ENTRY_UNSEEN)
        return;
    if (access_resolve(entry, &tree->images, returned) && access->outcome == OUTCOME_OK)
        vanished_note(tree->vanished, result[0], entry->event.time, tree->time);
    if (access->name[0].kinds & KIND_DELETE && result[0])
        vanished_explain(tree->vanished, result[0]);
}

/* A mount that was slow to answer can be looked into now that it has. */
static void resolve_again(struct tree *tree, struct entry *entry)
{
    struct trace_access *access = &entry->event.access;

    if (!entry->attempt.resolved || !(access->flags & ACCESS_UNVERIFIED) ||
        entry->attempt.changes_links ||
        (access->name[0].arg.length == 0 ||
         (access->name[1].kinds && access->name[1].arg.length == 0)))
        return;
    access->flags = (access->flags & ~ACCESS_UNVERIFIED) | ACCESS_RESOLVED_LATE;
    views_refresh();
    access_resolve(entry, &tree->images, true);
}

static void store_first(struct tree *tree)
{
    resolve(tree, journal_first(&tree->journal), false);
    journal_store_first(&tree->journal);
}

/* Files are renamed far too often to look through all processes each time. */
static void follow_rename(struct tree *tree, struct files files, const struct attempt *attempt)
{
    bool swap = attempt->flags & RENAME_EXCHANGE;

    if (!attempt->changes_links) {
        files_rename(files, attempt->result[0], attempt->result[1], swap);
        return;
    }
    vanished_rename(tree->vanished, attempt->result[0], attempt->result[1], tree->time);
    for (struct image *image = NULL; (image = images_next(&tree->images, image));)
        files_rename(image->files, attempt->result[0], attempt->result[1], swap);
}

/* A new mount namespace implies a directory of the thread's own. */
static void follow_unshare(struct entry *entry)
{
    struct image *image = entry->image;
    uint64_t flags = entry->attempt.flags;
    uint64_t unshared = (flags & CLONE_FILES) | (flags & (CLONE_FS | CLONE_NEWNS) ? CLONE_FS : 0);
    pid_t tid = entry->attempt.inner_tid;
    struct files *files = &image->files;
    struct files fresh = files_clone(image_files(image, tid), ~unshared);

    if (unshared && entry->event.tid != image->process.pid) {
        files = &image_thread(image, tid, true)->own_files;
        image->has_own_files = true;
    }
    if (!unshared) {
        files_release(fresh);
        return;
    }
    files_release(*files);
    *files = fresh;
}

static void follow_success(struct tree *tree, struct entry *entry, int fd)
{
    struct attempt *attempt = &entry->attempt;
    struct files files = image_files(entry->image, attempt->inner_tid);

    switch (attempt->call->action) {
    case ACTION_CHDIR:
        files_set_cwd(files, attempt->result[0] ? spot_as_directory(attempt->result[0]) : NULL);
        break;
    case ACTION_OPEN:
    case ACTION_DUP:
        files_set(files, fd, spot_hold(attempt->result[0]), attempt->flags & O_CLOEXEC);
        break;
    case ACTION_FCNTL:
        if (fcntl_duplicates(attempt->flags))
            files_set(files, fd, spot_hold(attempt->result[0]),
                      (uint32_t)attempt->flags == F_DUPFD_CLOEXEC);
        break;
    case ACTION_RENAME:
        if (attempt->result[0] && attempt->result[1])
            follow_rename(tree, files, attempt);
        break;
    case ACTION_UNSHARE:
        if (attempt->call->id == CALL_unshare)
            follow_unshare(entry);
        files_renew_view(image_files(entry->image, attempt->inner_tid), entry->event.tid);
        break;
    case ACTION_MOUNT:
        files_renew_view(files, entry->event.tid);
        break;
    default:
        break;
    }
}

static bool changes_links(const struct tree *tree, const struct attempt *attempt)
{
    return attempt->changes_links || (tree->from_tracer && attempt->call->action >= ACTION_UNLINK &&
                                      attempt->call->action <= ACTION_MOUNT);
}

void pending_finish(struct tree *tree, struct entry *entry, int64_t result)
{
    struct trace_access *access = &entry->event.access;
    struct attempt *attempt = &entry->attempt;
    bool failed = result < 0 && result >= -ERRNO_LIMIT;
    bool returned = result != -ECANCELED && result != -EINTR;

    access->outcome = failed ? OUTCOME_ERROR : OUTCOME_OK;
    access->error = failed ? -result : 0;
    access->duration = tree->time > entry->event.time ? tree->time - entry->event.time : 0;
    if (attempt->call->id == CALL_open_by_handle_at && !failed && !attempt->resolved)
        attempt->result[0] =
            spot_hold(files_spot(image_files(entry->image, attempt->inner_tid), (int)result));
    if (returned)
        resolve_again(tree, entry);
    resolve(tree, entry, returned);
    if (result == -EBADF || result == -ENOTDIR)
        access->flags &= access->name[0].path.data ? UINT16_MAX : ~ACCESS_UNVERIFIED;
    attempt->changes_links = changes_links(tree, attempt);
    if (attempt->changes_links && attempt->call->action == ACTION_RENAME)
        views_refresh_after_rename();
    else if (attempt->changes_links)
        views_refresh();
    if (!failed && attempt->call->action != ACTION_ACCESS)
        follow_success(tree, entry, (int)result);
    LIST_REMOVE(entry, in_image);
    journal_complete(&tree->journal, entry);
}

static struct entry *find_pending(struct image *image, const struct record *record)
{
    struct entry *entry;

    LIST_FOREACH (entry, &image->pending, in_image)
        if (entry->attempt.inner_tid == record->tid &&
            (entry->attempt.token == record->token ||
             (record->token == TOKEN_INNERMOST && !(entry->attempt.marks & MARK_ASYNCHRONOUS))))
            break;
    return entry;
}

/*
 * A thread that exits has left its calls, by cancellation or longjmp. One that ends the process may
 * be in a signal handler below them, and then they never finished.
 */
static void follow_exit(struct tree *tree, struct image *image, const struct record_call *record)
{
    bool whole = record->id == CALL_exit_group;
    struct entry *entry;
    struct entry *next;

    LIST_FOREACH_SAFE (entry, &image->pending, in_image, next)
        if (entry->attempt.inner_tid == record->head.tid &&
            !(entry->attempt.marks & MARK_ASYNCHRONOUS) &&
            (!whole || (int32_t)(record->head.token - entry->attempt.token) > 0))
            pending_finish(tree, entry, -ECANCELED);
    if (whole)
        image->status = W_EXITCODE((uint8_t)record->flags, 0);
    else
        image_forget_thread(image, record->head.tid);
}

static void follow_close(struct image *image, const struct record_call *record, int fd)
{
    struct thread_notes *thread = image_thread(image, record->head.tid, true);

    spot_release(thread->last_closed);
    thread->last_closed =
        fd < 0 ? NULL : spot_hold(files_spot(image_files(image, record->head.tid), fd));
}

static void follow_unreported(struct tree *tree, struct image *image,
                              const struct record_call *record)
{
    struct files files = image_files(image, record->head.tid);

    if (record->id == CALL_close) {
        follow_close(image, record, record->fd[0]);
        files_close(files, record->fd[0], record->fd[0]);
    } else if (record->id == CALL_close_range && record->flags & CLOSE_RANGE_CLOEXEC) {
        files_set_closes_on_exec(files, record->fd[0], record->fd[1], true);
    } else if (record->id == CALL_close_range) {
        files_close(files, record->fd[0], record->fd[1]);
    } else if (record->id == CALL_exit || record->id == CALL_exit_group) {
        follow_exit(tree, image, record);
    } else {
        files_set_closes_on_exec(files, record->fd[0], record->fd[0],
                                 record->flags >> 32 & FD_CLOEXEC);
    }
}

void tree_call(struct tree *tree, const struct record_call *record)
{
    const struct call *call = call_find(record->id);
    struct image *image = tree_image(tree, &record->head);
    struct entry *entry = find_pending(image, &record->head);
    struct attempt *attempt;

    if (entry)
        pending_finish(tree, entry, -ECANCELED);
    if (!call_reports_return(call, record->flags)) {
        follow_unreported(tree, image, record);
        return;
    }
    entry = journal_entry(&tree->journal, image,
                          tree->from_tracer ? record->head.tid : image_tid(image, record->head.tid),
                          tree->time);
    attempt = &entry->attempt;
    *attempt = (struct attempt){.call = call,
                                .flags = record->flags,
                                .fd = {record->fd[0], record->fd[1]},
                                .inner_tid = record->head.tid,
                                .token = record->head.token,
                                .marks = record->marks};
    LIST_INSERT_HEAD(&image->pending, entry, in_image);
    if (!is_access(attempt)) {
        if (call->action == ACTION_DUP && call->fd[1])
            follow_close(image, record, record->fd[1]);
        if (call->fd[0] && record->fd[0] >= 0)
            attempt->result[0] =
                spot_hold(files_spot(image_files(image, record->head.tid), record->fd[0]));
        return;
    }
    access_begin(entry, record);
    journal_enqueue(&tree->journal, entry);
    if (tree->from_tracer && changes_links(tree, attempt))
        pending_resolve_all(tree, image, record->head.tid);
    if (tree->journal.queued > QUEUE_LIMIT)
        store_first(tree);
}

void tree_return(struct tree *tree, const struct record_return *record)
{
    struct image *image = images_find(&tree->images, record->head.image);
    struct entry *entry = image ? find_pending(image, &record->head) : NULL;

    if (entry)
        pending_finish(tree, entry, record->result);
}

/* A name that a recorded call gave says more than /proc, as long as both mean the same file. */
void tree_descriptor(struct tree *tree, const struct record_descriptor *record)
{
    struct image *image = tree_image(tree, &record->head);
    struct files files = image_files(image, record->head.tid);
    struct bytes text = {record->text, record->length};
    const struct spot *known = record->fd >= 0 ? files_spot(files, record->fd) : NULL;

    image->undescribed_fd = text.length > 0 ? -1 : record->fd;
    if (text.length > 0 && !(known && bytes_equal(known->place.inner, text)))
        files_set(files, record->fd, spot_of_link_text(files.directory->view, text), false);
}

struct entry *pending_exec(struct image *image)
{
    struct entry *entry;

    LIST_FOREACH (entry, &image->pending, in_image)
        if (entry->attempt.call->action == ACTION_EXEC)
            break;
    return entry;
}

void pending_leave(struct tree *tree, struct image *image)
{
    struct entry *entry;

    while ((entry = LIST_FIRST(&image->pending))) {
        resolve(tree, entry, false);
        LIST_REMOVE(entry, in_image);
        journal_complete(&tree->journal, entry);
    }
}

void pending_resolve_all(struct tree *tree, struct image *image, pid_t inner_tid)
{
    struct entry *entry;

    TAILQ_FOREACH (entry, &tree->journal.queue, link)
        if (entry->state == ENTRY_WAITING)
            resolve(tree, entry,
                    entry->image == image && entry->attempt.inner_tid == inner_tid &&
                        entry->attempt.call->action != ACTION_MOUNT &&
                        entry->attempt.call->action != ACTION_SYMLINK && !tree->from_tracer);
    LIST_FOREACH (entry, &image->pending, in_image)
        if (entry->attempt.inner_tid == inner_tid)
            entry->attempt.changes_links = true;
}

/* A thread that is gone from a process that lives was cancelled. The ptrace engine sees it exit. */
void pending_cancel_of_dead_threads(struct tree *tree)
{
    struct entry *entry;
    struct entry *next;

    TAILQ_FOREACH_SAFE (entry, &tree->journal.slow, link, next) {
        const struct attempt *attempt = &entry->attempt;
        struct image *image = entry->image;
        bool gone = !(attempt->marks & MARK_ASYNCHRONOUS) && attempt->call->action != ACTION_EXEC &&
                    tid_is_gone(image, entry->event.tid);

        if (gone && image->status == STATUS_UNKNOWN && !image->rounds_dead &&
            ++entry->attempt.rounds_gone > ROUNDS_GONE)
            pending_finish(tree, entry, -ECANCELED);
    }
}

void pending_store_older(struct tree *tree, int64_t time)
{
    struct entry *entry;

    while ((entry = journal_first(&tree->journal)) && entry->event.time < time) {
        if (entry->attempt.gap_after_exec)
            tree_exec_untraced(tree, entry, entry->attempt.gap_after_exec);
        else
            store_first(tree);
    }
}

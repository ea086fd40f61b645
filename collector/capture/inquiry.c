/* What the watchdog asks of a run. */
#include "capture/run_state.h"

/* Its evidence must not wait in the queue behind a call that has only just begun. */
void run_store(struct run *run, const struct trace_event *event)
{
    struct image *image =
        event->process ? images_find_pid(&run->tree.images, event->process->pid) : NULL;

    journal_add(&run->tree.journal, image, event);
    pending_store_older(&run->tree, INT64_MAX);
}

const struct trace_process *run_process(const struct run *run, pid_t pid)
{
    const struct image *image = images_find_pid(&run->tree.images, pid);

    return image ? &image->process : NULL;
}

void run_each_process(const struct run *run, run_process_visitor *visit, void *context)
{
    for (struct image *image = NULL; (image = images_next(&run->tree.images, image));)
        visit(context, &image->process);
}

void run_each_pending(const struct run *run, run_access_visitor *visit, void *context)
{
    const struct entry *entry;

    TAILQ_FOREACH (entry, &run->tree.journal.slow, link)
        visit(context, &entry->event);
}

bool run_last_closed(const struct run *run, pid_t pid, pid_t tid, struct trace_name *name)
{
    struct image *image = images_find_pid(&run->tree.images, pid);
    const struct thread_notes *thread = NULL;

    if (image)
        LIST_FOREACH (thread, &image->threads, link)
            if ((thread->tid ? thread->tid : thread->inner_tid) == tid ||
                (thread->inner_tid == image->inner_pid && tid == pid))
                break;
    if (!thread || !thread->last_closed)
        return false;
    *name = (struct trace_name){.path = thread->last_closed->place.path,
                                .real = thread->last_closed->real,
                                .mount = thread->last_closed->mount};
    return true;
}

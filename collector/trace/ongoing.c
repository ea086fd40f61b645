#include "trace/ongoing.h"

#include "trace/copy.h"
#include "trace/memory.h"
#include "trace/numbered.h"
#include <stdlib.h>
#include <sys/queue.h>

struct entry {
    uint64_t number; /* the process's id, or the access's serial */
    struct trace_event *event;
    struct trace_process *process; /* owned, in the entry of a process */
    LIST_HEAD(, entry) calls;      /* likewise */
    LIST_ENTRY(entry) sibling;
    TAILQ_ENTRY(entry) in_order;
};

struct ongoing {
    struct numbered processes;
    struct numbered calls;
    TAILQ_HEAD(, entry) entries;
};

struct ongoing *ongoing_open(void)
{
    struct ongoing *ongoing = xcalloc(1, sizeof *ongoing);
    TAILQ_INIT(&ongoing->entries);
    return ongoing;
}

static void free_entry(void *item)
{
    struct entry *entry = item;
    free(entry->event);
    free(entry->process);
    free(entry);
}

void ongoing_close(struct ongoing *ongoing)
{
    numbered_free(&ongoing->processes, free_entry);
    numbered_free(&ongoing->calls, free_entry);
    free(ongoing);
}

static struct entry *add(struct ongoing *ongoing, struct numbered *set, uint64_t number,
                         const struct trace_event *event)
{
    struct entry *entry = xcalloc(1, sizeof *entry);
    entry->number = number;
    entry->event = event_copy(event);
    numbered_add(set, entry);
    TAILQ_INSERT_TAIL(&ongoing->entries, entry, in_order);
    return entry;
}

static void drop(struct ongoing *ongoing, struct numbered *set, struct entry *entry)
{
    numbered_remove(set, entry->number);
    TAILQ_REMOVE(&ongoing->entries, entry, in_order);
    free_entry(entry);
}

void ongoing_settle(struct ongoing *ongoing, uint64_t serial)
{
    struct entry *call = numbered_find(&ongoing->calls, serial);
    if (!call)
        return;
    LIST_REMOVE(call, sibling);
    drop(ongoing, &ongoing->calls, call);
}

static void end_process(struct ongoing *ongoing, uint32_t id)
{
    struct entry *process = numbered_find(&ongoing->processes, id);
    if (!process)
        return;
    while (!LIST_EMPTY(&process->calls))
        ongoing_settle(ongoing, LIST_FIRST(&process->calls)->number);
    drop(ongoing, &ongoing->processes, process);
}

static void begin_call(struct ongoing *ongoing, const struct trace_event *event)
{
    struct entry *process = numbered_find(&ongoing->processes, event->process->id);
    if (!process || numbered_find(&ongoing->calls, event->access.serial))
        return;
    struct entry *call = add(ongoing, &ongoing->calls, event->access.serial, event);
    call->event->process = process->process;
    LIST_INSERT_HEAD(&process->calls, call, sibling);
}

void ongoing_observe(struct ongoing *ongoing, const struct trace_event *event)
{
    if (event->type == EVENT_ACCESS) {
        begin_call(ongoing, event);
        return;
    }
    end_process(ongoing, event->process->id);
    if (event->change.change == PROCESS_EXEC)
        end_process(ongoing, event->change.replaces);
    if (event->change.change != PROCESS_EXIT) {
        struct entry *process = add(ongoing, &ongoing->processes, event->process->id, event);
        process->event->process = process->process = process_copy(event->process);
    }
}

void ongoing_each(struct ongoing *ongoing,
                  void (*repeat)(void *context, const struct trace_event *event), void *context)
{
    const struct entry *entry;
    TAILQ_FOREACH (entry, &ongoing->entries, in_order)
        repeat(context, entry->event);
}

#include "capture/journal.h"
#include "trace/bytes.h"
#include <stdlib.h>

enum {
    SPARE_LIMIT = 1024,
    SPARE_TEXT_LIMIT = 1024,
};

void journal_init(struct journal *journal, struct trace_writer *writer,
                  const struct run_options *options)
{
    *journal = (struct journal){
        .writer = writer, .observe = options->observe, .context = options->context};
    TAILQ_INIT(&journal->queue);
    TAILQ_INIT(&journal->slow);
    TAILQ_INIT(&journal->spare);
}

static void free_entry(struct entry *entry)
{
    buffer_free(&entry->text);
    free(entry);
}

void journal_free(struct journal *journal)
{
    struct entry *entry;
    struct entry *next;

    TAILQ_FOREACH_SAFE (entry, &journal->spare, link, next)
        free_entry(entry);
}

struct entry *journal_entry(struct journal *journal, struct image *image, pid_t tid, int64_t time)
{
    struct entry *entry = TAILQ_FIRST(&journal->spare);

    if (entry) {
        TAILQ_REMOVE(&journal->spare, entry, link);
        journal->spare_count--;
    } else {
        entry = xcalloc(1, sizeof *entry);
    }
    entry->state = ENTRY_UNSEEN;
    entry->image = image ? image_hold(image) : NULL;
    entry->event.tid = tid;
    entry->event.time = time;
    entry->event.process = image ? &image->process : NULL;
    entry->text.length = 0;
    return entry;
}

static void recycle(struct journal *journal, struct entry *entry)
{
    struct attempt *attempt = &entry->attempt;

    for (int i = 0; i < 2; i++) {
        spot_release(attempt->start[i]);
        spot_release(attempt->result[i]);
        attempt->start[i] = attempt->result[i] = NULL;
    }
    spot_release(attempt->caller);
    attempt->caller = NULL;
    image_release(entry->image);
    if (journal->spare_count == SPARE_LIMIT || entry->text.capacity > SPARE_TEXT_LIMIT) {
        free_entry(entry);
        return;
    }
    TAILQ_INSERT_HEAD(&journal->spare, entry, link);
    journal->spare_count++;
}

/* Lanes are merged by time, but a writer may be held up between its clock and its lane. */
void journal_enqueue(struct journal *journal, struct entry *entry)
{
    if (entry->event.time < journal->last_time)
        entry->event.time = journal->last_time;
    journal->last_time = entry->event.time;
    entry->state = ENTRY_WAITING;
    TAILQ_INSERT_TAIL(&journal->queue, entry, link);
    journal->queued++;
}

static void observe(const struct journal *journal, const struct trace_event *event)
{
    if (journal->observe)
        journal->observe(journal->context, event);
}

static void store(struct journal *journal, struct entry *entry)
{
    TAILQ_REMOVE(&journal->queue, entry, link);
    journal->queued--;
    if (entry->event.type == EVENT_ACCESS)
        entry->event.access.serial = ++journal->last_serial;
    trace_write(journal->writer, &entry->event);
}

static void store_ready(struct journal *journal)
{
    struct entry *entry;
    struct entry *next;

    TAILQ_FOREACH_SAFE (entry, &journal->queue, link, next) {
        if (entry->state != ENTRY_READY)
            break;
        store(journal, entry);
        observe(journal, &entry->event);
        if (entry->event.type == EVENT_STALL)
            trace_writer_flush(journal->writer, true);
        recycle(journal, entry);
    }
}

void journal_store_first(struct journal *journal)
{
    struct entry *entry = journal_first(journal);

    store(journal, entry);
    entry->state = ENTRY_SLOW;
    TAILQ_INSERT_TAIL(&journal->slow, entry, link);
    entry->event.access.flags |= ACCESS_PROVISIONAL;
    observe(journal, &entry->event);
    entry->event.access.flags &= ~ACCESS_PROVISIONAL;
    store_ready(journal);
}

void journal_complete(struct journal *journal, struct entry *entry)
{
    if (entry->state == ENTRY_WAITING) {
        entry->state = ENTRY_READY;
        store_ready(journal);
        return;
    }
    if (entry->state == ENTRY_SLOW) {
        TAILQ_REMOVE(&journal->slow, entry, link);
        if (entry->event.access.outcome != OUTCOME_UNFINISHED)
            trace_write_outcome(journal->writer, &entry->event);
        observe(journal, &entry->event);
    }
    recycle(journal, entry);
}

static void keep_bytes(struct entry *entry, struct bytes *first, struct bytes *second)
{
    struct bytes *parts[] = {first, second};

    buffer_reserve(&entry->text, first->length + (second ? second->length : 0) + 2);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *copy = entry->text.data + entry->text.length;

        if (!parts[i] || !parts[i]->data)
            continue;
        buffer_add_bytes(&entry->text, *parts[i]);
        buffer_add_char(&entry->text, '\0');
        parts[i]->data = copy;
    }
}

void journal_add(struct journal *journal, struct image *image, const struct trace_event *event)
{
    struct entry *entry = journal_entry(journal, image, event->tid, event->time);

    entry->event = *event;
    entry->event.process = image ? &image->process : NULL;
    if (event->type == EVENT_GAP)
        keep_bytes(entry, &entry->event.gap.reason, &entry->event.gap.exe);
    else if (event->type != EVENT_PROCESS)
        keep_bytes(entry, &entry->event.stall.evidence, NULL);
    journal_enqueue(journal, entry);
    journal_complete(journal, entry);
}

void journal_gap(struct journal *journal, struct image *image, int64_t time, const char *reason,
                 uint64_t lost)
{
    journal_add(journal, image,
                &(struct trace_event){
                    .type = EVENT_GAP,
                    .time = time,
                    .tid = image ? image->process.pid : 0,
                    .gap = {bytes_of(reason), image ? image->process.exe : NO_BYTES, lost}});
}

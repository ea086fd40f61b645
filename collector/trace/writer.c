#include "trace/writer.h"

#include "trace/copy.h"
#include "trace/encoder.h"
#include "trace/ongoing.h"
#include "trace/quota.h"
#include "trace/sink.h"
#include "trace/store.h"
#include "trace/stored.h"
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    BLOCK_GOAL = 1 << 16
};

/* What only a trace in the store has. */
struct storage {
    int directory;
    char *name;
    uint32_t part;
    uint64_t limit;
    uint64_t charged;   /* bytes of this part */
    uint64_t rotate_at; /* likewise */
    struct ongoing *ongoing;
};

struct trace_writer {
    struct encoder *encoder;
    struct buffer events;
    struct buffer outcomes;
    struct trace_totals totals;
    bool holds_stall;
    bool owes_sync;
    struct sink sink;
    char *path;
    struct trace_run *run;
    struct storage storage;
};

static void charge(void *context)
{
    struct trace_writer *writer = context;
    struct storage *storage = &writer->storage;
    for (; storage->charged < writer->sink.size; storage->charged += QUOTA_UNIT)
        quota_charge(storage->directory, storage->limit);
}

/* Empties the payload. */
static void write_block(struct trace_writer *writer, enum block_kind kind, struct buffer *payload)
{
    sink_write(&writer->sink, kind, payload);
    payload->length = 0;
    if (writer->storage.part && writer->storage.charged < writer->sink.size)
        without_write_signals(charge, writer);
}

static void write_buffered(struct trace_writer *writer)
{
    if (writer->events.length)
        write_block(writer, writer->holds_stall ? BLOCK_STALLED_EVENTS : BLOCK_EVENTS,
                    &writer->events);
    if (writer->outcomes.length)
        write_block(writer, BLOCK_OUTCOMES, &writer->outcomes);
    writer->holds_stall = false;
}

static void repeat_event(void *context, const struct trace_event *event)
{
    struct trace_writer *writer = context;
    encode_repeat(writer->encoder, event);
    if (writer->events.length >= BLOCK_GOAL)
        write_buffered(writer);
}

static void begin_part(struct trace_writer *writer)
{
    struct storage *storage = &writer->storage;
    storage->charged = 0;
    put_run(&writer->events, writer->run, storage->part);
    write_block(writer, BLOCK_RUN, &writer->events);
    writer->encoder = encoder_open(&writer->events);
    if (!storage->part)
        return;
    ongoing_each(storage->ongoing, repeat_event, writer);
    write_buffered(writer);
    storage->rotate_at = writer->sink.size + quota_part_size(storage->limit);
}

/* The next part is there, and locked, before this one says so: a reader never finds neither. */
static void rotate(struct trace_writer *writer)
{
    struct storage *storage = &writer->storage;
    struct sink full = writer->sink;
    char *name = stored_part_name(storage->name, storage->part + 1);
    bool created = sink_create(&writer->sink, storage->directory, name);
    free(name);
    if (!created) {
        writer->sink = full;
        storage->rotate_at += QUOTA_UNIT;
        return;
    }
    storage->part++;
    encoder_close(writer->encoder);
    begin_part(writer);
    sink_write(&full, BLOCK_CONTINUED, &writer->events);
    int error = sink_close(&full, writer->owes_sync);
    if (error)
        writer->sink.error = error;
}

static bool open_in_store(struct trace_writer *writer)
{
    struct storage *storage = &writer->storage;
    storage->limit = quota_limit();
    if (!storage->limit || (storage->directory = store_open()) < 0)
        return false;
    storage->part = 1;
    storage->ongoing = ongoing_open();
    for (unsigned attempt = 0;; attempt++) {
        storage->name = stored_name(writer->run, attempt);
        if (sink_create(&writer->sink, storage->directory, storage->name))
            break;
        if (errno != EEXIST) {
            warn("cannot write a trace in %s", store_path());
            return false;
        }
        free(storage->name);
    }
    writer->path = xasprintf("%s/%s", store_path(), storage->name);
    begin_part(writer);
    return true;
}

static bool open_named(struct trace_writer *writer, const char *path)
{
    const char *problem = sink_open_named(&writer->sink, path);
    writer->path = xstrdup(path);
    if (!problem) {
        begin_part(writer);
        if (!writer->sink.error)
            return true;
        problem = strerror(sink_close(&writer->sink, false));
    }
    warnx("cannot write the trace to %s: %s", path, problem);
    return false;
}

static void free_writer(struct trace_writer *writer)
{
    if (writer->storage.part) {
        close(writer->storage.directory);
        ongoing_close(writer->storage.ongoing);
    }
    if (writer->encoder)
        encoder_close(writer->encoder);
    buffer_free(&writer->events);
    buffer_free(&writer->outcomes);
    free(writer->storage.name);
    free(writer->path);
    free(writer->run);
    free(writer);
}

struct trace_writer *trace_writer_open(const char *path, const struct trace_run *run)
{
    struct trace_writer *writer = xcalloc(1, sizeof *writer);
    writer->run = run_copy(run);
    if (path ? open_named(writer, path) : open_in_store(writer))
        return writer;
    free_writer(writer);
    return NULL;
}

static void take_note(struct trace_writer *writer, const struct trace_event *event)
{
    writer->totals.gaps += event->type == EVENT_GAP;
    writer->totals.stalls += event->type == EVENT_STALL;
    writer->holds_stall |= event->type == EVENT_STALL;
    if (writer->storage.part && (event->type == EVENT_PROCESS || event->type == EVENT_ACCESS))
        ongoing_observe(writer->storage.ongoing, event);
}

void trace_write(struct trace_writer *writer, const struct trace_event *event)
{
    encode_event(writer->encoder, event);
    writer->totals.accesses += event->type == EVENT_ACCESS;
    if (event->type != EVENT_ACCESS || event->access.outcome == OUTCOME_UNFINISHED)
        take_note(writer, event);
    if (writer->events.length >= BLOCK_GOAL)
        trace_writer_flush(writer, false);
}

void trace_write_outcome(struct trace_writer *writer, const struct trace_event *event)
{
    put_outcome(&writer->outcomes, &event->access);
    if (writer->storage.part)
        ongoing_settle(writer->storage.ongoing, event->access.serial);
    if (writer->outcomes.length >= BLOCK_GOAL)
        trace_writer_flush(writer, false);
}

void trace_writer_flush(struct trace_writer *writer, bool durable)
{
    write_buffered(writer);
    if (durable || writer->owes_sync)
        writer->owes_sync = !sink_sync(&writer->sink);
    if (writer->storage.part && !writer->sink.error &&
        writer->sink.size >= writer->storage.rotate_at)
        rotate(writer);
}

const char *trace_writer_path(const struct trace_writer *writer)
{
    return writer->path;
}

int trace_writer_error(const struct trace_writer *writer)
{
    return writer->sink.error;
}

int trace_writer_close(struct trace_writer *writer, int64_t time, int status)
{
    write_buffered(writer);
    writer->totals.time = time;
    writer->totals.status = status;
    put_totals(&writer->events, &writer->totals);
    write_block(writer, BLOCK_END, &writer->events);
    if (writer->storage.part == 1 && writer->sink.size == 0)
        unlinkat(writer->storage.directory, writer->storage.name, 0);
    int error = sink_close(&writer->sink, writer->owes_sync);
    free_writer(writer);
    return error;
}

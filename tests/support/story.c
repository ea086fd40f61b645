#include "support/story.h"

#include "support/scratch.h"
#include "trace/bytes.h"
#include "trace/clock.h"
#include "trace/copy.h"
#include <inttypes.h>
#include <stdlib.h>

#define TEXT(literal) \
    { \
        literal, sizeof(literal) - 1 \
    }

enum {
    LIVE_LIMIT = 6,
    PENDING_LIMIT = 4,
    TEXTS = 16,
    MOUNTS = 5
};

const struct trace_run story_run = {
    .started_ns = 1700000000 * SECOND,
    .program = TEXT("cat"),
    .cwd = TEXT("/work"),
    .home = TEXT("/home/u"),
    .home_real = TEXT("/disk/u"),
    .stall_ns = 5 * SECOND,
};

const struct trace_process story_process = {1, 0, 71, 70, TEXT("/bin/cat"), TEXT("cat\0a b\0")};

struct story {
    struct trace_writer *writer;
    uint64_t random;
    int64_t time;
    uint64_t serial;
    uint32_t process_count;
    uint32_t mount_count;
    struct trace_mount mounts[MOUNTS];
    struct trace_process *live[LIVE_LIMIT];
    struct {
        struct trace_event *event;
        size_t line;
    } pending[PENDING_LIMIT];
    struct buffer texts[TEXTS];
    size_t turn;
    struct lines lines;
};

static void describe(struct buffer *line, struct bytes text)
{
    buffer_add_string(line, text.data ? " <" : " none");
    if (!text.data)
        return;
    for (size_t i = 0; i < text.length; i++)
        buffer_add(line, text.data[i] ? &text.data[i] : "\\0", text.data[i] ? 1 : 2);
    buffer_add_string(line, text.data[text.length] ? "> without a NUL" : ">");
}

static void describe_access(struct buffer *line, const struct trace_access *access)
{
    buffer_printf(line, " #%" PRIu64 " %" PRId64 " %u %u %u %u %u", access->serial,
                  access->duration, access->call, access->api, access->outcome, access->error,
                  access->flags);
    describe(line, access->caller);
    describe(line, access->asked);
    for (const struct trace_name *name = access->name; name < access->name + 2; name++) {
        describe(line, name->arg);
        describe(line, name->path);
        describe(line, name->real);
        buffer_printf(line, " %u", name->kinds);
        if (!name->mount)
            continue;
        buffer_printf(line, " %u %u", name->mount->id, name->mount->class);
        describe(line, name->mount->point);
        describe(line, name->mount->type);
        describe(line, name->mount->source);
    }
}

char *event_line(const struct trace_event *event)
{
    const struct trace_process *process = event->process;
    struct buffer line = {0};
    buffer_printf(&line, "%d %d %" PRId64 ":", event->type, event->tid, event->time);
    if (process) {
        buffer_printf(&line, " %u %u %d %d", process->id, process->parent_id, process->pid,
                      process->parent_pid);
        describe(&line, process->exe);
        describe(&line, process->arguments);
    }
    if (event->type == EVENT_ACCESS) {
        describe_access(&line, &event->access);
    } else if (event->type == EVENT_PROCESS) {
        buffer_printf(&line, " %d %u %d", event->change.change, event->change.replaces,
                      event->change.status);
    } else if (event->type == EVENT_GAP) {
        describe(&line, event->gap.reason);
        describe(&line, event->gap.exe);
        buffer_printf(&line, " %" PRIu64, event->gap.lost);
    } else {
        buffer_printf(&line, " %" PRIu64, event->stall.serial);
        describe(&line, event->stall.evidence);
    }
    return buffer_string(&line);
}

static void free_lines(void *object)
{
    struct lines *lines = object;
    for (size_t i = 0; i < lines->count; i++)
        free(lines->items[i]);
    free(lines->items);
    free(lines);
}

static struct lines until_the_end(struct lines lines)
{
    scratch_defer(free_lines, memcpy(xmalloc(sizeof lines), &lines, sizeof lines));
    return lines;
}

static uint64_t below(struct story *story, uint64_t limit)
{
    story->random = story->random * UINT64_C(6364136223846793005) + 1;
    return (story->random >> 24) % limit;
}

/* Small numbers are as likely as large ones. */
static uint64_t any_size(struct story *story, unsigned bits)
{
    return below(story, UINT64_C(1) << below(story, bits + 1));
}

static struct bytes some_path(struct story *story)
{
    struct buffer *text = &story->texts[story->turn++ % TEXTS];
    text->length = 0;
    for (uint64_t depth = below(story, 5); depth > 0; depth--)
        buffer_printf(text, "/directory-%" PRIu64, any_size(story, 6));
    for (uint64_t junk = below(story, 4) ? 0 : any_size(story, 7); junk > 0; junk--)
        buffer_add_char(text, (char)below(story, 256));
    return buffer_bytes(text);
}

static struct bytes maybe_path(struct story *story, uint64_t one_in)
{
    return below(story, one_in) ? NO_BYTES : some_path(story);
}

static const struct trace_mount *some_mount(struct story *story)
{
    struct trace_mount *mount = &story->mounts[below(story, MOUNTS)];
    if (mount == story->mounts)
        return NULL;
    if (!mount->id) {
        uint32_t id = ++story->mount_count;
        *mount = (struct trace_mount){id, (enum mount_class)(id % 4), bytes_of(&"//////"[id]),
                                      TEXT("nfs"), bytes_of(id % 2 ? "host:/" : NULL)};
    }
    return mount;
}

static void invent_name(struct story *story, struct trace_name *name)
{
    name->kinds = (uint16_t)any_size(story, KIND_COUNT);
    name->arg = maybe_path(story, 2);
    if (below(story, 8) == 0)
        return;
    name->real = name->path = some_path(story);
    if (below(story, 4) == 0)
        name->real = some_path(story);
    if (below(story, 2)) {
        size_t skipped = any_size(story, 6) % (name->path.length + 1);
        name->arg = (struct bytes){name->path.data + skipped, name->path.length - skipped};
    }
    name->mount = some_mount(story);
}

static void invent_outcome(struct story *story, struct trace_access *access)
{
    access->outcome = (uint8_t)below(story, OUTCOME_UNFINISHED);
    access->error = access->outcome == OUTCOME_ERROR ? (uint16_t)any_size(story, 12) : 0;
    access->duration = (int64_t)any_size(story, 39);
    access->flags = (uint16_t)(any_size(story, 7) & ~(unsigned)ACCESS_PROVISIONAL);
}

static void tell(struct story *story, const struct trace_event *event)
{
    trace_write(story->writer, event);
    ARRAY_PUSH(story->lines.items, story->lines.count) = event_line(event);
}

static void settle(struct story *story, size_t slot, bool returns)
{
    struct trace_event *event = story->pending[slot].event;
    if (event && returns) {
        char **line = &story->lines.items[story->pending[slot].line];
        invent_outcome(story, &event->access);
        trace_write_outcome(story->writer, event);
        free(*line);
        *line = event_line(event);
    }
    free(event);
    story->pending[slot].event = NULL;
}

static void tell_access(struct story *story, struct trace_event event)
{
    struct trace_access *access = &event.access;
    story->serial += below(story, 20) ? 1 : 1 + any_size(story, 20);
    *access = (struct trace_access){.serial = story->serial, .outcome = OUTCOME_UNFINISHED};
    access->call = below(story, 2) ? CALL_openat : CALL_rename;
    access->api = (uint8_t)any_size(story, 4);
    access->caller = below(story, 8) ? story_process.exe : maybe_path(story, 2);
    access->asked = maybe_path(story, 10);
    invent_name(story, &access->name[0]);
    if (below(story, 5) == 0)
        invent_name(story, &access->name[1]);
    if (below(story, 10)) {
        invent_outcome(story, access);
    } else {
        size_t slot = below(story, PENDING_LIMIT);
        settle(story, slot, below(story, 4));
        story->pending[slot].event = event_copy(&event);
        story->pending[slot].line = story->lines.count;
    }
    tell(story, &event);
}

static void tell_change(struct story *story, struct trace_event event, size_t slot)
{
    struct trace_process *old = story->live[slot];
    event.type = EVENT_PROCESS;
    event.change = (struct trace_process_change){PROCESS_EXIT, 0, (int)below(story, 9) - 1};
    story->live[slot] = NULL;
    if (!old || below(story, 2)) {
        struct trace_process process = {.parent_id = story->process_count};
        process.id = ++story->process_count;
        process.pid = (int32_t)any_size(story, 22);
        process.parent_pid = (int32_t)any_size(story, 22);
        process.exe = maybe_path(story, 1);
        process.arguments = maybe_path(story, 2);
        event.process = story->live[slot] = scratch_defer(free, process_copy(&process));
        event.change.change = old ? PROCESS_EXEC : PROCESS_FORK;
        event.change.replaces = old ? old->id : 0;
    }
    tell(story, &event);
}

static void tell_remark(struct story *story, struct trace_event event)
{
    event.type = (enum event_type)(EVENT_GAP + below(story, 3));
    if (below(story, 3) == 0)
        event.process = NULL;
    if (event.type == EVENT_GAP) {
        event.gap.reason = some_path(story);
        event.gap.exe = maybe_path(story, 2);
        event.gap.lost = any_size(story, 39);
    } else {
        event.stall.serial = below(story, story->serial + 1);
        event.stall.evidence = some_path(story);
    }
    tell(story, &event);
}

struct lines story_write(struct trace_writer *writer, uint64_t seed, size_t count)
{
    struct story story = {.writer = writer, .random = seed};
    while (story.lines.count < count) {
        size_t slot = below(&story, LIVE_LIMIT);
        story.time += (int64_t)any_size(&story, 32);
        struct trace_event event = {.time = story.time, .process = story.live[slot]};
        event.tid = (int32_t)any_size(&story, 22);
        uint64_t choice = below(&story, 100);
        if (!event.process || choice < 5)
            tell_change(&story, event, slot);
        else if (choice < 10)
            tell_remark(&story, event);
        else
            tell_access(&story, event);
        if (below(&story, 20) == 0)
            trace_writer_flush(writer, false);
    }
    for (size_t slot = 0; slot < PENDING_LIMIT; slot++)
        settle(&story, slot, slot % 2);
    for (size_t i = 0; i < TEXTS; i++)
        buffer_free(&story.texts[i]);
    return until_the_end(story.lines);
}

struct lines story_read(const char *path, struct trace_ending *ending)
{
    struct lines lines = {0};
    struct trace_reader *reader = trace_reader_open(path, false);
    cr_assert_not_null(reader);
    for (const struct trace_event *event; (event = trace_read(reader));)
        ARRAY_PUSH(lines.items, lines.count) = event_line(event);
    *ending = trace_reader_ending(reader);
    trace_reader_close(reader);
    return until_the_end(lines);
}

struct trace_writer *story_begin(const char *path)
{
    struct trace_writer *writer = trace_writer_open(path, &story_run);
    cr_assert_not_null(writer);
    trace_write(writer, &(struct trace_event){.type = EVENT_PROCESS,
                                              .tid = story_process.pid,
                                              .process = &story_process,
                                              .change.change = PROCESS_EXEC});
    return writer;
}

struct trace_event story_access(uint64_t serial, const char *path)
{
    struct bytes name = bytes_of(path);
    return (struct trace_event){
        .tid = story_process.pid,
        .time = (int64_t)serial * MILLISECOND,
        .process = &story_process,
        .access = {serial, 4 * MICROSECOND, CALL_openat,
                   .name = {{name, name, name, KIND_READ, NULL}}},
    };
}

#include "trace/reader.h"

#include "trace/clock.h"
#include "trace/copy.h"
#include "trace/decoder.h"
#include "trace/parts.h"
#include "trace/stored.h"
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define FOLLOW_INTERVAL (25 * MILLISECOND)

struct trace_reader {
    struct decoder *decoder;
    struct cursor block;
    bool in_fragment;
    bool follow;
    bool lacks_parts;
    bool damaged;
    bool ended;
    int64_t time;
    uint64_t highest_serial;
    uint32_t highest_process; /* that has had its event */

    struct parts parts;
    size_t current; /* the parts before it are closed */
    char *path;
    struct trace_run *run;

    /* Accesses that were given as provisional. Those before `unsettled` have no outcome yet. */
    struct trace_event **provisional;
    size_t provisional_count;
    size_t unsettled;
    struct trace_event *settled;

    struct catalog catalog;
};

static struct part *current_part(const struct trace_reader *reader)
{
    return &reader->parts.items[reader->current];
}

static bool is_live(const struct trace_reader *reader)
{
    return part_state(&reader->parts.items[reader->parts.count - 1], true) == TRACE_LIVE;
}

static void wait_for_more(struct trace_reader *reader)
{
    fflush(stdout);
    nanosleep(&(struct timespec){.tv_nsec = FOLLOW_INTERVAL}, NULL);
    parts_refresh(&reader->parts, reader->path);
    reader->unsettled = 0;
}

struct trace_reader *trace_reader_open(const char *path, bool follow)
{
    static const struct trace_run unknown_run = {.program = {"", 0}, .cwd = {"", 0}};
    struct trace_reader *reader = xcalloc(1, sizeof *reader);
    reader->path = path ? xstrdup(path) : stored_newest();
    const char *problem = reader->path ? parts_open(&reader->parts, reader->path) : NULL;
    if (problem)
        warnx("%s: %s", reader->path, problem);
    if (problem || !reader->path) {
        trace_reader_close(reader);
        return NULL;
    }
    while (follow && is_live(reader) && !current_part(reader)->run)
        wait_for_more(reader);
    const struct part *first = current_part(reader);
    reader->run = run_copy(first->run ? first->run : &unknown_run);
    reader->follow = follow;
    reader->lacks_parts = first->number > 1;
    reader->decoder = decoder_open(&reader->catalog);
    return reader;
}

const struct trace_run *trace_reader_run(const struct trace_reader *reader)
{
    return reader->run;
}

const char *trace_reader_path(const struct trace_reader *reader)
{
    return reader->path;
}

static void end_at_damage(struct trace_reader *reader)
{
    const struct part *part = current_part(reader);
    char *name = reader->parts.count > 1 ? stored_part_name(reader->path, part->number)
                                         : xstrdup(reader->path);
    fflush(stdout);
    warnx("%s: the trace is damaged near byte %" PRIu64 "; the rest cannot be read", name,
          part->read.offset);
    free(name);
    reader->damaged = reader->ended = true;
    reader->block = (struct cursor){0};
}

static void enter_next_part(struct trace_reader *reader)
{
    struct part *done = current_part(reader);
    reader->current++;
    reader->lacks_parts |= current_part(reader)->number != done->number + 1;
    part_close(done);
    decoder_close(reader->decoder);
    reader->decoder = decoder_open(&reader->catalog);
}

/* Takes one step towards the next block of events, or the end. */
static void advance(struct trace_reader *reader)
{
    enum part_step step = STEP_DAMAGE;
    if (!reader->block.faulty || reader->in_fragment)
        step = part_next_events(current_part(reader), &reader->block);
    reader->in_fragment = step == STEP_FRAGMENT;
    if (step == STEP_DAMAGE)
        end_at_damage(reader);
    else if (step != STEP_NONE)
        return;
    else if (reader->current + 1 < reader->parts.count)
        enter_next_part(reader);
    else if (reader->follow && is_live(reader))
        wait_for_more(reader);
    else
        reader->ended = true;
    if (reader->ended)
        reader->unsettled = 0;
}

static bool apply_outcome(struct trace_reader *reader, struct trace_event *event)
{
    const struct late_outcome *late = parts_outcome(&reader->parts, event->access.serial);
    if (!late)
        return false;
    event->access.outcome = late->outcome;
    event->access.error = late->error;
    event->access.flags = late->flags;
    event->access.duration = late->duration;
    for (size_t i = 0; late->real && i < 2; i++)
        if (event->access.name[i].path.data && late->real[i].data)
            event->access.name[i].real = late->real[i];
    return true;
}

static void complete_access(struct trace_reader *reader, struct trace_event *event)
{
    if (apply_outcome(reader, event) || !reader->follow || !is_live(reader))
        return;
    struct trace_event *copy = event_copy(event);
    for (size_t i = 0; i < 2; i++)
        copy->access.name[i].mount = event->access.name[i].mount;
    ARRAY_PUSH(reader->provisional, reader->provisional_count) = copy;
    reader->unsettled = reader->provisional_count;
    event->access.flags |= ACCESS_PROVISIONAL;
}

/* An access that was given as provisional and now has its last word, or NULL. */
static struct trace_event *next_settled(struct trace_reader *reader)
{
    for (; reader->unsettled < reader->provisional_count; reader->unsettled++) {
        struct trace_event **place = &reader->provisional[reader->unsettled];
        if (!apply_outcome(reader, *place) && !reader->ended)
            continue;
        free(reader->settled);
        reader->settled = *place;
        size_t later = --reader->provisional_count - reader->unsettled;
        memmove(place, place + 1, later * sizeof(struct trace_event *));
        return reader->settled;
    }
    return NULL;
}

/* False if the event was given already, from an earlier part. */
static bool admit(struct trace_reader *reader, struct trace_event *event, bool repeated)
{
    if (event->type == EVENT_ACCESS) {
        if (event->access.serial > reader->highest_serial)
            reader->highest_serial = event->access.serial;
        else if (repeated)
            return false;
        if (event->access.outcome == OUTCOME_UNFINISHED)
            complete_access(reader, event);
    } else if (event->type == EVENT_PROCESS) {
        if (event->process->id > reader->highest_process)
            reader->highest_process = event->process->id;
        else if (repeated)
            return false;
    }
    if (event->time > reader->time)
        reader->time = event->time;
    return true;
}

const struct trace_event *trace_read(struct trace_reader *reader)
{
    for (;;) {
        struct trace_event *event = next_settled(reader);
        if (event || reader->ended)
            return event;
        bool repeated;
        event = decode_event(reader->decoder, &reader->block, &repeated);
        if (!event)
            advance(reader);
        else if (admit(reader, event, repeated))
            return event;
    }
}

const struct trace_process *trace_reader_process(const struct trace_reader *reader, uint32_t id)
{
    return catalog_process(&reader->catalog, id);
}

double trace_reader_progress(const struct trace_reader *reader)
{
    uint64_t total = 0;
    uint64_t done = current_part(reader)->read.offset;
    for (size_t i = 0; i < reader->parts.count; i++) {
        total += reader->parts.items[i].size;
        done += i < reader->current ? reader->parts.items[i].size : 0;
    }
    return done < total ? (double)done / (double)total : 1;
}

struct trace_ending trace_reader_ending(const struct trace_reader *reader)
{
    const struct part *last = current_part(reader);
    struct trace_ending ending = {part_state(last, !reader->lacks_parts), reader->time,
                                  STATUS_UNKNOWN};
    if (reader->damaged) {
        ending.state = TRACE_DAMAGED;
    } else if (last->end == PART_FINISHED) {
        ending.time = last->totals.time;
        ending.status = last->totals.status;
    } else if (ending.state == TRACE_LIVE) {
        int64_t now = last->run ? clock_ns(CLOCK_REALTIME) - last->run->started_ns : 0;
        ending.time = now > reader->time ? now : reader->time;
    }
    return ending;
}

void trace_reader_close(struct trace_reader *reader)
{
    if (reader->decoder)
        decoder_close(reader->decoder);
    for (size_t i = 0; i < reader->provisional_count; i++)
        free(reader->provisional[i]);
    free(reader->provisional);
    free(reader->settled);
    catalog_free(&reader->catalog);
    parts_close(&reader->parts, reader->current);
    free(reader->run);
    free(reader->path);
    free(reader);
}

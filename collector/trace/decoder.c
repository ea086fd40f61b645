#include "trace/decoder.h"

#include "trace/dictionary.h"
#include <stdlib.h>

struct shape {
    struct trace_access access;
    uint8_t forms[2];
    bool described;
};

struct decoder {
    struct catalog *catalog;
    struct trace_event event; /* its time, tid and process carry over to the next */
    uint32_t stored_process;
    uint64_t serial;
    struct bytes caller;
    struct bases bases[THREAD_BASES];
    struct shape shapes[SHAPE_LIMIT];
    struct dictionary dictionary;
};

struct decoder *decoder_open(struct catalog *catalog)
{
    struct decoder *decoder = xcalloc(1, sizeof *decoder);
    decoder->catalog = catalog;
    return decoder;
}

void decoder_close(struct decoder *decoder)
{
    dictionary_free(&decoder->dictionary);
    free(decoder);
}

static struct bytes get_literal(struct dictionary *dictionary, struct cursor *in, uint64_t size,
                                struct bytes base, struct bytes path)
{
    size_t start = base.data ? get_at_most(in, base.length) : 0;
    size_t end = path.data ? get_at_most(in, path.length) : 0;
    struct bytes middle = get_raw(in, size);
    size_t length = start + middle.length + end;
    if (length > STRING_SIZE_LIMIT || dictionary->count == DICTIONARY_LIMIT ||
        dictionary->size + length > DICTIONARY_SIZE_LIMIT)
        cursor_fault(in);
    if (in->faulty)
        return NO_BYTES;
    char *text = dictionary_add(dictionary, length);
    if (start)
        memcpy(text, base.data, start);
    memcpy(text + start, middle.data, middle.length);
    if (end)
        memcpy(text + length - end, path.data + path.length - end, end);
    return (struct bytes){text, length};
}

static struct bytes get_related(struct decoder *decoder, struct cursor *in, struct bytes base,
                                struct bytes path)
{
    uint64_t code = get_number(in);
    if (code % 2)
        return get_literal(&decoder->dictionary, in, code / 2, base, path);
    if (code / 2 > decoder->dictionary.count)
        code = cursor_fault(in);
    return code ? decoder->dictionary.items[code / 2 - 1] : NO_BYTES;
}

static struct bytes get_string(struct decoder *decoder, struct cursor *in)
{
    return get_related(decoder, in, NO_BYTES, NO_BYTES);
}

static uint32_t get_word(struct cursor *in)
{
    return (uint32_t)get_at_most(in, UINT32_MAX);
}

static const struct trace_mount *get_mount(struct decoder *decoder, struct cursor *in)
{
    struct trace_mount mount = {.id = get_word(in)};
    if (!mount.id)
        return NULL;
    mount.class = (enum mount_class)get_at_most(in, MOUNT_AUTOFS);
    mount.point = get_string(decoder, in);
    mount.type = get_string(decoder, in);
    mount.source = get_string(decoder, in);
    return catalog_add_mount(decoder->catalog, &mount);
}

static void get_shape(struct decoder *decoder, struct cursor *in)
{
    struct shape *shape = &decoder->shapes[get_at_most(in, SHAPE_LIMIT - 1)];
    struct trace_access *access = &shape->access;
    access->call = (uint16_t)get_at_most(in, UINT16_MAX);
    access->api = (uint8_t)get_at_most(in, UINT8_MAX);
    access->outcome = (uint8_t)get_at_most(in, OUTCOME_UNFINISHED);
    access->error = (uint16_t)get_at_most(in, UINT16_MAX);
    access->flags = (uint16_t)(get_at_most(in, UINT16_MAX) & ~(unsigned)ACCESS_PROVISIONAL);
    for (size_t i = 0; i < 2; i++) {
        shape->forms[i] = (uint8_t)get_at_most(in, 2 * FORM_ASKED - 1);
        access->name[i].kinds = (uint16_t)get_at_most(in, KIND_ANY);
        access->name[i].mount = get_mount(decoder, in);
    }
    shape->described = true;
}

static void get_process(struct decoder *decoder, struct cursor *in)
{
    struct trace_process process;
    process.id = get_word(in);
    process.parent_id = get_word(in);
    process.pid = (int32_t)get_word(in);
    process.parent_pid = (int32_t)get_word(in);
    process.exe = get_string(decoder, in);
    process.arguments = get_string(decoder, in);
    if (!in->faulty)
        catalog_add_process(decoder->catalog, &process);
}

static void get_thread(struct decoder *decoder, struct cursor *in)
{
    decoder->stored_process += (uint32_t)get_signed(in);
    decoder->event.tid = (int32_t)((uint32_t)decoder->event.tid + (uint32_t)get_signed(in));
    uint32_t id = catalog_process_id(decoder->catalog, decoder->stored_process);
    decoder->event.process = catalog_process(decoder->catalog, id);
}

static void reset(struct decoder *decoder)
{
    dictionary_reset(&decoder->dictionary);
    memset(decoder->bases, 0, sizeof decoder->bases);
    decoder->caller = NO_BYTES;
}

static void get_name(struct decoder *decoder, struct cursor *in, struct trace_name *name,
                     unsigned form)
{
    struct bases *bases = &decoder->bases[(uint32_t)decoder->event.tid % THREAD_BASES];
    struct bytes path = NO_BYTES;
    if (form & FORM_PATH)
        name->path = name->real = bases->path = path =
            get_related(decoder, in, bases->path, NO_BYTES);
    if (form & FORM_REAL)
        name->real = bases->real = get_related(decoder, in, bases->real, path);
    if (form & FORM_ARG)
        name->arg = bases->arg = get_related(decoder, in, bases->arg, path);
    if (form & FORM_ARG_IS_PATH)
        name->arg = path;
    if (form & FORM_ARG_ENDS_PATH && path.data) {
        size_t length = get_at_most(in, path.length);
        name->arg = (struct bytes){path.data + path.length - length, length};
    }
    if (!name->real.data != !path.data)
        cursor_fault(in);
}

static void begin_event(struct decoder *decoder, struct cursor *in, enum event_type type)
{
    struct trace_event *event = &decoder->event;
    uint64_t time = (uint64_t)event->time + (uint64_t)get_signed(in);
    bool needs_process = type == EVENT_ACCESS || type == EVENT_PROCESS;
    if (time >= TIME_LIMIT || (needs_process && !event->process))
        time = cursor_fault(in);
    event->type = type;
    event->time = (int64_t)time;
}

static void get_access(struct decoder *decoder, struct cursor *in, const struct shape *shape)
{
    struct trace_access *access = &decoder->event.access;
    if (!shape->described)
        cursor_fault(in);
    begin_event(decoder, in, EVENT_ACCESS);
    *access = shape->access;
    access->serial = ++decoder->serial;
    access->caller = decoder->caller;
    if (access->outcome != OUTCOME_UNFINISHED)
        access->duration = get_time(in);
    for (size_t i = 0; i < 2; i++) {
        if (shape->forms[i])
            get_name(decoder, in, &access->name[i], shape->forms[i]);
    }
    if (shape->forms[0] & FORM_ASKED)
        access->asked = get_string(decoder, in);
}

static void get_change(struct decoder *decoder, struct cursor *in)
{
    struct trace_process_change *change = &decoder->event.change;
    begin_event(decoder, in, EVENT_PROCESS);
    change->change = (enum process_change)get_at_most(in, PROCESS_EXIT);
    change->replaces = catalog_process_id(decoder->catalog, get_word(in));
    change->status = (int)get_signed(in);
    if (!in->faulty && change->replaces >= decoder->event.process->id)
        change->replaces = 0;
}

static void get_gap(struct decoder *decoder, struct cursor *in)
{
    begin_event(decoder, in, EVENT_GAP);
    decoder->event.gap.reason = get_string(decoder, in);
    decoder->event.gap.exe = get_string(decoder, in);
    decoder->event.gap.lost = get_number(in);
}

static void get_evidence(struct decoder *decoder, struct cursor *in, enum event_type type)
{
    begin_event(decoder, in, type);
    decoder->event.stall.serial = get_number(in);
    decoder->event.stall.evidence = get_string(decoder, in);
}

/* Whether the record was an event. */
static bool get_record(struct decoder *decoder, struct cursor *in, unsigned tag)
{
    switch (tag) {
    case TAG_RESET:
        reset(decoder);
        return false;
    case TAG_SHAPE:
        get_shape(decoder, in);
        return false;
    case TAG_PROCESS:
        get_process(decoder, in);
        return false;
    case TAG_THREAD:
        get_thread(decoder, in);
        return false;
    case TAG_CALLER:
        decoder->caller = get_string(decoder, in);
        return false;
    case TAG_SERIAL:
        decoder->serial = get_number(in) - 1;
        return false;
    case TAG_CHANGE:
        get_change(decoder, in);
        return true;
    case TAG_GAP:
        get_gap(decoder, in);
        return true;
    case TAG_STALL:
    case TAG_NOTE:
        get_evidence(decoder, in, tag == TAG_STALL ? EVENT_STALL : EVENT_NOTE);
        return true;
    default:
        if (tag < TAG_ACCESS)
            cursor_fault(in);
        else
            get_access(decoder, in, &decoder->shapes[tag - TAG_ACCESS]);
        return true;
    }
}

struct trace_event *decode_event(struct decoder *decoder, struct cursor *in, bool *repeated)
{
    *repeated = false;
    while (in->at != in->end) {
        unsigned tag = *in->at++;
        if (tag == TAG_REPEAT)
            *repeated = true;
        else if (get_record(decoder, in, tag))
            return in->faulty ? NULL : &decoder->event;
    }
    return NULL;
}

#include "trace/encoder.h"

#include "trace/dictionary.h"
#include <stdlib.h>

enum {
    STRING_BUCKETS = DICTIONARY_LIMIT,
    SHAPE_SLOTS = 4 * SHAPE_LIMIT,
    PROCESS_SLOTS = 4096,
    STRINGS_PER_EVENT = 32,
    DICTIONARY_BUDGET = 1 << 21
};

/* All of an access that tends to repeat, packed to be compared at once. */
struct shape_key {
    uint64_t call;
    uint64_t names[2];
};

struct string_slot {
    uint16_t index;
    uint16_t fingerprint;
};

struct encoder {
    struct buffer *out;
    int64_t time;
    uint64_t serial;
    uint32_t process;
    int32_t tid;
    struct bytes caller;
    struct bases bases[THREAD_BASES];
    unsigned shape_count;
    uint8_t shape_slots[SHAPE_SLOTS]; /* numbers from 1 */
    struct shape_key shapes[SHAPE_LIMIT];
    uint32_t described[PROCESS_SLOTS]; /* forgetting a process only costs describing it again */
    struct string_slot buckets[STRING_BUCKETS][2]; /* the newer first; either may be stale */
    struct dictionary dictionary;
};

struct encoder *encoder_open(struct buffer *out)
{
    struct encoder *encoder = xcalloc(1, sizeof *encoder);
    encoder->out = out;
    return encoder;
}

void encoder_close(struct encoder *encoder)
{
    dictionary_free(&encoder->dictionary);
    free(encoder);
}

static size_t shorter(struct bytes a, struct bytes b)
{
    return a.length < b.length ? a.length : b.length;
}

static size_t shared_start(struct bytes a, struct bytes b)
{
    size_t limit = shorter(a, b);
    size_t size = 0;
    for (; size + sizeof(uint64_t) <= limit; size += sizeof(uint64_t)) {
        uint64_t difference = word_at(a.data + size) ^ word_at(b.data + size);
        if (difference)
            return size + (size_t)__builtin_ctzll(difference) / 8;
    }
    while (size < limit && a.data[size] == b.data[size])
        size++;
    return size;
}

static size_t shared_end(struct bytes a, struct bytes b)
{
    size_t limit = shorter(a, b);
    size_t size = 0;
    while (size < limit && a.data[a.length - size - 1] == b.data[b.length - size - 1])
        size++;
    return size;
}

static void put_literal(struct buffer *out, struct bytes text, struct bytes base, struct bytes path)
{
    size_t start = base.data ? shared_start(text, base) : 0;
    struct bytes rest = {text.data + start, text.length - start};
    size_t end = path.data ? shared_end(rest, path) : 0;
    put_number(out, (rest.length - end) * 2 + 1);
    if (base.data)
        put_number(out, start);
    if (path.data)
        put_number(out, end);
    buffer_add(out, rest.data, rest.length - end);
}

/* A new string may start as `base` does and end as `path` does. Returns the dictionary's copy. */
static struct bytes put_related(struct encoder *encoder, struct bytes text, struct bytes base,
                                struct bytes path)
{
    if (!text.data) {
        put_number(encoder->out, 0);
        return NO_BYTES;
    }
    if (text.length > STRING_SIZE_LIMIT)
        text.length = STRING_SIZE_LIMIT;
    struct dictionary *dictionary = &encoder->dictionary;
    uint64_t hash = bytes_hash(text);
    uint16_t fingerprint = (uint16_t)(hash >> 48);
    struct string_slot *bucket = encoder->buckets[hash % STRING_BUCKETS];
    struct string_slot slot = bucket[bucket[0].fingerprint != fingerprint];
    if (slot.fingerprint == fingerprint && slot.index < dictionary->count &&
        bytes_equal(dictionary->items[slot.index], text)) {
        put_number(encoder->out, (slot.index + 1U) * 2);
        return dictionary->items[slot.index];
    }
    bucket[1] = bucket[0];
    bucket[0] = (struct string_slot){(uint16_t)dictionary->count, fingerprint};
    put_literal(encoder->out, text, base, path);
    text.data = memcpy(dictionary_add(dictionary, text.length), text.data, text.length);
    return text;
}

static struct bytes put_string(struct encoder *encoder, struct bytes text)
{
    return put_related(encoder, text, NO_BYTES, NO_BYTES);
}

static void put_tag(struct encoder *encoder, unsigned tag)
{
    buffer_add_char(encoder->out, (char)tag);
}

static void put_time(struct encoder *encoder, int64_t time)
{
    time = storable_time(time);
    put_signed(encoder->out, time - encoder->time);
    encoder->time = time;
}

static void reset(struct encoder *encoder)
{
    put_tag(encoder, TAG_RESET);
    dictionary_reset(&encoder->dictionary);
    memset(encoder->bases, 0, sizeof encoder->bases);
    encoder->caller = NO_BYTES;
}

static void describe_process(struct encoder *encoder, const struct trace_process *process)
{
    encoder->described[process->id % PROCESS_SLOTS] = process->id;
    put_tag(encoder, TAG_PROCESS);
    put_number(encoder->out, process->id);
    put_number(encoder->out, process->parent_id);
    put_number(encoder->out, (uint32_t)process->pid);
    put_number(encoder->out, (uint32_t)process->parent_pid);
    put_string(encoder, process->exe);
    put_string(encoder, process->arguments);
}

static void switch_thread(struct encoder *encoder, const struct trace_event *event)
{
    uint32_t process = event->process ? event->process->id : 0;
    if (process == encoder->process && event->tid == encoder->tid)
        return;
    if (process && encoder->described[process % PROCESS_SLOTS] != process)
        describe_process(encoder, event->process);
    put_tag(encoder, TAG_THREAD);
    put_signed(encoder->out, (int64_t)process - encoder->process);
    put_signed(encoder->out, (int64_t)event->tid - encoder->tid);
    encoder->process = process;
    encoder->tid = event->tid;
}

static unsigned form_of(const struct trace_name *name)
{
    struct bytes path = name->path;
    struct bytes arg = name->arg;
    if (!path.data)
        return arg.data ? FORM_ARG : 0;
    unsigned form = FORM_PATH;
    if (name->real.data && !bytes_equal(name->real, path))
        form |= FORM_REAL;
    if (!arg.data)
        return form;
    if (arg.length > path.length || path.length > STRING_SIZE_LIMIT ||
        !bytes_equal(arg, (struct bytes){path.data + path.length - arg.length, arg.length}))
        return form | FORM_ARG;
    return form | (arg.length == path.length ? FORM_ARG_IS_PATH : FORM_ARG_ENDS_PATH);
}

static void describe_mount(struct encoder *encoder, const struct trace_mount *mount)
{
    put_number(encoder->out, mount ? mount->id : 0);
    if (!mount || !mount->id)
        return;
    put_number(encoder->out, mount->class);
    put_string(encoder, mount->point);
    put_string(encoder, mount->type);
    put_string(encoder, mount->source);
}

static void describe_shape(struct encoder *encoder, const struct trace_access *access,
                           const unsigned forms[2], unsigned number)
{
    put_tag(encoder, TAG_SHAPE);
    put_number(encoder->out, number);
    put_number(encoder->out, access->call);
    put_number(encoder->out, access->api);
    put_number(encoder->out, access->outcome);
    put_number(encoder->out, access->error);
    put_number(encoder->out, access->flags & ~ACCESS_PROVISIONAL);
    for (size_t i = 0; i < 2; i++) {
        put_number(encoder->out, forms[i]);
        put_number(encoder->out, access->name[i].kinds & KIND_ANY);
        describe_mount(encoder, access->name[i].mount);
    }
}

static uint64_t name_key(const struct trace_name *name, unsigned form)
{
    return (uint64_t)(name->mount ? name->mount->id : 0) << 32 | (uint64_t)name->kinds << 16 | form;
}

static unsigned shape_number(struct encoder *encoder, const struct trace_access *access,
                             const unsigned forms[2])
{
    struct shape_key key = {
        access->call | (uint64_t)access->api << 16 | (uint64_t)access->outcome << 24 |
            (uint64_t)access->error << 32 | (uint64_t)access->flags << 48,
        {name_key(&access->name[0], forms[0]), name_key(&access->name[1], forms[1])},
    };
    uint64_t hash = hash_mix(key.call * 31 + key.names[1], key.names[0] << 7);
    size_t slot = hash % SHAPE_SLOTS;
    for (; encoder->shape_slots[slot]; slot = (slot + 1) % SHAPE_SLOTS) {
        unsigned number = encoder->shape_slots[slot] - 1U;
        const struct shape_key *known = &encoder->shapes[number];
        if (known->call == key.call && known->names[0] == key.names[0] &&
            known->names[1] == key.names[1])
            return number;
    }
    if (encoder->shape_count == SHAPE_LIMIT) {
        memset(encoder->shape_slots, 0, sizeof encoder->shape_slots);
        encoder->shape_count = 0;
        slot = hash % SHAPE_SLOTS;
    }
    unsigned number = encoder->shape_count++;
    encoder->shapes[number] = key;
    encoder->shape_slots[slot] = (uint8_t)(number + 1);
    describe_shape(encoder, access, forms, number);
    return number;
}

static void put_name(struct encoder *encoder, const struct trace_name *name, unsigned form)
{
    struct bases *bases = &encoder->bases[(uint32_t)encoder->tid % THREAD_BASES];
    struct bytes path = NO_BYTES;
    if (form & FORM_PATH)
        path = bases->path = put_related(encoder, name->path, bases->path, NO_BYTES);
    if (form & FORM_REAL)
        bases->real = put_related(encoder, name->real, bases->real, path);
    if (form & FORM_ARG)
        bases->arg = put_related(encoder, name->arg, bases->arg, path);
    if (form & FORM_ARG_ENDS_PATH)
        put_number(encoder->out, name->arg.length);
}

static void put_access(struct encoder *encoder, const struct trace_event *event)
{
    const struct trace_access *access = &event->access;
    if (access->serial != ++encoder->serial) {
        put_tag(encoder, TAG_SERIAL);
        put_number(encoder->out, access->serial);
        encoder->serial = access->serial;
    }
    if (!bytes_equal(access->caller, encoder->caller) ||
        !access->caller.data != !encoder->caller.data) {
        put_tag(encoder, TAG_CALLER);
        encoder->caller = put_string(encoder, access->caller);
    }
    unsigned forms[2] = {form_of(&access->name[0]) | (access->asked.data ? FORM_ASKED : 0),
                         form_of(&access->name[1])};
    put_tag(encoder, TAG_ACCESS + shape_number(encoder, access, forms));
    put_time(encoder, event->time);
    if (access->outcome != OUTCOME_UNFINISHED)
        put_number(encoder->out, (uint64_t)storable_time(access->duration));
    for (size_t i = 0; i < 2; i++) {
        if (forms[i])
            put_name(encoder, &access->name[i], forms[i]);
    }
    if (access->asked.data)
        put_string(encoder, access->asked);
}

static void put_other(struct encoder *encoder, const struct trace_event *event)
{
    static const unsigned tags[] = {
        [EVENT_PROCESS] = TAG_CHANGE,
        [EVENT_GAP] = TAG_GAP,
        [EVENT_STALL] = TAG_STALL,
        [EVENT_NOTE] = TAG_NOTE,
    };
    put_tag(encoder, tags[event->type]);
    put_time(encoder, event->time);
    if (event->type == EVENT_PROCESS) {
        put_number(encoder->out, event->change.change);
        put_number(encoder->out, event->change.replaces);
        put_signed(encoder->out, event->change.status);
    } else if (event->type == EVENT_GAP) {
        put_string(encoder, event->gap.reason);
        put_string(encoder, event->gap.exe);
        put_number(encoder->out, event->gap.lost);
    } else {
        put_number(encoder->out, event->stall.serial);
        put_string(encoder, event->stall.evidence);
    }
}

void encode_event(struct encoder *encoder, const struct trace_event *event)
{
    if (encoder->dictionary.count > DICTIONARY_LIMIT - STRINGS_PER_EVENT ||
        encoder->dictionary.size > DICTIONARY_BUDGET)
        reset(encoder);
    switch_thread(encoder, event);
    if (event->type == EVENT_ACCESS)
        put_access(encoder, event);
    else
        put_other(encoder, event);
}

void encode_repeat(struct encoder *encoder, const struct trace_event *event)
{
    put_tag(encoder, TAG_REPEAT);
    encode_event(encoder, event);
}

#include "trace/copy.h"

#include "trace/memory.h"

enum {
    FIELDS_LIMIT = 14
};

/* The strings within an object. */
struct fields {
    struct bytes *items[FIELDS_LIMIT];
    size_t count;
};

/* Copies the object and then its strings. The original is left pointing at those. */
static void *pack(void *object, size_t size, const struct fields *fields)
{
    size_t total = size;
    for (size_t i = 0; i < fields->count; i++)
        total += fields->items[i]->length + 1;
    char *copy = xmalloc(total);
    char *text = copy + size;
    for (size_t i = 0; i < fields->count; i++) {
        struct bytes *field = fields->items[i];
        if (!field->data)
            continue;
        field->data = memcpy(text, field->data, field->length);
        text += field->length;
        *text++ = '\0';
    }
    return memcpy(copy, object, size);
}

static void add_three(struct fields *fields, struct bytes *a, struct bytes *b, struct bytes *c)
{
    fields->items[fields->count++] = a;
    fields->items[fields->count++] = b;
    fields->items[fields->count++] = c;
}

static struct trace_event *access_copy(const struct trace_event *event)
{
    struct with_mounts {
        struct trace_event event;
        struct trace_mount mounts[2];
    } whole = {.event = *event};
    struct fields fields = {{&whole.event.access.caller, &whole.event.access.asked}, 2};
    for (size_t i = 0; i < 2; i++) {
        struct trace_name *name = &whole.event.access.name[i];
        struct trace_mount *mount = &whole.mounts[i];
        if (name->mount)
            *mount = *name->mount;
        add_three(&fields, &name->arg, &name->path, &name->real);
        add_three(&fields, &mount->point, &mount->type, &mount->source);
    }
    struct with_mounts *copy = pack(&whole, sizeof whole, &fields);
    for (size_t i = 0; i < 2; i++) {
        if (event->access.name[i].mount)
            copy->event.access.name[i].mount = &copy->mounts[i];
    }
    return &copy->event;
}

struct trace_event *event_copy(const struct trace_event *event)
{
    if (event->type == EVENT_ACCESS)
        return access_copy(event);
    struct trace_event copy = *event;
    struct fields fields = {0};
    if (event->type == EVENT_GAP)
        fields = (struct fields){{&copy.gap.reason, &copy.gap.exe}, 2};
    else if (event->type != EVENT_PROCESS)
        fields = (struct fields){{&copy.stall.evidence}, 1};
    return pack(&copy, sizeof copy, &fields);
}

struct trace_process *process_copy(const struct trace_process *process)
{
    struct trace_process copy = *process;
    return pack(&copy, sizeof copy, &(struct fields){{&copy.exe, &copy.arguments}, 2});
}

struct trace_mount *mount_copy(const struct trace_mount *mount)
{
    struct trace_mount copy = *mount;
    return pack(&copy, sizeof copy, &(struct fields){{&copy.point, &copy.type, &copy.source}, 3});
}

struct trace_run *run_copy(const struct trace_run *run)
{
    struct trace_run copy = *run;
    struct fields fields = {{&copy.program, &copy.cwd}, 2};
    add_three(&fields, &copy.home, &copy.home_real, &copy.tmpdir);
    return pack(&copy, sizeof copy, &fields);
}

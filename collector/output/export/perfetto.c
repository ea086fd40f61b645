#include "output/export/perfetto.h"

#include "output/coverage.h"
#include "output/text.h"
#include "trace/clock.h"
#include "trace/digits.h"
#include "trace/evidence.h"
#include "trace/names.h"
#include <stdlib.h>

/* What has begun in one image, and ends with it at the latest. */
struct image_slices {
    const struct trace_process *process; /* NULL unless it is running */
    int32_t *unfinished;                 /* the threads of calls that never returned */
    size_t unfinished_count;
};

struct perfetto {
    struct json json;
    struct buffer number;
    const struct trace_run *run;
    bool with_arguments;
    struct image_slices *images; /* by process id */
    size_t image_count;
};

static void put_microseconds(struct perfetto *perfetto, const char *key, int64_t ns)
{
    struct buffer *number = &perfetto->number;
    number->length = 0;
    add_decimal(number, ns > 0 ? ns / MICROSECOND : 0);
    buffer_add_char(number, '.');
    add_digits(number, ns > 0 ? ns % MICROSECOND : 0, 3);
    json_raw(&perfetto->json, key, buffer_bytes(number));
}

static void begin_event(struct perfetto *perfetto, char phase, int32_t pid, int32_t tid,
                        int64_t time)
{
    json_begin_object(&perfetto->json, NULL);
    json_raw(&perfetto->json, "ph", (struct bytes){(char[]){'"', phase, '"'}, 3});
    json_integer(&perfetto->json, "pid", pid);
    json_integer(&perfetto->json, "tid", tid);
    put_microseconds(perfetto, "ts", time);
}

static void begin_arguments(struct json *json, const char *category, const char *name)
{
    json_string(json, "cat", category);
    json_string(json, "name", name);
    json_begin_object(json, "args");
}

static void end_event(struct json *json)
{
    json_end_object(json);
    json_end_object(json);
}

static void put_names(struct json *json, const struct trace_access *access)
{
    static const char *const keys[2][2] = {{"path", "real"}, {"path2", "real2"}};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const struct trace_name *name = &access->name[i];
        if (name->path.data)
            json_bytes(json, keys[i][0], name->path);
        if (name->path.data && !bytes_equal(name->real, name->path))
            json_bytes(json, keys[i][1], name->real);
    }
}

/* A slice that is not a thread's has an id, and is drawn on a track of its own. */
static void begin_async(struct perfetto *perfetto, char phase, int32_t pid, int64_t time,
                        const char *id)
{
    begin_event(perfetto, phase, pid, pid, time);
    json_begin_object(&perfetto->json, "id2");
    json_string(&perfetto->json, "local", id);
    json_end_object(&perfetto->json);
}

static void add_access(struct perfetto *perfetto, const struct trace_event *event)
{
    const struct trace_access *access = &event->access;
    struct json *json = &perfetto->json;
    struct image_slices *image = &perfetto->images[event->process->id];
    bool unfinished = access->outcome == OUTCOME_UNFINISHED;
    bool stalled = perfetto->run->stall_ns > 0 && access->duration >= perfetto->run->stall_ns;
    const char *name = call_name(access->call);
    if (unfinished || stalled)
        name = text_format("%s %s %s", unfinished ? "UNFINISHED" : "BLOCKED", name,
                           text_path(perfetto->run, access->name[0].path));
    /* Calls through io_uring overlap, which the slices of one thread must not. */
    bool instant = access->flags & ACCESS_ASYNCHRONOUS;
    begin_event(perfetto,
                instant      ? 'i'
                : unfinished ? 'B'
                             : 'X',
                event->process->pid, event->tid, event->time);
    if (!unfinished)
        put_microseconds(perfetto, "dur", access->duration);
    else if (!instant)
        ARRAY_PUSH(image->unfinished, image->unfinished_count) = event->tid;
    unsigned kinds = access->name[0].kinds | access->name[1].kinds;
    begin_arguments(json, kinds ? kinds_name(kinds) : "call", name);
    put_names(json, access);
    if (access->outcome == OUTCOME_ERROR)
        json_string(json, "errno", errno_name(access->error));
    end_event(json);
}

static void begin_image(struct perfetto *perfetto, const struct trace_process *process,
                        int64_t time)
{
    struct json *json = &perfetto->json;
    const char *name = text_escaped(path_base(process->exe));
    perfetto->images[process->id].process = process;
    begin_event(perfetto, 'M', process->pid, process->pid, time);
    begin_arguments(json, "__metadata", "process_name");
    json_string(json, "name", name);
    end_event(json);
    begin_async(perfetto, 'b', process->pid, time, "process");
    begin_arguments(json, "process", name);
    json_bytes(json, "exe", process->exe);
    json_integer(json, "ppid", process->parent_pid);
    if (perfetto->with_arguments)
        json_string(json, "command", text_command(process->arguments));
    end_event(json);
}

static void end_image(struct perfetto *perfetto, uint32_t id, int64_t time, int status)
{
    struct image_slices *image = &perfetto->images[id];
    const struct trace_process *process = image->process;
    for (size_t i = 0; process && i < image->unfinished_count; i++) {
        begin_event(perfetto, 'E', process->pid, image->unfinished[i], time);
        json_end_object(&perfetto->json);
    }
    free(image->unfinished);
    *image = (struct image_slices){0};
    if (!process)
        return;
    begin_async(perfetto, 'e', process->pid, time, "process");
    begin_arguments(&perfetto->json, "process", text_escaped(path_base(process->exe)));
    if (status != STATUS_UNKNOWN)
        json_string(&perfetto->json, "status", text_status(status));
    end_event(&perfetto->json);
}

static void begin_instant(struct perfetto *perfetto, const struct trace_event *event,
                          const char *category, const char *name)
{
    int32_t pid = event->process ? event->process->pid : 0;
    begin_event(perfetto, 'i', pid, event->tid ? event->tid : pid, event->time);
    json_string(&perfetto->json, "s", pid ? "p" : "g");
    begin_arguments(&perfetto->json, category, name);
}

static void add_stall(struct perfetto *perfetto, const struct trace_event *event)
{
    cJSON *evidence = evidence_parse(event->stall.evidence);
    begin_instant(perfetto, event, "stall", "STALL");
    json_members(&perfetto->json, evidence);
    end_event(&perfetto->json);
    cJSON_Delete(evidence);
}

static void follow_process(struct perfetto *perfetto, const struct trace_event *event)
{
    uint32_t id = event->process->id;
    while (perfetto->image_count <= id)
        ARRAY_PUSH(perfetto->images, perfetto->image_count) = (struct image_slices){0};
    if (event->type != EVENT_PROCESS)
        return;
    if (event->change.change == PROCESS_EXIT) {
        end_image(perfetto, id, event->time, event->change.status);
        return;
    }
    if (event->change.change == PROCESS_EXEC)
        end_image(perfetto, event->change.replaces, event->time, STATUS_UNKNOWN);
    begin_image(perfetto, event->process, event->time);
}

void perfetto_add(struct perfetto *perfetto, const struct trace_event *event)
{
    if (event->process)
        follow_process(perfetto, event);
    if (event->process && event->type == EVENT_ACCESS) {
        add_access(perfetto, event);
    } else if (event->type == EVENT_STALL) {
        add_stall(perfetto, event);
    } else if (event->type == EVENT_GAP) {
        begin_instant(perfetto, event, "gap", "GAP");
        json_gap(&perfetto->json, &event->gap);
        end_event(&perfetto->json);
    }
}

struct perfetto *perfetto_begin(FILE *out, const struct trace_run *run, bool with_arguments)
{
    struct perfetto *perfetto = xmalloc(sizeof *perfetto);
    *perfetto = (struct perfetto){.json.out = out, .run = run, .with_arguments = with_arguments};
    json_begin_object(&perfetto->json, NULL);
    json_begin_array(&perfetto->json, "traceEvents");
    return perfetto;
}

void perfetto_end(struct perfetto *perfetto, struct trace_ending ending,
                  const struct coverage *coverage)
{
    struct json *json = &perfetto->json;
    for (uint32_t id = 0; id < perfetto->image_count; id++)
        end_image(perfetto, id, ending.time, STATUS_UNKNOWN);
    json_end_array(json);
    json_string(json, "displayTimeUnit", "ns");
    json_begin_object(json, "metadata");
    json_bytes(json, "program", perfetto->run->program);
    json_coverage(json, coverage);
    end_event(json);
    json_free(json);
    buffer_free(&perfetto->number);
    free(perfetto->images);
    free(perfetto);
}

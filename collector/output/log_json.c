#include "output/coverage.h"
#include "output/log.h"
#include "trace/names.h"
#include <cjson/cJSON.h>
#include <sys/wait.h>

static void put_origin(struct json *json, const char *type, const struct trace_event *event)
{
    json_word(json, "type", type);
    json_seconds(json, "time", event->time);
    if (event->process)
        json_integer(json, "pid", event->process->pid);
    if (event->tid)
        json_integer(json, "tid", event->tid);
}

static void put_present(struct json *json, const char *key, struct bytes value)
{
    if (value.data)
        json_bytes(json, key, value);
}

static void put_name(struct json *json, const struct trace_name *name, bool second)
{
    put_present(json, second ? "arg2" : "arg", name->arg);
    put_present(json, second ? "path2" : "path", name->path);
    put_present(json, second ? "real2" : "real", name->real);
    if (!name->mount || name->mount->class == MOUNT_LOCAL)
        return;
    json_begin_object(json, second ? "mount2" : "mount");
    json_bytes(json, "point", name->mount->point);
    json_bytes(json, "type", name->mount->type);
    json_bytes(json, "source", name->mount->source);
    json_end_object(json);
}

static void put_flags(struct json *json, unsigned flags)
{
    static const struct {
        unsigned flag;
        const char *key;
    } shown[] = {
        {ACCESS_BY_DESCRIPTOR, "by_descriptor"},
        {ACCESS_UNVERIFIED, "unverified"},
        {ACCESS_CREATES, "creates"},
        {ACCESS_ASYNCHRONOUS, "io_uring"},
        {ACCESS_TRUNCATES, "truncates"},
        {ACCESS_PROVISIONAL, "pending"},
    };
    for (size_t i = 0; flags && i < COUNT_OF(shown); i++) {
        if (flags & shown[i].flag)
            json_bool(json, shown[i].key, true);
    }
}

static void put_access(struct json *json, const struct trace_event *event)
{
    const struct trace_access *access = &event->access;
    put_origin(json, "access", event);
    json_bytes(json, "exe", event->process->exe);
    json_integer(json, "serial", (int64_t)access->serial);
    json_word(json, "syscall", call_name(access->call));
    put_present(json, "api", bytes_of(api_name(access->api)));
    put_present(json, "caller", access->caller);
    put_present(json, "asked", access->asked);
    json_kinds(json, "kinds", access->name[0].kinds | access->name[1].kinds);
    put_name(json, &access->name[0], false);
    put_name(json, &access->name[1], true);
    json_word(json, "outcome", outcome_name(access->outcome));
    if (access->outcome == OUTCOME_ERROR)
        json_word(json, "errno", errno_name(access->error));
    if (access->outcome == OUTCOME_UNFINISHED)
        json_null(json, "duration");
    else
        json_seconds(json, "duration", access->duration);
    put_flags(json, access->flags);
}

void json_status(struct json *json, int status)
{
    if (status != STATUS_UNKNOWN && WIFEXITED(status))
        json_integer(json, "status", WEXITSTATUS(status));
    else
        json_null(json, "status");
    if (status != STATUS_UNKNOWN && WIFSIGNALED(status))
        json_integer(json, "signal", WTERMSIG(status));
}

static void put_change(struct json *json, const struct trace_event *event)
{
    static const char *const names[] = {"fork", "exec", "exit"};
    put_origin(json, "process", event);
    json_bytes(json, "exe", event->process->exe);
    json_word(json, "event", names[event->change.change]);
    json_integer(json, "ppid", event->process->parent_pid);
    if (event->change.change == PROCESS_EXIT)
        json_status(json, event->change.status);
    else
        json_arguments(json, "args", event->process->arguments);
}

static void put_gap(struct json *json, const struct trace_event *event)
{
    struct trace_gap gap = {event->gap.reason, gap_exe(event), event->gap.lost};
    put_origin(json, "gap", event);
    json_gap(json, &gap);
}

static bool is_plain_key(const char *key)
{
    return key[strspn(key, "abcdefghijklmnopqrstuvwxyz0123456789_")] == '\0';
}

/* Evidence comes from a file, so it is written afresh and never copied out. */
static void put_parsed(struct json *json, const cJSON *item)
{
    const cJSON *child;
    if (item->string && !is_plain_key(item->string))
        return;
    if (cJSON_IsString(item)) {
        json_string(json, item->string, item->valuestring);
    } else if (cJSON_IsObject(item) || cJSON_IsArray(item)) {
        (cJSON_IsObject(item) ? json_begin_object : json_begin_array)(json, item->string);
        cJSON_ArrayForEach (child, item)
            put_parsed(json, child);
        (cJSON_IsObject(item) ? json_end_object : json_end_array)(json);
    } else {
        char *text = cJSON_PrintUnformatted(item);
        json_raw(json, item->string, bytes_of(text ? text : "null"));
        cJSON_free(text);
    }
}

static void put_stall(struct json *json, const struct trace_event *event)
{
    const struct trace_stall *stall = &event->stall;
    cJSON *evidence = cJSON_ParseWithLength(stall->evidence.data, stall->evidence.length);
    const char *given[] = {"type", "time", "serial", event->process ? "pid" : "",
                           event->tid ? "tid" : ""};
    put_origin(json, "stall", event);
    if (stall->serial)
        json_integer(json, "serial", (int64_t)stall->serial);
    if (event->process && !cJSON_HasObjectItem(evidence, "exe"))
        json_bytes(json, "exe", event->process->exe);
    if (cJSON_IsObject(evidence)) {
        const cJSON *member;
        for (size_t i = 0; i < COUNT_OF(given); i++)
            cJSON_DeleteItemFromObjectCaseSensitive(evidence, given[i]);
        cJSON_ArrayForEach (member, evidence)
            put_parsed(json, member);
    }
    cJSON_Delete(evidence);
}

void json_event(struct json *json, const struct trace_event *event)
{
    if (event->type == EVENT_NOTE)
        return;
    json_begin_object(json, NULL);
    if (event->type == EVENT_ACCESS)
        put_access(json, event);
    else if (event->type == EVENT_PROCESS)
        put_change(json, event);
    else if (event->type == EVENT_GAP)
        put_gap(json, event);
    else
        put_stall(json, event);
    json_end_object(json);
}

#include "trace/evidence.h"

#include "trace/clock.h"
#include "trace/names.h"
#include <stdlib.h>

enum {
    CHAIN_LIMIT = 64
};

#define BASE64_SUFFIX "_base64"
#define LARGEST_NUMBER 1e18

cJSON *member_of(const cJSON *object, const char *key)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const char *text_in(const cJSON *object, const char *key)
{
    return cJSON_GetStringValue(member_of(object, key));
}

bool text_in_is(const cJSON *object, const char *key, const char *text)
{
    const char *found = text_in(object, key);
    return found && text && strcmp(found, text) == 0;
}

static int64_t scaled(const cJSON *number, int64_t unit)
{
    double value = cJSON_GetNumberValue(number) * (double)unit + 0.5;
    return value > 0 && value < LARGEST_NUMBER ? (int64_t)value : 0;
}

int64_t number_in(const cJSON *object, const char *key)
{
    return scaled(member_of(object, key), 1);
}

int64_t seconds_in(const cJSON *object, const char *key)
{
    return scaled(member_of(object, key), SECOND);
}

unsigned kinds_in(const cJSON *object)
{
    unsigned kinds = 0;
    const cJSON *kind;
    cJSON_ArrayForEach (kind, member_of(object, "kinds"))
        if (cJSON_IsString(kind))
            kinds |= kinds_parse(kind->valuestring, strlen(kind->valuestring));
    return kinds;
}

cJSON *put_member(cJSON *object, const char *key, cJSON *value)
{
    if (value && member_of(object, key))
        cJSON_ReplaceItemInObjectCaseSensitive(object, key, value);
    else if (value)
        cJSON_AddItemToObject(object, key, value);
    else
        cJSON_DeleteItemFromObjectCaseSensitive(object, key);
    return value;
}

void put_text(cJSON *object, const char *key, const char *text)
{
    put_member(object, key, text && *text ? cJSON_CreateString(text) : NULL);
}

void put_number(cJSON *object, const char *key, int64_t number)
{
    put_member(object, key, cJSON_CreateNumber((double)number));
}

void put_seconds(cJSON *object, const char *key, int64_t ns)
{
    put_member(object, key, cJSON_CreateNumber((double)ns / SECOND));
}

void put_copy(cJSON *object, const char *key, const cJSON *from)
{
    put_member(object, key, cJSON_Duplicate(member_of(from, key), true));
}

void put_kinds(cJSON *object, unsigned kinds)
{
    put_member(object, "kinds", NULL);
    for (unsigned bit = 0; bit < KIND_COUNT; bit++)
        if (kinds & 1U << bit)
            add_item(object, "kinds", cJSON_CreateString(kind_name(bit)));
}

void put_mount(cJSON *object, const char *key, const struct trace_mount *mount)
{
    cJSON *value = put_member(object, key, mount ? cJSON_CreateObject() : NULL);
    if (!value)
        return;
    put_text(value, "point", mount->point.data);
    put_text(value, "type", mount->type.data);
    put_text(value, "source", mount->source.data);
    put_text(value, "class", mount_class_name(mount->class));
}

cJSON *add_item(cJSON *object, const char *key, cJSON *item)
{
    cJSON *array = member_of(object, key);
    if (!cJSON_IsArray(array))
        array = put_member(object, key, cJSON_CreateArray());
    item = item ? item : cJSON_CreateObject();
    cJSON_AddItemToArray(array, item);
    return item;
}

void put_name(cJSON *object, const struct trace_name *name)
{
    put_text(object, "path", name->path.data ? name->path.data : name->arg.data);
    put_text(object, "real", name->real.data);
    put_mount(object, "mount", name->mount);
}

cJSON *evidence_of_thread(const struct trace_process *process, int32_t tid, parent_finder *parent,
                          void *context)
{
    cJSON *evidence = cJSON_CreateObject();
    put_number(evidence, "pid", process->pid);
    put_number(evidence, "tid", tid);
    put_text(evidence, "exe", process->exe.data);
    const struct trace_process *chain[CHAIN_LIMIT];
    size_t count = 0;
    for (; process && count < CHAIN_LIMIT; process = parent(context, process))
        chain[count++] = process;
    while (count-- > 0) {
        cJSON *link = add_item(evidence, "chain", NULL);
        put_number(link, "pid", chain[count]->pid);
        put_text(link, "exe", chain[count]->exe.data);
    }
    return evidence;
}

void evidence_add_access(cJSON *evidence, const struct trace_access *access)
{
    int first = likeliest_to_block(access) != &access->name[0];
    put_text(evidence, "syscall", call_name(access->call));
    put_text(evidence, "api", api_name(access->api));
    put_text(evidence, "caller", access->caller.data);
    put_text(evidence, "asked", access->asked.data);
    put_kinds(evidence, access->name[first].kinds);
    put_name(evidence, &access->name[first]);
    put_text(evidence, "other_path", access->name[!first].path.data);
    if (access->flags & ACCESS_ASYNCHRONOUS)
        put_text(evidence, "api", "io_uring");
}

bool waits_on_mount(const cJSON *evidence)
{
    return text_in_is(evidence, "on", "mount") && text_in(member_of(evidence, "mount"), "point");
}

bool wait_on_same_mount(const cJSON *a, const cJSON *b)
{
    return waits_on_mount(a) && waits_on_mount(b) &&
           cJSON_Compare(member_of(a, "mount"), member_of(b, "mount"), true);
}

void put_behind(cJSON *evidence, const cJSON *first)
{
    cJSON *behind = put_member(evidence, "behind", cJSON_CreateObject());
    put_copy(behind, "pid", first);
    put_copy(behind, "tid", first);
}

void sort_items(cJSON *array, int (*compare)(const void *, const void *))
{
    size_t count = cJSON_IsArray(array) ? cJSON_GetArraySize(array) : 0;
    void **items = xcalloc(count + 1, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = cJSON_DetachItemViaPointer(array, array->child);
    qsort(items, count, sizeof *items, compare);
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(array, items[i]);
    free(items);
}

static int compare_ages(const void *left, const void *right)
{
    const cJSON *a = *(cJSON *const *)left;
    const cJSON *b = *(cJSON *const *)right;
    int queued = cJSON_IsTrue(member_of(a, "queued")) - cJSON_IsTrue(member_of(b, "queued"));
    int64_t younger = seconds_in(b, "seconds") - seconds_in(a, "seconds");
    return queued ? queued : (younger > 0) - (younger < 0);
}

void order_by_age(cJSON *blocked)
{
    sort_items(blocked, compare_ages);
}

static void json_value(struct json *json, const char *key, const cJSON *value)
{
    const cJSON *item;
    if (cJSON_IsObject(value)) {
        json_begin_object(json, key);
        json_members(json, value);
        json_end_object(json);
    } else if (cJSON_IsArray(value)) {
        json_begin_array(json, key);
        cJSON_ArrayForEach (item, value)
            json_value(json, NULL, item);
        json_end_array(json);
    } else if (cJSON_IsNumber(value) && (double)scaled(value, 1) == value->valuedouble) {
        json_integer(json, key, scaled(value, 1));
    } else if (cJSON_IsNumber(value)) {
        json_seconds(json, key, scaled(value, SECOND));
    } else if (cJSON_IsBool(value)) {
        json_bool(json, key, cJSON_IsTrue(value));
    } else {
        json_string(json, key, cJSON_GetStringValue(value));
    }
}

void json_members(struct json *json, const cJSON *object)
{
    const cJSON *member;
    cJSON_ArrayForEach (member, object)
        if (!member->string[strspn(member->string, "abcdefghijklmnopqrstuvwxyz0123456789_")])
            json_value(json, member->string, member);
}

char *evidence_print(const cJSON *object)
{
    struct json json = {0};
    json_value(&json, NULL, object);
    json.text.length--;
    return buffer_string(&json.text);
}

/* The bytes are fewer than their digits, so this works in place. */
static char *decode_base64(char *text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *to = text;
    unsigned bits = 0;
    unsigned count = 0;
    for (const char *from = text, *digit; *from && (digit = strchr(digits, *from)); from++) {
        bits = bits << 6 | (unsigned)(digit - digits);
        if ((count += 6) >= 8)
            *to++ = (char)(bits >> (count -= 8));
    }
    *to = '\0';
    return text;
}

/* KEY_base64 comes straight after KEY. */
static void restore_bytes(cJSON *tree)
{
    for (cJSON *item = tree->child; item; item = item->next) {
        restore_bytes(item);
        cJSON *exact = item->next;
        if (!item->string || !cJSON_IsString(item) || !cJSON_IsString(exact) ||
            !bytes_start_with(bytes_of(exact->string), bytes_of(item->string)) ||
            strcmp(exact->string + strlen(item->string), BASE64_SUFFIX) != 0)
            continue;
        cJSON_SetValuestring(item, decode_base64(exact->valuestring));
        cJSON_Delete(cJSON_DetachItemViaPointer(tree, exact));
    }
}

cJSON *evidence_parse(struct bytes text)
{
    cJSON *tree = cJSON_ParseWithLength(text.data, text.length);
    if (!cJSON_IsObject(tree)) {
        cJSON_Delete(tree);
        return NULL;
    }
    restore_bytes(tree);
    return tree;
}

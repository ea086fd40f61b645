/*
 * The evidence of a stall is a JSON tree, described in fstrace-hang(1). In memory its strings are
 * raw bytes. The getters take NULL, and trees of any shape, as a trace may hold anything.
 */
#ifndef FSTRACE_TRACE_EVIDENCE_H
#define FSTRACE_TRACE_EVIDENCE_H

#include "trace/json.h"
#include <cjson/cJSON.h>

cJSON *member_of(const cJSON *object, const char *key);
const char *text_in(const cJSON *object, const char *key); /* or NULL */
bool text_in_is(const cJSON *object, const char *key, const char *text);
int64_t number_in(const cJSON *object, const char *key);  /* or 0 */
int64_t seconds_in(const cJSON *object, const char *key); /* as nanoseconds, or 0 */
unsigned kinds_in(const cJSON *object);

/* These replace a member that exists. NULL leaves it out. */
cJSON *put_member(cJSON *object, const char *key, cJSON *value);
void put_text(cJSON *object, const char *key, const char *text);
void put_number(cJSON *object, const char *key, int64_t number);
void put_seconds(cJSON *object, const char *key, int64_t ns);
void put_copy(cJSON *object, const char *key, const cJSON *from);
void put_kinds(cJSON *object, unsigned kinds);
void put_mount(cJSON *object, const char *key, const struct trace_mount *mount);

/* Appends to the array `key`, which is made if need be. Returns `item`, or for NULL a new object.
 */
cJSON *add_item(cJSON *object, const char *key, cJSON *item);

/* Puts `path`, `real` and `mount`. */
void put_name(cJSON *object, const struct trace_name *name);

/* Gives the parent of a process, or NULL. */
typedef const struct trace_process *parent_finder(void *context, const struct trace_process *child);

/* Who a thread is: `pid`, `tid`, `exe`, and `chain` from the outermost process to its own. */
cJSON *evidence_of_thread(const struct trace_process *process, int32_t tid, parent_finder *parent,
                          void *context);

static inline bool name_is_remote(const struct trace_name *name)
{
    return name->mount && name->mount->class != MOUNT_LOCAL;
}

/* Of the two names of a rename or link. */
static inline const struct trace_name *likeliest_to_block(const struct trace_access *access)
{
    return &access->name[!name_is_remote(&access->name[0]) && name_is_remote(&access->name[1])];
}

/* Adds what the record of an access says. */
void evidence_add_access(cJSON *evidence, const struct trace_access *access);

/*
 * Whether it is a mount that does not answer, so that all that wait on one mount belong together,
 * and whether two are such.
 */
bool waits_on_mount(const cJSON *evidence);
bool wait_on_same_mount(const cJSON *a, const cJSON *b);

/* Notes that a thread is queued behind the one that `first` is about. */
void put_behind(cJSON *evidence, const cJSON *first);

/* Sorts an array of evidence, the longest wait first and any that is plainly in a queue last. */
void order_by_age(cJSON *blocked);

/* Sorts an array; `compare` is given pointers to its items' addresses. */
void sort_items(cJSON *array, int (*compare)(const void *, const void *));

/* Writes an object's members into an open object, by the rules of json_bytes. */
void json_members(struct json *json, const cJSON *object);

/* A whole object as one line, without a newline. The caller frees it. */
char *evidence_print(const cJSON *object);

/* The reverse. NULL if the text is no JSON object. */
cJSON *evidence_parse(struct bytes text);

#endif

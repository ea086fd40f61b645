/*
 * Writes JSON as it goes. Each `key` is plain ASCII, or NULL for a value in an array or at the top.
 * A value at the top ends with a newline and is then handed to `out`. `<` is escaped, so the text
 * may stand inside an HTML script element.
 */
#ifndef FSTRACE_TRACE_JSON_H
#define FSTRACE_TRACE_JSON_H

#include "trace/bytes.h"
#include <stdio.h>

/* Start with `struct json json = {.out = stdout};` and end with json_free. */
struct json {
    FILE *out; /* or NULL, to keep all in `text` */
    struct buffer text;
    unsigned depth;
    bool needs_comma;
};

void json_free(struct json *json);

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

/* Null if absent. What is not UTF-8 becomes U+FFFD, and KEY_base64 then has the exact bytes. */
void json_bytes(struct json *json, const char *key, struct bytes value);
void json_string(struct json *json, const char *key, const char *value);

/* Faster, for a word of the program's own that needs no escapes. */
void json_word(struct json *json, const char *key, const char *word);

void json_integer(struct json *json, const char *key, int64_t value);
void json_seconds(struct json *json, const char *key, int64_t ns);
void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);

/* An array of the kinds' names. */
void json_kinds(struct json *json, const char *key, unsigned kinds);

/* NUL-ended arguments as an array; KEY_base64 has all their bytes if one is not UTF-8. */
void json_arguments(struct json *json, const char *key, struct bytes arguments);

/* `text` is JSON already. */
void json_raw(struct json *json, const char *key, struct bytes text);

#endif

#include "trace/json.h"

#include "trace/digits.h"
#include "trace/names.h"
#include "trace/utf8.h"

enum {
    HELD_LIMIT = 1 << 16
};

void json_free(struct json *json)
{
    buffer_free(&json->text);
}

static void begin_value(struct json *json, const char *key)
{
    size_t length = key ? strlen(key) : 0;
    char *at = buffer_reserve(&json->text, length + sizeof ",\"\":");
    if (json->needs_comma)
        *at++ = ',';
    if (key) {
        *at++ = '"';
        at = mempcpy(at, key, length);
        *at++ = '"';
        *at++ = ':';
    }
    json->text.length = (size_t)(at - json->text.data);
}

static void end_value(struct json *json)
{
    json->needs_comma = json->depth > 0;
    if (json->depth == 0)
        buffer_add_char(&json->text, '\n');
    if (json->out && (json->depth == 0 || json->text.length > HELD_LIMIT)) {
        fwrite_unlocked(json->text.data, 1, json->text.length, json->out);
        json->text.length = 0;
    }
}

static void begin_container(struct json *json, const char *key, char bracket)
{
    begin_value(json, key);
    buffer_add_char(&json->text, bracket);
    json->depth++;
    json->needs_comma = false;
}

static void end_container(struct json *json, char bracket)
{
    buffer_add_char(&json->text, bracket);
    json->depth--;
    end_value(json);
}

void json_begin_object(struct json *json, const char *key)
{
    begin_container(json, key, '{');
}

void json_end_object(struct json *json)
{
    end_container(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
    begin_container(json, key, '[');
}

void json_end_array(struct json *json)
{
    end_container(json, ']');
}

static void add_character(struct buffer *text, uint32_t character, struct bytes encoded)
{
    if (character == '"' || character == '\\')
        buffer_add_char(text, '\\');
    if (character == '\n')
        buffer_add_string(text, "\\n");
    else if (character <= 0xffff && (character == '<' || character_is_hazard(character)))
        buffer_printf(text, "\\u%04x", character);
    else
        buffer_add_bytes(text, encoded);
}

void json_word(struct json *json, const char *key, const char *word)
{
    size_t length = strlen(word);
    begin_value(json, key);
    char *at = buffer_reserve(&json->text, length + 2);
    at[0] = '"';
    *(char *)mempcpy(at + 1, word, length) = '"';
    json->text.length += length + 2;
    end_value(json);
}

/* False if a byte had to be replaced. */
static bool put_string(struct json *json, const char *key, struct bytes value)
{
    bool is_exact = true;
    begin_value(json, key);
    buffer_add_char(&json->text, '"');
    for (const char *at = value.data, *end = at + value.length; at < end;) {
        size_t plain = plain_prefix(at, (size_t)(end - at), '"', '<');
        buffer_add(&json->text, at, plain);
        at += plain;
        if (at == end)
            break;
        uint32_t character;
        size_t size = utf8_decode(at, (size_t)(end - at), &character);
        if (size)
            add_character(&json->text, character, (struct bytes){at, size});
        else
            buffer_add_string(&json->text, "\xef\xbf\xbd");
        is_exact &= size > 0;
        at += size ? size : 1;
    }
    buffer_add_char(&json->text, '"');
    end_value(json);
    return is_exact;
}

static void put_base64(struct json *json, const char *key, struct bytes value)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    buffer_printf(&json->text, ",\"%s_base64\":\"", key);
    for (size_t at = 0; at < value.length; at += 3) {
        unsigned char group[3] = {0};
        size_t size = value.length - at < 3 ? value.length - at : 3;
        memcpy(group, value.data + at, size);
        uint32_t bits = (uint32_t)group[0] << 16 | (uint32_t)group[1] << 8 | group[2];
        for (size_t i = 0; i < 4; i++)
            buffer_add(&json->text, i <= size ? &digits[bits >> (18 - 6 * i) & 63] : "=", 1);
    }
    buffer_add_char(&json->text, '"');
}

void json_bytes(struct json *json, const char *key, struct bytes value)
{
    if (!value.data)
        json_null(json, key);
    else if (!put_string(json, key, value) && key)
        put_base64(json, key, value);
}

void json_string(struct json *json, const char *key, const char *value)
{
    json_bytes(json, key, bytes_of(value));
}

void json_integer(struct json *json, const char *key, int64_t value)
{
    begin_value(json, key);
    if (value < 0)
        buffer_add_char(&json->text, '-');
    add_decimal(&json->text, value < 0 ? -(uint64_t)value : (uint64_t)value);
    end_value(json);
}

void json_seconds(struct json *json, const char *key, int64_t ns)
{
    begin_value(json, key);
    add_seconds(&json->text, ns, 9);
    end_value(json);
}

void json_raw(struct json *json, const char *key, struct bytes text)
{
    begin_value(json, key);
    buffer_add_bytes(&json->text, text);
    end_value(json);
}

void json_bool(struct json *json, const char *key, bool value)
{
    json_raw(json, key, bytes_of(value ? "true" : "false"));
}

void json_null(struct json *json, const char *key)
{
    json_raw(json, key, bytes_of("null"));
}

void json_kinds(struct json *json, const char *key, unsigned kinds)
{
    json_begin_array(json, key);
    for (kinds &= KIND_ANY; kinds; kinds &= kinds - 1)
        json_word(json, NULL, kind_name((unsigned)__builtin_ctz(kinds)));
    json_end_array(json);
}

void json_arguments(struct json *json, const char *key, struct bytes arguments)
{
    bool is_exact = true;
    json_begin_array(json, key);
    for (size_t at = 0; at < arguments.length; at += strlen(arguments.data + at) + 1)
        is_exact &= put_string(json, NULL, bytes_of(arguments.data + at));
    json_end_array(json);
    if (!is_exact && key)
        put_base64(json, key, arguments);
}

#include "trace/names.h"

#include "trace/memory.h"
#include <ctype.h>
#include <strings.h>

enum {
    ERRNO_LIMIT = 4096
};

static const char *const kind_names[KIND_COUNT] = {
    "probe", "read", "list", "write", "delete", "exec", "watch", "lock", "connect",
};

const char *call_name(unsigned id)
{
    static const char *const names[ROW_LIMIT] = {
        [ROW_NONE] = "unknown",
#define CALL(name, ...) [ROW_##name] = #name,
#include "calls.def"
#undef CALL
    };
    return names[id < CALL_ID_LIMIT ? call_rows[id] : ROW_NONE];
}

const char *api_name(unsigned api)
{
    static const char *const names[API_LIMIT] = {
#define API(name, shown) [API_##name] = (shown),
#include "apis.def"
#undef API
    };
    return api < API_LIMIT ? names[api] : NULL;
}

const char *errno_name(unsigned error)
{
    static const char *numbered[ERRNO_LIMIT];
    if (error >= ERRNO_LIMIT)
        return "EUNKNOWN";
    const char *name = error ? strerrorname_np((int)error) : NULL;
    if (!name && !numbered[error])
        numbered[error] = xasprintf("E%u", error);
    return name ? name : numbered[error];
}

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[] = {"ok", "error", "unfinished"};
    return names[outcome];
}

const char *mount_class_name(enum mount_class class)
{
    static const char *const names[] = {"local", "network", "fuse", "autofs"};
    return names[class];
}

const char *kind_name(unsigned bit)
{
    return kind_names[bit];
}

static const char *joined_kinds(unsigned kinds)
{
    struct buffer text = {0};
    for (unsigned bit = 0; bit < KIND_COUNT; bit++) {
        if (kinds & (1U << bit))
            buffer_printf(&text, "%s%s", text.length ? "," : "", kind_names[bit]);
    }
    return buffer_string(&text);
}

const char *kinds_name(unsigned kinds)
{
    static const char *names[KIND_ANY + 1];
    kinds &= KIND_ANY;
    if (!names[kinds])
        names[kinds] = kinds == KIND_ANY ? "any" : joined_kinds(kinds);
    return names[kinds];
}

static bool is_word(const char *start, const char *end, const char *word)
{
    return (size_t)(end - start) == strlen(word) && strncasecmp(start, word, strlen(word)) == 0;
}

static unsigned kind_between(const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (start < end && isspace((unsigned char)end[-1]))
        end--;
    for (unsigned bit = 0; bit < KIND_COUNT; bit++) {
        if (is_word(start, end, kind_names[bit]))
            return 1U << bit;
    }
    return is_word(start, end, "any") ? KIND_ANY : 0;
}

unsigned kinds_parse(const char *text, size_t length)
{
    const char *end = text + length;
    unsigned kinds = 0;
    for (;;) {
        const char *comma = memchr(text, ',', (size_t)(end - text));
        unsigned kind = kind_between(text, comma ? comma : end);
        if (!kind)
            return 0;
        kinds |= kind;
        if (!comma)
            return kinds;
        text = comma + 1;
    }
}

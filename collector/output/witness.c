#include "output/witness.h"

#include "output/text.h"
#include "trace/names.h"

enum {
    CHAIN_LIMIT = 64
};

/* The nearest ancestors, the oldest first. Returns the start within `chain`. */
static const struct image **chain_of(const struct image *image, const struct image **chain)
{
    const struct image **first = chain + CHAIN_LIMIT;
    for (; image && first > chain; image = image->parent)
        *--first = image;
    return first;
}

const char *text_chain(const struct witness *witness)
{
    const struct image *chain[CHAIN_LIMIT];
    const struct image **first = chain_of(witness->image, chain);
    struct buffer text = {0};
    for (const struct image **at = first; at < chain + CHAIN_LIMIT; at++) {
        if (at > first || (*at)->parent)
            buffer_add_string(&text, at > first ? " > " : "... > ");
        add_escaped(&text, (*at)->exe.length ? path_base((*at)->exe) : bytes_of("?"));
        buffer_printf(&text, "[%d]", (*at)->pid);
    }
    if (witness->tid && witness->tid != witness->image->pid)
        buffer_printf(&text, ", thread %d", witness->tid);
    const char *result = text_format("%s", buffer_string(&text));
    buffer_free(&text);
    return result;
}

const char *text_call(const struct witness *witness)
{
    const char *api = api_name(witness->api);
    const char *outcome = witness->outcome == OUTCOME_UNFINISHED ? ", which never returned," : "";
    if (witness->outcome == OUTCOME_ERROR)
        outcome = text_format(" failed with %s", errno_name(witness->error));
    return text_format("%s%s%s at %s", call_name(witness->call),
                       api ? text_format(" in %s()", api) : "", outcome,
                       text_duration(witness->time));
}

void json_witness(struct json *json, const struct witness *witness)
{
    json_seconds(json, "time", witness->time);
    json_integer(json, "pid", witness->image->pid);
    json_integer(json, "tid", witness->tid);
    json_bytes(json, "exe", witness->image->exe);
    const struct image *chain[CHAIN_LIMIT];
    json_begin_array(json, "chain");
    for (const struct image **at = chain_of(witness->image, chain); at < chain + CHAIN_LIMIT;
         at++) {
        json_begin_object(json, NULL);
        json_integer(json, "pid", (*at)->pid);
        json_bytes(json, "exe", (*at)->exe);
        json_end_object(json);
    }
    json_end_array(json);
    json_string(json, "syscall", call_name(witness->call));
    json_string(json, "api", api_name(witness->api));
    json_string(json, "outcome", outcome_name(witness->outcome));
    if (witness->outcome == OUTCOME_ERROR)
        json_string(json, "errno", errno_name(witness->error));
}

#include "output/export/html.h"

#include "analysis/places.h"
#include "output/tally.h"
#include "output/text.h"
#include "trace/names.h"
#include <stdlib.h>

enum row_flag {
    FLAG_LOADED = 1 << 0,
    FLAG_NOISE = 1 << 1,
    FLAG_BLOCKED = 1 << 2,
};

struct tree_writer {
    struct json *json;
    const struct trace_run *run;
    struct table blocked; /* the paths of blocked calls */
    struct buffer shown;
    struct buffer previous;
    struct buffer note;
};

static void add_to_note(struct buffer *note, const char *text)
{
    if (note->length > 0)
        buffer_add_string(note, ", ");
    buffer_add_string(note, text);
}

static struct bytes note_on(struct tree_writer *writer, const struct path_row *row, bool blocked)
{
    struct buffer *note = &writer->note;
    note->length = 0;
    if (blocked)
        add_to_note(note, "blocked");
    if (row->failed && (row->error || !blocked))
        add_to_note(note, row->error ? errno_name(row->error) : "unfinished");
    if (row->replaced)
        add_to_note(note, text_format("replaced %s", text_times(row->replaced)));
    if (row->temporary_for)
        add_to_note(note, text_format("temporary for %s",
                                      text_path(writer->run, row_path(row->temporary_for))));
    for (const struct path_target *target = row->targets; target; target = target->next)
        add_to_note(note, text_format("-> %s", text_path(writer->run, target->real)));
    if (mount_is_remote(row->mount))
        add_to_note(note, text_format("on %s", text_escaped(row->mount->type)));
    return buffer_bytes(note);
}

/* How many whole names two paths start with, and the length of those. */
static size_t count_shared(struct bytes path, struct bytes previous, size_t *length)
{
    size_t names = 0;
    *length = 0;
    for (size_t at = 1; at < path.length && at <= previous.length; at++) {
        if (path.data[at - 1] != previous.data[at - 1])
            break;
        if (path.data[at] == '/' && (at == previous.length || previous.data[at] == '/')) {
            names++;
            *length = at;
        }
    }
    return names;
}

static void put_row(struct tree_writer *writer, const struct path_row *row)
{
    struct json *json = writer->json;
    struct bytes shown = buffer_bytes(&writer->shown);
    bool blocked = writer->blocked.count > 0 && table_find(&writer->blocked, row_path(row));
    bool noise =
        !blocked && noise_of(writer->run, row_path(row), row->kinds, row->mount) != NOISE_NONE;
    size_t shared;
    json_integer(json, NULL, count_shared(shown, buffer_bytes(&writer->previous), &shared));
    json_bytes(json, NULL, (struct bytes){shown.data + shared, shown.length - shared});
    json_integer(json, NULL, row->count);
    json_integer(json, NULL, row->failed);
    json_integer(json, NULL, row->kinds);
    json_integer(json, NULL,
                 (row->loaded ? FLAG_LOADED : 0) | (noise ? FLAG_NOISE : 0) |
                     (blocked ? FLAG_BLOCKED : 0));
    json_bytes(json, NULL, note_on(writer, row, blocked));
    struct buffer spare = writer->previous;
    writer->previous = writer->shown;
    writer->shown = spare;
}

static void put_rows(struct tree_writer *writer, const struct path_row **rows, size_t count,
                     bool in_home)
{
    struct bytes home = writer->run->home;
    for (size_t i = 0; i < count; i++) {
        struct bytes below = home.length > 1 ? path_below(row_path(rows[i]), home) : NO_BYTES;
        if ((below.data != NULL) != in_home)
            continue;
        writer->shown.length = 0;
        buffer_add_string(&writer->shown, in_home ? "~" : "");
        add_escaped(&writer->shown, in_home ? below : row_path(rows[i]));
        put_row(writer, rows[i]);
    }
}

void json_tree(struct json *json, const struct picture *picture)
{
    struct tree_writer writer = {json, picture->run, .blocked.value_size = 1};
    const cJSON *wait;
    cJSON_ArrayForEach (wait, member_of(picture->hang, "blocked"))
        if (text_in(wait, "path"))
            table_get(&writer.blocked, bytes_of(text_in(wait, "path")));
    const struct path_row **rows = paths_sorted(picture->paths);
    json_string(json, "home",
                picture->run->home.length > 1 ? text_escaped(picture->run->home) : NULL);
    json_begin_array(json, "paths");
    put_rows(&writer, rows, picture->paths->reached, true);
    put_rows(&writer, rows, picture->paths->reached, false);
    json_end_array(json);
    free(rows);
    table_free(&writer.blocked);
    buffer_free(&writer.shown);
    buffer_free(&writer.previous);
    buffer_free(&writer.note);
}

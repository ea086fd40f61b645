#include "output/general.h"

#include "analysis/glob.h"
#include "trace/utf8.h"

enum {
    NO_BREAK_SPACE = 0xa0
};

static const char *const root_names[ROOTS] = {"~", ".", "$TMPDIR", "<parent>", ""};

static const char *const blank_names[] = {
    [BLANK_PID] = "<pid>",   [BLANK_NUMBER] = "<n>",      [BLANK_TIME] = "<time>",
    [BLANK_UUID] = "<uuid>", [BLANK_RANDOM] = "<random>", [BLANK_CWD] = "<cwd>",
};

void add_policy_text(struct buffer *buffer, struct bytes text)
{
    for (size_t at = 0, size; at < text.length; at += size ? size : 1) {
        uint32_t character;
        size = utf8_decode(text.data + at, text.length - at, &character);
        if (!size || character_is_hazard(character) || character == NO_BREAK_SPACE) {
            buffer_add_char(buffer, '?');
            continue;
        }
        if (strchr(" #,;", text.data[at]))
            buffer_add_char(buffer, '\\');
        glob_add_literal(buffer, (struct bytes){text.data + at, size});
    }
}

static void add_general(struct buffer *buffer, const struct general_path *path, bool as_glob)
{
    if (!path->parent) {
        buffer_add_string(buffer, root_names[path->root]);
        return;
    }
    add_general(buffer, path->parent, as_glob);
    buffer_add_char(buffer, '/');
    struct bytes name = general_name(path);
    for (size_t at = 0; at < name.length; at += 2) {
        struct bytes piece = bytes_of(name.data + at);
        bool follows_blank = at && !piece.length;
        if (as_glob)
            add_policy_text(buffer, piece);
        else
            buffer_add_bytes(buffer, piece);
        at += piece.length;
        if (at < name.length && !(as_glob && follows_blank))
            buffer_add_string(buffer, as_glob ? "*" : blank_names[(int)name.data[at + 1]]);
    }
}

static struct bytes write_general(struct buffer *buffer, const struct general_path *path,
                                  bool as_glob)
{
    buffer->length = 0;
    add_general(buffer, path, as_glob);
    if (!buffer->length)
        buffer_add_char(buffer, '/');
    return buffer_bytes(buffer);
}

struct bytes general_text(struct buffer *buffer, const struct general_path *path)
{
    return write_general(buffer, path, false);
}

struct bytes general_glob(struct buffer *buffer, const struct general_path *path)
{
    return write_general(buffer, path, true);
}

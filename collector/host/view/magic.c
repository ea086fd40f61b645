#include "host/view/magic.h"

#include "trace/bytes.h"
#include <limits.h>

/* As procfs reads one: -1 for anything but plain digits without a leading zero. */
static int number_in(struct bytes name)
{
    int64_t number = name.length > 0 && (name.data[0] != '0' || name.length == 1) ? 0 : -1;
    for (size_t i = 0; i < name.length && number >= 0; i++) {
        number = 10 * number + name.data[i] - '0';
        if (name.data[i] < '0' || name.data[i] > '9' || number > INT_MAX)
            return -1;
    }
    return (int)number;
}

static bool is(struct bytes name, const char *text)
{
    return bytes_equal(name, bytes_of(text));
}

struct magic magic_parse(struct bytes path)
{
    struct bytes name = take_name(&path);
    pid_t pid = 0;
    if (!is(name, "self") && !is(name, "thread-self") && (pid = number_in(name)) <= 0)
        return (struct magic){.kind = MAGIC_NONE};
    name = take_name(&path);
    if (is(name, "task") && number_in(take_name(&path)) > 0)
        name = take_name(&path);
    struct bytes entry = take_name(&path);
    if (entry.length == 0 && (is(name, "cwd") || is(name, "exe")))
        return (struct magic){MAGIC_LINK, pid, is(name, "cwd") ? MAGIC_CWD : MAGIC_EXE};
    if (entry.length == 0 && is(name, "root"))
        return (struct magic){MAGIC_ROOT, pid, 0};
    if (path.length == 0 && is(name, "fd") && number_in(entry) >= 0)
        return (struct magic){MAGIC_LINK, pid, number_in(entry)};
    if (path.length == 0 && is(name, "map_files") && entry.length > 0)
        return (struct magic){MAGIC_MAPPING, pid, 0};
    return (struct magic){.kind = MAGIC_PLAIN};
}

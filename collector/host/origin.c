#include "host/origin.h"

#include "host/proc.h"

/* The NUL-ended string of `list` after `previous`, or with no bytes the first. */
static struct bytes next_string(struct buffer *list, struct bytes previous)
{
    const char *start = buffer_string(list);
    const char *next = previous.data ? previous.data + previous.length + 1 : start;
    return next < start + list->length ? bytes_of(next) : NO_BYTES;
}

static struct bytes variable(struct buffer *environment, const char *name_and_sign)
{
    struct bytes prefix = bytes_of(name_and_sign);
    for (struct bytes each = NO_BYTES; (each = next_string(environment, each)).data;) {
        if (bytes_start_with(each, prefix) && each.length > prefix.length)
            return bytes_copy(bytes_of(each.data + prefix.length));
    }
    return NO_BYTES;
}

/* The kernel knows the name but cuts it at 15 bytes. The first arguments may have all of it. */
static struct bytes program_of(pid_t pid)
{
    enum {
        KERNEL_NAME_LENGTH = 15,
        SCRIPT_ARGUMENTS = 3, /* the interpreter, its option and the script */
    };
    const char *text = proc_text(PROC_PATH(pid, "comm"));
    if (!text || !*text)
        return NO_BYTES;
    struct bytes name = bytes_copy((struct bytes){text, strlen(text) - 1});

    struct buffer arguments = {0};
    if (name.length == KERNEL_NAME_LENGTH)
        proc_read_warily(PROC_PATH(pid, "cmdline"), &arguments);
    struct bytes each = NO_BYTES;
    for (int i = 0; i < SCRIPT_ARGUMENTS && (each = next_string(&arguments, each)).data; i++) {
        if (bytes_start_with(path_base(each), name)) {
            bytes_free(name);
            name = bytes_copy(path_base(each));
            break;
        }
    }
    buffer_free(&arguments);
    return name;
}

struct origin origin_of(pid_t pid)
{
    struct origin origin = {.program = program_of(pid)};
    char cwd[PATH_MAX];
    if (proc_target(PROC_PATH(pid, "cwd"), cwd))
        origin.cwd = bytes_copy(bytes_of(cwd));

    struct buffer environment = {0};
    proc_read_warily(PROC_PATH(pid, "environ"), &environment);
    origin.home = variable(&environment, "HOME=");
    origin.tmpdir = variable(&environment, "TMPDIR=");
    buffer_free(&environment);
    return origin;
}

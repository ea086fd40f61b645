#include "host/proc.h"

#include "trace/clock.h"
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    READ_SIZE = 4096,
    SLEEPS_TO_GIVE_UP = 3,
};

#define GLANCE_NS (15 * MILLISECOND)
#define PATIENCE_NS SECOND

const char *proc_path(char path[PROC_PATH_SIZE], pid_t tid, const char *format, ...)
{
    /* The process's own entries go blank when its first thread ends; a thread's do not. */
    int length = snprintf(path, PROC_PATH_SIZE, "/proc/%d/task/%d/", tid, tid);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path + length, PROC_PATH_SIZE - length, format, arguments);
    va_end(arguments);
    return path;
}

static bool append_file(const char *path, struct buffer *text)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t got;
    while ((got = read(fd, buffer_reserve(text, READ_SIZE), READ_SIZE)) > 0)
        text->length += got;
    int error = errno;
    close(fd);
    errno = error;
    return got == 0;
}

const char *proc_text(const char *path)
{
    static struct buffer text;
    text.length = 0;
    return append_file(path, &text) ? buffer_string(&text) : NULL;
}

bool proc_target(const char *path, char target[PATH_MAX])
{
    ssize_t length = readlink(path, target, PATH_MAX - 1);
    target[length < 0 ? 0 : length] = '\0';
    return length > 0;
}

const char *proc_field(const char *text, const char *key)
{
    size_t length = strlen(key);
    for (const char *line = text; line && *line; line += strspn(line, "\n")) {
        if (strncmp(line, key, length) == 0)
            return line + length + strspn(line + length, " \t:");
        line = strchrnul(line, '\n');
    }
    return NULL;
}

long long proc_number(const char *text, const char *key)
{
    const char *field = proc_field(text, key);
    return field ? (long long)strtoull(field, NULL, 0) : -1;
}

bool proc_is_foreign(void)
{
    const char *ids = proc_field(proc_text("/proc/self/status"), "NSpid:");
    return ids && ids[strcspn(ids, "\t\n")] == '\t';
}

bool proc_list(const char *path, struct id_list *list)
{
    DIR *directory = opendir(path);
    if (!directory)
        return false;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (isdigit((unsigned char)entry->d_name[0]))
            ARRAY_PUSH(list->ids, list->count) = (int)strtol(entry->d_name, NULL, 10);
    closedir(directory);
    return true;
}

bool id_list_has(const struct id_list *list, int id)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->ids[i] == id)
            return true;
    return false;
}

static void add_children(struct id_list *list, pid_t tid)
{
    const char *next = proc_text(PROC_PATH(tid, "children"));
    char *end;
    for (pid_t child; next && (child = (pid_t)strtol(next, &end, 10)) > 0; next = end)
        if (!errand_owns(child) && child != getpid() && !id_list_has(list, child))
            ARRAY_PUSH(list->ids, list->count) = child;
}

void proc_add_descendants(struct id_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        struct id_list threads = {0};
        proc_list(PROC_PATH(list->ids[i], ".."), &threads);
        for (size_t j = 0; j < threads.count; j++)
            add_children(list, threads.ids[j]);
        free(threads.ids);
    }
}

void send_answer(int output, const void *data, size_t size)
{
    /* An errand handles no signal, so a write to its pipe is never short. */
    if (write(output, data, size) != (ssize_t)size)
        _exit(EXIT_FAILURE);
}

struct wary_work {
    errand_work *work;
    void *context;
};

static void introduce_and_work(void *context, int output)
{
    const struct wary_work *wary = context;
    pid_t pid = getpid();
    send_answer(output, &pid, sizeof pid);
    wary->work(wary->context, output);
}

static bool is_asleep(const struct errand *errand)
{
    size_t size;
    const char *output = errand_output(errand, &size);
    pid_t pid;
    if (size < sizeof pid)
        return false;
    memcpy(&pid, output, sizeof pid);
    const char *state = proc_field(proc_text(PROC_PATH(pid, "status")), "State:");
    return state && *state != 'R';
}

bool run_warily(errand_work *work, void *context, struct buffer *answer)
{
    struct errand *errand =
        errand_start(introduce_and_work, &(struct wary_work){work, context}, -1);
    if (!errand)
        return false;
    int64_t deadline = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
    bool ended;
    for (int sleeps = 0; !(ended = errand_wait(errand, GLANCE_NS));) {
        sleeps = is_asleep(errand) ? sleeps + 1 : 0;
        if (sleeps == SLEEPS_TO_GIVE_UP || clock_ns(CLOCK_MONOTONIC) > deadline)
            break;
    }
    size_t size;
    const char *output = errand_output(errand, &size);
    if (size > sizeof(pid_t))
        buffer_add(answer, output + sizeof(pid_t), size - sizeof(pid_t));
    errand_end(errand);
    return ended;
}

static void send_file(void *path, int output)
{
    struct buffer text = {0};
    append_file(path, &text);
    send_answer(output, text.data, text.length);
    buffer_free(&text);
}

bool proc_read_warily(const char *path, struct buffer *text)
{
    size_t before = text->length;
    return run_warily(send_file, (void *)path, text) && text->length > before;
}

#include "capture/ptrace/proc.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    /* The lines come after the list of groups, which is long only in a large directory service. */
    STATUS_LIMIT = 1 << 15
};

int proc_open(pid_t tid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

size_t proc_read(pid_t tid, const char *name, void *to, size_t size)
{
    int fd = proc_open(tid, name);
    if (fd < 0)
        return 0;
    ssize_t got = read(fd, to, size);
    close(fd);
    return got > 0 ? got : 0;
}

size_t proc_read_link(pid_t tid, const char *name, char *to, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", tid, name);
    ssize_t length = readlink(path, to, size);
    return length > 0 ? length : 0;
}

/* The last of the first `limit` numbers on the line, and how many came before it. */
static long field(const char *status, const char *label, unsigned limit, unsigned *skipped)
{
    char *at = strstr(status, label);
    if (!at)
        return 0;
    long value = strtol(at + strlen(label), &at, 10);
    unsigned count = 1;
    for (; count < limit && *at == '\t'; count++)
        value = strtol(at, &at, 10);
    if (skipped)
        *skipped = count - 1;
    return value;
}

struct thread_status thread_status_of(pid_t tid)
{
    char text[STATUS_LIMIT];
    text[proc_read(tid, "status", text, sizeof text - 1)] = '\0';
    struct thread_status status = {
        .pid = field(text, "\nTgid:", 1, NULL),
        .tracer = field(text, "\nTracerPid:", 1, NULL),
        .uid = field(text, "\nUid:", 2, NULL),
        .gid = field(text, "\nGid:", 2, NULL),
        .no_new_privs = field(text, "\nNoNewPrivs:", 1, NULL),
    };
    status.own_tid = field(text, "\nNSpid:", ~0U, &status.depth);
    return status;
}

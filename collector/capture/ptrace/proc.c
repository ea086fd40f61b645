#include "capture/ptrace/proc.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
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

uint64_t proc_auxiliary(pid_t pid, uint64_t type)
{
    Elf64_auxv_t vector[64];
    size_t count = proc_read(pid, "auxv", vector, sizeof vector) / sizeof *vector;
    for (size_t i = 0; i < count; i++) {
        if (vector[i].a_type == type)
            return vector[i].a_un.a_val;
    }
    return 0;
}

ino_t proc_namespace(pid_t tid, const char *name)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/ns/%s", tid, name);
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

/* The last of the first `limit` numbers on the line. */
static long field(const char *status, const char *label, unsigned limit)
{
    char *at = strstr(status, label);
    long value = 0;
    if (!at)
        return 0;
    for (at += strlen(label); limit > 0 && *at == '\t'; limit--)
        value = strtol(at, &at, 10);
    return value;
}

struct thread_status thread_status_of(pid_t tid)
{
    char text[STATUS_LIMIT];
    text[proc_read(tid, "status", text, sizeof text - 1)] = '\0';
    return (struct thread_status){
        .pid = field(text, "\nTgid:", 1),
        .tracer = field(text, "\nTracerPid:", 1),
        .uid = field(text, "\nUid:", 2),
        .gid = field(text, "\nGid:", 2),
        .no_new_privs = field(text, "\nNoNewPrivs:", 1),
        .own_tid = field(text, "\nNSpid:", ~0U),
        .filters = field(text, "\nSeccomp_filters:", 1),
    };
}

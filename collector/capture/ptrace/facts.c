#include "capture/ptrace/facts.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

size_t facts_read(pid_t tid, const char *name, void *to, size_t size)
{
    int fd = open(PROC_PATH(tid, "%s", name), O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t got = read(fd, to, size);
    close(fd);
    return got > 0 ? got : 0;
}

uint64_t facts_auxiliary(pid_t pid, uint64_t type)
{
    Elf64_auxv_t vector[64];
    size_t count = facts_read(pid, "auxv", vector, sizeof vector) / sizeof *vector;
    for (size_t i = 0; i < count; i++) {
        if (vector[i].a_type == type)
            return vector[i].a_un.a_val;
    }
    return 0;
}

ino_t facts_namespace(pid_t tid, const char *name)
{
    struct stat status;
    return stat(PROC_PATH(tid, "ns/%s", name), &status) == 0 ? status.st_ino : 0;
}

/* A field's number in the given column, or in its last if it has fewer. */
static long column(const char *status, const char *key, unsigned number)
{
    char *at = (char *)proc_field(status, key);
    long value = 0;
    for (; at && number > 0 && *at && *at != '\n'; number--)
        value = strtol(at, &at, 10);
    return value;
}

struct thread_status thread_status_of(pid_t tid)
{
    const char *status = proc_text(PROC_PATH(tid, "status"));
    return (struct thread_status){
        .pid = column(status, "Tgid", 1),
        .tracer = column(status, "TracerPid", 1),
        .own_tid = column(status, "NSpid", UINT8_MAX),
        .filters = column(status, "Seccomp_filters", 1),
        .uid = column(status, "Uid", 2),
        .gid = column(status, "Gid", 2),
        .no_new_privs = column(status, "NoNewPrivs", 1),
    };
}

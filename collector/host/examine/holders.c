#include "host/examine/scene.h"

#include "trace/clock.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* A search of all descriptors must not make a report late. */
#define SEARCH_NS (100 * MILLISECOND)

typedef bool descriptor_test(const struct scene *scene, const char *fdinfo);

/* The process's descriptor that has a file of this base name and passes the test, or -1. */
static int find_descriptor(const struct scene *scene, pid_t pid, struct bytes base,
                           descriptor_test *test)
{
    struct id_list fds = {0};
    int found = -1;
    proc_list(PROC_PATH(pid, "fd"), &fds);
    for (size_t i = 0; i < fds.count && found < 0; i++) {
        char link[PATH_MAX];
        if (proc_target(PROC_PATH(pid, "fd/%d", fds.ids[i]), link) &&
            (!base.data || bytes_equal(path_base(bytes_of(link)), base)) &&
            test(scene, proc_text(PROC_PATH(pid, "fdinfo/%d", fds.ids[i]))))
            found = fds.ids[i];
    }
    free(fds.ids);
    return found;
}

/* The thread's own process comes last, and the youngest first: they are the likeliest. */
static pid_t find_opener(const struct scene *scene, struct bytes base, descriptor_test *test)
{
    struct id_list pids = {0};
    pid_t found = 0;
    int64_t deadline = clock_ns(CLOCK_THREAD_CPUTIME_ID) + SEARCH_NS;
    proc_list("/proc", &pids);
    for (size_t i = pids.count; i-- > 0 && !found && clock_ns(CLOCK_THREAD_CPUTIME_ID) < deadline;)
        if (pids.ids[i] != scene->task.pid && find_descriptor(scene, pids.ids[i], base, test) >= 0)
            found = pids.ids[i];
    free(pids.ids);
    /* Children inherit descriptors, and mostly have no use for them. */
    for (struct task task; found && task_peek(found, &task) && task.parent != scene->task.pid &&
                           find_descriptor(scene, task.parent, base, test) >= 0;)
        found = task.parent;
    if (!found && find_descriptor(scene, scene->task.pid, base, test) >= 0)
        found = scene->task.pid;
    return found;
}

static bool put_party(struct scene *scene, const char *key, pid_t pid)
{
    struct task task;
    if (pid <= 0 || !task_peek(pid, &task))
        return false;
    cJSON *party = put_member(scene->evidence, key, cJSON_CreateObject());
    put_process(party, &task);
    put_text(party, "state", (char[]){task.state, '\0'});
    return true;
}

struct lock {
    long group; /* waiters have the number of the lock that is in their way */
    bool waiter;
    pid_t pid; /* -1 for a lock of an open file */
    dev_t device;
    ino_t inode;
};

/* "1: -> POSIX  ADVISORY  WRITE 71 08:01:4711 0 EOF" */
static bool next_lock(const char **text, struct lock *lock)
{
    while (*text && **text) {
        const char *line = *text;
        const char *end = strchrnul(line, '\n');
        *text = end + (*end != '\0');
        char *at;
        lock->group = strtol(line, &at, 10);
        lock->waiter = memchr(at, '>', end - at) != NULL;
        at += strcspn(at, "0123456789\n");
        if (at == end)
            continue;
        lock->pid = (pid_t)strtol(at - 1, &at, 10);
        unsigned long high = strtoul(at, &at, 16);
        if (*at != ':')
            continue;
        lock->device = makedev(high, strtoul(at + 1, &at, 16));
        lock->inode = strtoull(at + 1, NULL, 10);
        return true;
    }
    return false;
}

static bool is_on_file(const struct scene *scene, const struct lock *lock)
{
    return lock->inode == scene->inode && (!scene->mount || lock->device == scene->mount->device);
}

static bool is_same_inode(const struct scene *scene, const char *fdinfo)
{
    return (ino_t)proc_number(fdinfo, "ino:") == scene->inode;
}

static bool holds_lock(const struct scene *scene, const char *fdinfo)
{
    const char *text = proc_field(fdinfo, "lock:");
    struct lock lock;
    return next_lock(&text, &lock) && is_on_file(scene, &lock);
}

static bool is_any(const struct scene *scene, const char *fdinfo)
{
    return scene && fdinfo;
}

/* The lock in the way of our own waiting one, or else any of another process's on the file. */
static pid_t listed_holder(const struct scene *scene)
{
    const char *text = proc_text("/proc/locks");
    pid_t latest = 0;
    pid_t other = 0;
    for (struct lock lock; next_lock(&text, &lock);) {
        if (!is_on_file(scene, &lock))
            continue;
        if (lock.waiter && lock.pid == scene->task.pid)
            return latest;
        latest = lock.waiter ? latest : lock.pid;
        other = other || latest == scene->task.pid ? other : latest;
    }
    return other;
}

void find_lock_holder(struct scene *scene)
{
    struct bytes base = path_base(bytes_of(scene->inner));
    /* A file on a remote mount is not looked up, but the waiter has it open. */
    int fd = scene->inode ? -1 : find_descriptor(scene, scene->task.tid, base, is_any);
    if (fd >= 0)
        scene->inode = proc_number(proc_text(PROC_PATH(scene->task.tid, "fdinfo/%d", fd)), "ino:");
    /* The list names who took the lock, which may have ended and left it to a child. */
    if (scene->inode && !put_party(scene, "holder", listed_holder(scene)))
        put_party(scene, "holder", find_opener(scene, base, holds_lock));
}

bool locate_awaited_lock(struct scene *scene)
{
    const char *text = proc_text("/proc/locks");
    for (struct lock lock; next_lock(&text, &lock);) {
        if (!lock.waiter || lock.pid != scene->task.pid)
            continue;
        scene->inode = lock.inode;
        int fd = find_descriptor(scene, scene->task.tid, NO_BYTES, is_same_inode);
        return fd >= 0 && locate_descriptor(scene, fd);
    }
    return false;
}

static int access_mode(const char *fdinfo)
{
    return (int)(proc_number(fdinfo, "flags:") & O_ACCMODE);
}

static bool writes_fifo(const struct scene *scene)
{
    return kinds_in(scene->evidence) == KIND_WRITE;
}

static bool is_other_end(const struct scene *scene, const char *fdinfo)
{
    return is_same_inode(scene, fdinfo) &&
           access_mode(fdinfo) != (writes_fifo(scene) ? O_WRONLY : O_RDONLY);
}

void find_fifo_peer(struct scene *scene)
{
    put_party(scene, "peer", find_opener(scene, path_base(bytes_of(scene->inner)), is_other_end));
}

bool locate_only_fifo(struct scene *scene)
{
    pid_t tid = scene->task.tid;
    bool writes = strstr(scene->task.wchan, "write");
    struct id_list fds = {0};
    int only = -1;
    int pipes = 0;
    put_kinds(scene->evidence, writes ? KIND_WRITE : KIND_READ);
    proc_list(PROC_PATH(tid, "fd"), &fds);
    for (size_t i = 0; i < fds.count; i++) {
        char link[PATH_MAX];
        int fd = fds.ids[i];
        if (access_mode(proc_text(PROC_PATH(tid, "fdinfo/%d", fd))) ==
            (writes ? O_RDONLY : O_WRONLY))
            continue;
        bool named = locate_descriptor(scene, fd) && S_ISFIFO(scene->type);
        only = named ? fd : only;
        pipes += named ||
                 (proc_target(PROC_PATH(tid, "fd/%d", fd), link) && strstr(link, "pipe:") == link);
    }
    free(fds.ids);
    return pipes == 1 && only >= 0 && locate_descriptor(scene, only);
}

static bool serves_mount(const struct scene *scene, const char *fdinfo)
{
    return proc_number(fdinfo, "fuse_connection:") == minor(scene->mount->device);
}

void find_server(struct scene *scene)
{
    if (!scene->mount)
        return;
    const char *group = strstr(scene->mount->options.data, "pgrp=");
    if (scene->mount->facts.class == MOUNT_AUTOFS && group)
        put_party(scene, "server", (pid_t)strtol(strchr(group, '=') + 1, NULL, 10));
    if (scene->mount->facts.class == MOUNT_FUSE)
        put_party(scene, "server", find_opener(scene, bytes_of("fuse"), serves_mount));
}

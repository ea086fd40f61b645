#include "capture/ptrace/privilege.h"

#include "capture/ptrace/facts.h"
#include "capture/ptrace/family.h"
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    SCRIPT_DEPTH_LIMIT = 5,
    SCRIPT_LINE_LIMIT = 256,
};

struct target {
    pid_t tid;
    struct thread_status status;
    int directory;
    const char *path;
};

/* The rest of a path that leads through the thread's own directory in /proc, or NULL. */
static const char *within_own_proc(const char *path)
{
    static const char *const prefixes[] = {"/proc/self/", "/proc/thread-self/"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
            return path + strlen(prefixes[i]);
    }
    return strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0 ? path + strlen("/dev/") : NULL;
}

/* An O_PATH descriptor of the file that the thread would find. */
static int locate(pid_t tid, int directory, const char *path)
{
    char full[PATH_MAX + 64];
    const char *own = within_own_proc(path);
    if (own)
        snprintf(full, sizeof full, "/proc/%d/%s", tid, own);
    else if (*path == '/')
        snprintf(full, sizeof full, "/proc/%d/root", tid);
    else if (directory == AT_FDCWD)
        snprintf(full, sizeof full, "/proc/%d/cwd", tid);
    else
        snprintf(full, sizeof full, "/proc/%d/fd/%d", tid, directory);
    int start = open(full, O_PATH);
    if (own || !*path)
        return start;
    struct open_how how = {.flags = O_PATH, .resolve = *path == '/' ? RESOLVE_IN_ROOT : 0};
    return syscall(SYS_openat2, start, path, &how, sizeof how);
}

static bool read_interpreter(const char *script, char interpreter[SCRIPT_LINE_LIMIT])
{
    char line[SCRIPT_LINE_LIMIT] = "";
    if (read(open(script, O_RDONLY), line, sizeof line - 1) < 2 || strncmp(line, "#!", 2) != 0)
        return false;
    return sscanf(line + 2, "%255s", interpreter) == 1;
}

static bool grants_privilege(const char *file, const struct stat *status,
                             const struct thread_status *thread)
{
    struct statvfs mount;
    if (statvfs(file, &mount) == 0 && mount.f_flag & ST_NOSUID)
        return false;
    return (status->st_mode & S_ISUID && status->st_uid != thread->uid) ||
           (status->st_mode & S_ISGID && status->st_gid != thread->gid) ||
           getxattr(file, "security.capability", NULL, 0) > 0;
}

/* Writes a byte if the exec would gain privilege. */
static void examine(void *context, int output)
{
    const struct target *target = context;
    int fd = locate(target->tid, target->directory, target->path);
    for (int depth = 0; depth <= SCRIPT_DEPTH_LIMIT; depth++) {
        char file[32];
        char interpreter[SCRIPT_LINE_LIMIT];
        struct stat status;
        snprintf(file, sizeof file, "/proc/self/fd/%d", fd);
        if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || access(file, X_OK) < 0)
            return;
        if (!read_interpreter(file, interpreter)) {
            if (grants_privilege(file, &status, &target->status))
                dprintf(output, "!");
            return;
        }
        fd = locate(target->tid, AT_FDCWD, interpreter);
    }
}

static void act_on_verdict(struct thread *thread, const char *verdict)
{
    if (verdict && !*verdict) {
        thread_resume(thread, 0);
        return;
    }
    family_release(thread, verdict ? GAP_SET_ID : GAP_UNREADABLE, verdict != NULL);
    family_await_release(thread, thread->process->pid);
}

/* The kernel withholds nothing from the tracee of such a tracer. */
static bool may_trace_anything(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    return syscall(SYS_capget, &header, sets) == 0 && sets[0].effective & 1U << CAP_SYS_PTRACE;
}

void privilege_guard_exec(struct thread *thread, int directory, const char *path)
{
    struct target target = {thread->tid, thread_status_of(thread->tid), directory, path};
    if (target.status.no_new_privs || may_trace_anything())
        thread_resume(thread, 0);
    else
        thread_await_errand(thread, examine, &target, -1, act_on_verdict);
}

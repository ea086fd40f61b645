/* The files of /proc that answer without waiting for a tracee's filesystem. */
#ifndef FSTRACE_CAPTURE_PTRACE_PROC_H
#define FSTRACE_CAPTURE_PTRACE_PROC_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Opens /proc/TID/NAME for reading. */
int proc_open(pid_t tid, const char *name);

/* Returns how much it read; 0 on failure. */
size_t proc_read(pid_t tid, const char *name, void *to, size_t size);

/* An entry of a 64-bit process's auxiliary vector, or 0. */
uint64_t proc_auxiliary(pid_t pid, uint64_t type);

/* The inode of /proc/TID/ns/NAME, or 0. */
ino_t proc_namespace(pid_t tid, const char *name);

struct thread_status {
    pid_t pid;
    pid_t tracer;
    pid_t own_tid;    /* in its own pid namespace */
    unsigned filters; /* of seccomp */
    uid_t uid;        /* effective */
    gid_t gid;        /* effective */
    bool no_new_privs;
};

/* All zero if the thread is gone. */
struct thread_status thread_status_of(pid_t tid);

#endif

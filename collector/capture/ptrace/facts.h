/* What /proc says of a tracee, without waiting for its filesystem. */
#ifndef FSTRACE_CAPTURE_PTRACE_FACTS_H
#define FSTRACE_CAPTURE_PTRACE_FACTS_H

#include "host/proc.h"

/* For the files that are not text. Returns how much it read; 0 on failure. */
size_t facts_read(pid_t tid, const char *name, void *to, size_t size);

/* An entry of a 64-bit process's auxiliary vector, or 0. */
uint64_t facts_auxiliary(pid_t pid, uint64_t type);

/* The inode of ns/NAME, or 0. */
ino_t facts_namespace(pid_t tid, const char *name);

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

/* Telling a wait on a file from an ordinary one, by the kernel function and by the call. */
#ifndef FSTRACE_HOST_WAITS_H
#define FSTRACE_HOST_WAITS_H

#include "host/task.h"

enum wait_class {
    WAIT_UNKNOWN,
    WAIT_ORDINARY,
    WAIT_PIPE, /* anonymous or named */
    /* Those from here on are always on a file. */
    WAIT_FIFO_PEER,
    WAIT_LOCK,
    WAIT_AUTOFS,
    WAIT_FUSE,
    WAIT_NETWORK,
    WAIT_QUEUE, /* behind another thread's lookup */
    WAIT_PAGE,  /* for data to be read or written */
};

/* Only a hint: kernels differ in what they call and inline. */
enum wait_class wait_class_of(const struct task *task);

/* What the thread waits on, such as "a futex", going by its call or else its wchan. May be NULL. */
const char *ordinary_wait(const struct task *task, const struct task_call *call);

/* The row of the call table that the thread is in, or NULL. */
const struct call *table_call_of(const struct task_call *call);

/* "read", "page fault", "syscall 461"; NULL if it is not known. Lasts until the next call. */
const char *task_call_name(const struct task_call *call);

/* The descriptors that a call outside the table, such as read, works on. Returns how many. */
int descriptors_of(const struct task_call *call, int fds[2]);

#endif

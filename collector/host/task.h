/* What one thread is doing, read from /proc without stopping it. For use in errands. */
#ifndef FSTRACE_HOST_TASK_H
#define FSTRACE_HOST_TASK_H

#include "trace/bytes.h"
#include <sys/types.h>

struct task {
    pid_t pid;
    pid_t tid;
    pid_t parent;
    char state;        /* as ps shows it */
    bool kill_pending; /* it has been sent a fatal signal, or its process is ending */
    char name[64];
    char wchan[64]; /* the kernel function that it sleeps in; empty if that is not known */
};

/* Never blocks. False if the thread is gone. */
bool task_peek(pid_t tid, struct task *task);

static inline bool task_sleeps(const struct task *task)
{
    return task->state == 'S' || task->state == 'D';
}

enum call_sight {
    CALL_HIDDEN,  /* `error` says why */
    CALL_RUNNING, /* the thread is on a CPU or about to be */
    CALL_OUTSIDE, /* it sleeps outside any call, as in a page fault */
    CALL_INSIDE,
};

struct task_call {
    enum call_sight sight;
    int error; /* an errno; ETIMEDOUT if the process holds the lock that reading needs */
    long number;
    bool i386;
    uint64_t args[6];
    uint64_t pc;
    uint64_t mark;   /* stays the same while the thread is in one call, though it wakes there */
    int64_t idle_ns; /* since it last ran, if that was asked for and is known; else 0 */
};

/* Takes a fork. `timed` may wait for a turn on the thread's CPU. */
void task_read_call(pid_t tid, bool timed, struct task_call *call);

/* Copies what can be read from the thread's memory, up to `size` bytes. Returns how much. */
size_t task_read_memory(pid_t tid, uint64_t address, void *to, size_t size);

/*
 * Under Yama only an ancestor may see a thread's call, and an errand is none. This starts, once, a
 * thread that reads calls for the caller's later errands, which must keep the descriptor that it
 * returns. -1 where there is no need.
 */
int task_call_proxy(void);

#endif

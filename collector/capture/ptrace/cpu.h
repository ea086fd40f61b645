/* All that the tracer knows of the processor; x86_64/ implements it. */
#ifndef FSTRACE_CAPTURE_PTRACE_CPU_H
#define FSTRACE_CAPTURE_PTRACE_CPU_H

#include "calls.h"
#include "record.h"
#include <sys/ptrace.h>
#include <sys/types.h>

struct thread;

/* A syscall as the call table describes it, whichever ABI it came through. */
struct invocation {
    const struct call *call; /* NULL if it is not in the table */
    uint64_t args[6];
    bool compat; /* it came through the 32-bit ABI */
};

/* For a thread stopped at the entry of a syscall. May read its memory. */
void cpu_decode(struct thread *thread, const struct __ptrace_syscall_info *entry,
                struct invocation *out);

/*
 * For a thread stopped on its way to take a signal: if its call ended with EINTR, it is made again
 * unless a handler runs.
 */
void cpu_restart_unless_handled(pid_t tid);

/*
 * The bootstrap is code that loads the shim in a new image and runs by itself once started, so the
 * tracer may vanish at any time. Its first syscall is a socketpair, after which the two descriptors
 * lie at the stack pointer. From the first it reads, without waiting, one message with the shim's
 * file and one with the channel. If anything fails, it starts the program as it is.
 */
struct bootstrap;

/* For the shim open at `fd`. NULL if that is no shim or this kernel has no room for the code. */
struct bootstrap *bootstrap_new(int fd);

/* Aims a thread that is stopped at its exec at the bootstrap. If false, it is unchanged. */
bool bootstrap_install(const struct bootstrap *bootstrap, pid_t pid,
                       const struct handover *handover);

#endif

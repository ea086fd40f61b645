/*
 * The variables that bring the shim into the next image. They are added to a copy of the
 * environment at exec, and taken out again before the new program can see them.
 */
#ifndef FSTRACE_PRELOAD_ENVIRONMENT_H
#define FSTRACE_PRELOAD_ENVIRONMENT_H

#include "thread.h"

/* The value of VARIABLE_RUN, in hexadecimal. */
struct invitation {
    uint64_t run_id; /* 0 if there is no collector */
    int32_t collector_pid;
    int32_t collector_fd;
    struct handover handover;
    uint64_t extra_tls; /* bytes of static TLS that ld.so was asked to add */
};

/* An invitation to this run. */
struct invitation invitation_for(const struct handover *handover);

/*
 * A copy of `envp` with the invitation, in the thread's scratch memory. NULL if `envp` is not
 * readable or there is no memory.
 */
char **environment_invite(struct thread *thread, char **envp, const struct invitation *invitation);

/* `envp`, or a copy without the user's own variable that loads the shim, where ld.so must not. */
char **environment_without_shim(struct thread *thread, char **envp);

/* Takes the invitation out of a new process's initial environment. False if it holds none. */
bool environment_accept(char **envp, struct invitation *invitation);

/* The value, given "NAME=", or NULL. */
const char *environment_value(char **envp, const char *prefix);

/* An entry of the auxiliary vector, which follows the initial environment, or 0. */
uintptr_t auxiliary_value(char **envp, uintptr_t type);

#endif

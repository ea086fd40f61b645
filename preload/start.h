/* The start of an image: saying hello, and hooking what the kernel has loaded. */
#ifndef FSTRACE_PRELOAD_START_H
#define FSTRACE_PRELOAD_START_H

#include "shim.h"

#define OWN_EXECUTABLE "/proc/self/exe"

struct initial_stack {
    char **argv;
    char **envp;
};

/* The channel is attached, and no code of the program has run. */
void start_image(struct initial_stack stack, const struct handover *handover);

/* Called by boot_entry. */
void boot(int channel_fd, struct handover handover, long *stack);

EXPORTED shim_join_function fstrace_join;
EXPORTED shim_execve_function fstrace_execve;

#endif

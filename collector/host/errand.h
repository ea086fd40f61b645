/*
 * Work that may block for ever runs in a disposable child. The child holds none of the caller's
 * descriptors but `output` and `keep`, and not its directory or terminal, so one that cannot die
 * keeps nobody waiting. Its standard descriptors are /dev/null, its signals are at their defaults,
 * and it is killed when the caller ends. It is invisible to waitpid(-1) without __WALL or __WCLONE.
 */
#ifndef FSTRACE_HOST_ERRAND_H
#define FSTRACE_HOST_ERRAND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct errand;

/* Runs in the child, on a copy of the caller's memory, and writes its answer to `output`. */
typedef void errand_work(void *context, int output);

/* `keep` is a descriptor that the work needs, or -1. NULL if no child can be made. */
struct errand *errand_start(errand_work *work, void *context, int keep);

/* Readable when errand_wait has something to do; with O_ASYNC it can wake a loop by SIGIO. */
int errand_descriptor(const struct errand *errand);

/* Gathers output for up to `timeout_ns`, which may be 0. True once the work has ended. */
bool errand_wait(struct errand *errand, int64_t timeout_ns);

/* All output so far, with a NUL after it. Lasts until the next errand_wait or errand_end. */
const char *errand_output(const struct errand *errand, size_t *size);

/* Kills the child if it still runs, without waiting for it, and frees the errand. */
void errand_end(struct errand *errand);

/* Whether `pid` is the child of a present or abandoned errand. */
bool errand_owns(pid_t pid);

/* Reaps abandoned children that have since died. Free if there are none; call it now and then. */
void errands_reap(void);

/* Opens /dev/null as each of stdin, stdout and stderr that is closed. */
void fill_standard_descriptors(void);

/* Waits for input or its end, through any signals. False at once if `timeout_ns` is negative. */
bool readable_within(int fd, int64_t timeout_ns);

#endif

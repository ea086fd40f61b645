/* Getting a file's plan from the shelf, or from the collector. Results are places, or 0. */
#ifndef FSTRACE_PRELOAD_PLANS_H
#define FSTRACE_PRELOAD_PLANS_H

#include "shim.h"

struct file_facts {
    struct file_identity identity;
    uint32_t mode;
    uint32_t uid;
    uint32_t gid;
    bool has_name;
};

/*
 * Follows symlinks. A NULL or empty path means `fd` itself. Returns 0 for a regular file, -EACCES
 * for any other, or the error.
 */
long file_facts_at(int fd, const char *path, struct file_facts *facts);

/* An O_PATH descriptor, or the error; -EAGAIN if the kernel would have to ask a filesystem. */
long open_if_cached(int fd, const char *path, int flags);

/* `fd` and `path` are those that gave the identity. */
uint32_t plan_for(int fd, const char *path, const struct file_identity *identity);

#endif

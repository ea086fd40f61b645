/* The daemon gives each run a process of its own, so that no run can slow or break another. */
#ifndef FSTRACE_CLI_DAEMON_COLLECTOR_H
#define FSTRACE_CLI_DAEMON_COLLECTOR_H

#include "cli/stalls.h"

struct joiner {
    int fd; /* on which it waits for the channel */
    pid_t pid;
    const char *program; /* what it will become, or "" */
};

/*
 * Forks the collector of the joiner's process tree, which reports on `link_fd` and lasts until the
 * tree has ended or it gets SIGTERM. Returns its pid, or -1. The caller closes both descriptors.
 */
pid_t collector_start(const struct joiner *joiner, int link_fd,
                      const struct stalls_options *options);

#endif

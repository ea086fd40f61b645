/* Runs a command under the daemon, in place of a collector of its own. */
#ifndef FSTRACE_CLI_JOIN_H
#define FSTRACE_CLI_JOIN_H

#include <stdbool.h>

/*
 * Joins the daemon at `socket` and becomes `command`. If no daemon answers, the command runs
 * untraced, after a notice unless `quiet`. Returns only if it cannot be run, with an exit status.
 */
int record_through_daemon(const char *socket, bool quiet, char **command);

#endif

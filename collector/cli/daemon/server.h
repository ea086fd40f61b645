/* The daemon's loop. It starts a collector for each run that joins, and waits for nobody. */
#ifndef FSTRACE_CLI_DAEMON_SERVER_H
#define FSTRACE_CLI_DAEMON_SERVER_H

#include "cli/stalls.h"

/* Serves at daemon_address until SIGTERM, SIGINT or SIGHUP, and then has all traces closed. */
void serve(const struct stalls_options *options, const char *metrics_path);

#endif

/* fstrace daemon */
#include "capture/shim_file.h"
#include "cli/command.h"
#include "cli/daemon/address.h"
#include "cli/daemon/server.h"
#include "host/errand.h"
#include "trace/clock.h"
#include "trace/memory.h"
#include "trace/store.h"
#include <stdlib.h>
#include <unistd.h>

static struct stalls_options stalls = {.stall_ns = 5 * SECOND};
static const char *metrics_path;

static const struct command_option options[] = {
    {0, "stall", "DUR", "report a call that is blocked this long (5s)", take_duration,
     &stalls.stall_ns},
    {0, "on-stall", "CMD", "run CMD with each report as its input", take_string, &stalls.on_stall},
    {0, "metrics", "FILE", "keep metrics for node_exporter in FILE", take_string, &metrics_path},
    {0, "args", NULL, "show commands' arguments, not only their names", take_flag,
     &stalls.arguments},
    {0},
};

static int run_daemon(int count, char **operands)
{
    (void)count;
    (void)operands;
    if (stalls.stall_ns == 0)
        usage_error("--stall must be longer than 0");
    /* A socket that took the number of a closed stdout would be sent the log. */
    fill_standard_descriptors();
    int store = shim_file() ? store_open() : -1;
    if (store < 0)
        return failure_status;
    close(store);
    /* Or the hook for a stall would join as a run, and might stall in its turn. */
    unsetenv(VARIABLE_SOCKET);
    serve(&stalls, metrics_path);
    return 0;
}

COMMAND(daemon) = {
    .name = "daemon",
    .order = 100,
    .synopsis = "[OPTIONS]",
    .summary = "record every run that joins, until stopped",
    .help = "Runs join by 'fstrace --socket PATH -- CMD', or by the variables of 'fstrace env'.\n"
            "Stalls and gaps are printed as JSON lines. See fstrace-daemon(1).",
    .options = {socket_option, options},
    .run = run_daemon,
};

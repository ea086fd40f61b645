#include "cli/command.h"
#include "cli/scan.h"
#include "output/inventory.h"
#include "output/terminal.h"
#include "trace/store.h"
#include <err.h>

static int run_traces(int count, char **operands)
{
    (void)count;
    (void)operands;
    struct inventory inventory;
    if (!inventory_take(&inventory))
        return failure_status;
    if (wants_json) {
        struct json json = {.out = stdout};
        json_inventory(&json, &inventory);
        json_free(&json);
    } else if (inventory.count == 0) {
        warnx("no trace is stored in %s", store_path());
    } else {
        pager_start();
        print_inventory(stdout, &inventory);
    }
    inventory_free(&inventory);
    return 0;
}

COMMAND(traces) = {
    .name = "traces",
    .order = 90,
    .synopsis = "[--json]",
    .summary = "list the stored traces",
    .help = "They are kept in $FSTRACE_DIR, by default /var/tmp/fstrace-UID. The oldest are\n"
            "removed when it outgrows $FSTRACE_LIMIT, by default 1G.",
    .options = {json_option},
    .run = run_traces,
};

/* Runs the user's command for a stall, without ever waiting for it. */
#ifndef FSTRACE_CLI_HOOK_H
#define FSTRACE_CLI_HOOK_H

#include "host/errand.h"
#include "trace/evidence.h"

enum {
    HOOK_LIMIT = 8 /* at a time; reports past it are merged into one for the next that is free */
};

/* Starts as all zeros, but for `command`. */
struct hooks {
    const char *command;
    struct errand *running[HOOK_LIMIT];
    cJSON *report; /* not yet handed to a command */
};

/* Takes an array of evidence. */
void hooks_report(struct hooks *hooks, const cJSON *blocked);

void hooks_step(struct hooks *hooks);

/* Waits a moment for those that run, and leaves them to finish. */
void hooks_close(struct hooks *hooks);

#endif

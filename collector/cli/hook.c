#include "cli/hook.h"

#include "host/mounts.h"
#include "host/proc.h"
#include "output/text.h"
#include "trace/clock.h"
#include <err.h>
#include <fcntl.h>
#include <paths.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define LAST_WAIT_NS (400 * MILLISECOND)

/* The caller's directory, unless that is on a mount that the report is about. */
static void enter_directory(pid_t caller, const cJSON *report)
{
    char directory[PATH_MAX];
    struct mounts *mounts = mounts_of(0);
    if (!mounts || !proc_target(PROC_PATH(caller, "cwd"), directory))
        return;
    const char *point = mounts_find(mounts, bytes_of(directory))->facts.point.data;
    const cJSON *item;
    cJSON_ArrayForEach (item, member_of(report, "blocked"))
        if (waits_on_mount(item) && text_in_is(member_of(item, "mount"), "point", point))
            return;
    if (chdir(PROC_PATH(caller, "cwd")) < 0)
        warn("--on-stall: %s", directory);
}

/* The report is in a file, so that it is there for a command that outlives fstrace. */
static _Noreturn void become_command(const struct hooks *hooks, pid_t caller)
{
    int input = memfd_create("stall", 0);
    const char *text = evidence_print(hooks->report);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (dprintf(input, "%s\n", text) > 0 && lseek(input, 0, SEEK_SET) == 0 &&
        dup2(input, STDIN_FILENO) == STDIN_FILENO && close(input) == 0) {
        enter_directory(caller, hooks->report);
        execl(_PATH_BSHELL, "sh", "-c", hooks->command, NULL);
    }
    warn("--on-stall");
    _exit(EXIT_FAILURE);
}

/* Stays above all that the command starts, so that none of it is taken for the subject's. */
static void run_command(void *context, int output)
{
    pid_t caller = getppid();
    int status;
    (void)output;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t command = fork();
    if (command == 0)
        become_command(context, caller);
    if (command < 0)
        warn("--on-stall");
    for (pid_t ended; (ended = wait(&status)) > 0;)
        if (ended == command && status != 0)
            warnx("the --on-stall command failed (%s)", text_status(status));
}

void hooks_step(struct hooks *hooks)
{
    for (struct errand **slot = hooks->running; slot < hooks->running + HOOK_LIMIT; slot++) {
        if (*slot && errand_wait(*slot, 0)) {
            errand_end(*slot);
            *slot = NULL;
        }
        if (!*slot && hooks->report && (*slot = errand_start(run_command, hooks, STDERR_FILENO))) {
            cJSON_Delete(hooks->report);
            hooks->report = NULL;
        }
    }
}

void hooks_report(struct hooks *hooks, const cJSON *blocked)
{
    if (!hooks->report)
        hooks->report = cJSON_CreateObject();
    const cJSON *item;
    cJSON_ArrayForEach (item, blocked)
        put_text(add_item(hooks->report, "blocked", cJSON_Duplicate(item, true)), "outcome",
                 "blocked");
    hooks_step(hooks);
}

void hooks_close(struct hooks *hooks)
{
    int64_t deadline = clock_ns(CLOCK_MONOTONIC) + LAST_WAIT_NS;
    hooks_step(hooks);
    for (int i = 0; i < HOOK_LIMIT; i++) {
        /* What it leaves running must not fall to us, and count as the subject's. */
        if (hooks->running[i] &&
            !errand_wait(hooks->running[i], deadline - clock_ns(CLOCK_MONOTONIC)))
            prctl(PR_SET_CHILD_SUBREAPER, 0);
        errand_end(hooks->running[i]);
    }
    cJSON_Delete(hooks->report);
}

/* Turning this process into CMD. */
#ifndef FSTRACE_CLI_LAUNCH_H
#define FSTRACE_CLI_LAUNCH_H

enum {
    EXIT_OWN_FAILURE = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

/*
 * Joins the channel, or with -1 stays untraced, and executes `command` as execvp would. The search
 * along PATH is recorded. Returns only on failure, with an exit status, after saying why.
 */
int launch(int channel_fd, char **command);

#endif

/*
 * fstrace stands where CMD would stand, for the shell and for whoever sends it a signal. CMD must
 * start with the signal state that fstrace was given, and get each signal once.
 */
#ifndef FSTRACE_CLI_RELAY_H
#define FSTRACE_CLI_RELAY_H

#include <sys/types.h>

/* Before anything else changes a signal's action or the mask. */
void relay_open(void);

/* The child has the state that relay_open found. In the parent, a signal now wakes the run. */
pid_t relay_fork(void);

/* Passes on the signals that have come, unless the child got them too. */
void relay_forward(void);

/* The child has been stopped by this signal: stops too if that is job control. */
void relay_child_stopped(int number);

/* Takes a signal that has come, or 0: for when there is no child to pass it to. */
int relay_next(void);

/* Ends the helper process, and waits for it. It takes a while to die, so do other work between. */
void relay_close(void);
void relay_reap(void);

/* Ends as the child did, if by a signal; else returns its exit status. */
int relay_status(int status);

#endif

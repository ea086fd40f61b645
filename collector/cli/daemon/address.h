/* The daemon's socket: where it is, who may listen there, and how a client opens a talk. */
#ifndef FSTRACE_CLI_DAEMON_ADDRESS_H
#define FSTRACE_CLI_DAEMON_ADDRESS_H

#include "cli/options.h"
#include "protocol.h"
#include <limits.h>

/* What a daemon receives first. The shim sends only the greeting. */
struct introduction {
    struct greeting greeting;
    char program[NAME_MAX + 1]; /* GREETING_JOIN: what the peer is about to become */
};

extern const struct command_option socket_option[];

/* For free. Errands and joining programs have another current directory than the daemon. */
char *absolute_path(const char *path);

/* --socket, or else the one in the store. Absolute. Exits if it is too long for a socket. */
const char *daemon_address(void);

/* Listens at that address, in place of a dead daemon's socket. Exits if it cannot. */
int daemon_listen(void);

/* Removes the socket, unless another daemon's has taken its place. */
void daemon_stop_listening(int listener);

/* Connects without blocking, and greets. `program` may be NULL. -1 and errno if it cannot. */
int daemon_greet(const char *address, enum greeting_purpose purpose, const char *program);

#endif

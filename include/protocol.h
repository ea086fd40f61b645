/* How a process finds its collector, and how the collector enters the shim. */
#ifndef FSTRACE_PROTOCOL_H
#define FSTRACE_PROTOCOL_H

#include "record.h"

/* Changes with anything in this folder that the two sides exchange. */
enum {
    PROTOCOL_VERSION = 1
};

/* Set by the shim for one exec and hidden again by the next image. */
#define VARIABLE_RUN "FSTRACE_RUN"
/* Set by the user, beside LD_AUDIT, to attach a program to the daemon at this socket. */
#define VARIABLE_SOCKET "FSTRACE_SOCKET"

/*
 * Sockets are SOCK_SEQPACKET, and each side checks the other's uid. A client sends a greeting. To
 * GREETING_JOIN the answer is one byte with the channel's memfd attached; a refusal is a close.
 * A daemon starts a new run for each JOIN, with the peer as its first process.
 */
enum greeting_purpose {
    GREETING_JOIN,
    GREETING_STATUS,
};

struct greeting {
    uint32_t version;
    uint32_t purpose;
};

/*
 * The shim needs no relocation, so a copy of its PT_LOAD segments runs anywhere. The collector may
 * start such a copy at its ELF entry point in a process that is stopped just after exec, with the
 * stack pointer untouched and
 *
 *   rdi  a descriptor of the channel, which the shim closes
 *   rsi  the first 8 bytes of the struct handover, and rdx the last 8
 *   rcx  the address at which the process was about to start
 *
 * The shim hooks the program and goes there with cleared registers.
 */

/* The launcher runs CMD through these two exports, so its own exec is recorded like any other. */
#define SHIM_JOIN "fstrace_join"
#define SHIM_EXECVE "fstrace_execve"
typedef bool shim_join_function(int channel_fd);
typedef long shim_execve_function(const char *path, char *const argv[], char *const envp[]);

#endif

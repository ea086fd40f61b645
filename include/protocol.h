/* How a process finds its collector, and how the collector enters the shim. */
#ifndef FSTRACE_PROTOCOL_H
#define FSTRACE_PROTOCOL_H

#include "record.h"
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Changes with anything in this folder that the two sides exchange. */
enum {
    PROTOCOL_VERSION = 1
};

#define SHIM_FILE_NAME "libfstrace.so"
#define VARIABLE_AUDIT "LD_AUDIT"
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
    GREETING_REPORT, /* a run's collector, after its daemon was killed, finds the next one */
};

struct greeting {
    uint32_t version;
    uint32_t purpose;
};

/* Writes two digits for each byte, and returns the end. */
static inline char *hex_encode(char *text, const void *bytes, size_t size)
{
    for (const uint8_t *byte = bytes; size > 0; size--, byte++) {
        *text++ = "0123456789abcdef"[*byte >> 4];
        *text++ = "0123456789abcdef"[*byte & 15];
    }
    return text;
}

/* A run's own socket. It is abstract, so a chroot does not hide it and a crash leaves no file. */
struct run_address {
    sa_family_t family;
    char prefix[9];
    char run_id[16];
} __attribute__((packed));

static inline void run_address_of(uint64_t run_id, struct run_address *address)
{
    *address = (struct run_address){.family = AF_UNIX, .prefix = "\0fstrace-"};
    hex_encode(address->run_id, &run_id, sizeof run_id);
}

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

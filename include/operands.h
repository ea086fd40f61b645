/* From a call's registers to what is recorded of it, for the hooks and the ptrace engine alike. */
#ifndef FSTRACE_OPERANDS_H
#define FSTRACE_OPERANDS_H

#include "calls.h"
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
    OPERAND_PATH_LIMIT = 4096, /* the kernel refuses a path of this length */
    FCNTL_GETLK64 = 12,        /* i386 numbers its 64-bit locks apart */
    FCNTL_SETLKW64 = 14,
    FSCONFIG_PATH = 3,
    FSCONFIG_PATH_EMPTY = 4,
};

struct operands {
    uint64_t path[2]; /* addresses in the subject, or 0 */
    int32_t fd[2];    /* AT_FDCWD where the call takes none */
    /* For fcntl the command, and from bit 32 its lock type or third argument. For openat2 the open
     * flags, and from bit 32 the resolve flags. */
    uint64_t flags;
    uint32_t path_limit; /* a path ends after this many bytes, if no NUL came */
};

/* Copies from the subject's memory; false if it is not readable. */
typedef bool operand_reader(void *context, void *to, uint64_t from, size_t size);

static inline bool fcntl_locks(uint32_t command)
{
    return (command >= F_GETLK && command <= F_SETLKW) ||
           (command >= FCNTL_GETLK64 && command <= FCNTL_SETLKW64) ||
           (command >= F_OFD_GETLK && command <= F_OFD_SETLKW);
}

static inline bool fcntl_duplicates(uint32_t command)
{
    return command == F_DUPFD || command == F_DUPFD_CLOEXEC;
}

static inline bool operands_of_fcntl(const uint64_t args[6], operand_reader *read, void *context,
                                     struct operands *out)
{
    uint32_t command = args[1];
    uint16_t detail = args[2];

    if (fcntl_locks(command))
        read(context, &detail, args[2], sizeof detail);
    out->flags = command | (uint64_t)detail << 32;
    return fcntl_locks(command) || fcntl_duplicates(command) || command == F_SETFD;
}

static inline bool operands_of_socket(const uint64_t args[6], operand_reader *read, void *context,
                                      struct operands *out)
{
    const uint32_t start = offsetof(struct sockaddr_un, sun_path);
    uint32_t size = args[2];
    struct {
        sa_family_t family;
        char first;
    } head = {0};

    if (size <= start || size > sizeof(struct sockaddr_un) ||
        !read(context, &head, args[1], start + 1))
        return false;
    out->path[0] += start;
    out->path_limit = size - start;
    return head.family == AF_UNIX && head.first != '\0';
}

static inline void operands_of_open_how(uint64_t address, operand_reader *read, void *context,
                                        struct operands *out)
{
    uint32_t flags = 0;
    uint32_t resolve = 0;

    read(context, &flags, address, sizeof flags);
    read(context, &resolve, address + 2 * sizeof(uint64_t), sizeof resolve);
    out->flags = flags | (uint64_t)resolve << 32;
}

/* False if this use of the call is of no interest, like F_GETFL or a connect to a TCP port. */
static inline __attribute__((always_inline)) bool operands_of(const struct call *call,
                                                              const uint64_t args[6],
                                                              operand_reader *read, void *context,
                                                              struct operands *out)
{
    for (int i = 0; i < 2; i++) {
        out->fd[i] = call->fd[i] ? (int32_t)args[call->fd[i] - 1] : AT_FDCWD;
        out->path[i] = call->path[i] ? args[call->path[i] - 1] : 0;
    }
    out->flags = call->flags ? (uint32_t)args[call->flags - 1] : 0;
    out->path_limit = OPERAND_PATH_LIMIT;
    if (call->indirect == INDIRECT_NONE)
        return true;
    switch (call->indirect) {
    case INDIRECT_CREAT:
        out->flags = O_CREAT | O_WRONLY | O_TRUNC;
        return true;
    case INDIRECT_OPEN_HOW:
        operands_of_open_how(args[2], read, context, out);
        return true;
    case INDIRECT_FCNTL:
        return operands_of_fcntl(args, read, context, out);
    case INDIRECT_SOCKET_ADDRESS:
        return operands_of_socket(args, read, context, out);
    default:
        return out->flags == FSCONFIG_PATH || out->flags == FSCONFIG_PATH_EMPTY;
    }
}

/* Whether a RECORD_RETURN follows the call's record. What cannot fail to act needs none. */
static inline bool call_reports_return(const struct call *call, uint64_t flags)
{
    if (call->action == ACTION_FCNTL)
        return (uint32_t)flags != F_SETFD;
    return call->action != ACTION_CLOSE && call->action != ACTION_CLOSE_RANGE &&
           call->action != ACTION_EXIT;
}

#endif

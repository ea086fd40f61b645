/* The one table of calls that drives the hooks, the planner, the ptrace engine and the printers. */
#ifndef FSTRACE_CALLS_H
#define FSTRACE_CALLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Traces store these bits. */
enum kind {
    KIND_PROBE = 1 << 0,
    KIND_READ = 1 << 1,
    KIND_LIST = 1 << 2,
    KIND_WRITE = 1 << 3,
    KIND_DELETE = 1 << 4,
    KIND_EXEC = 1 << 5,
    KIND_WATCH = 1 << 6,
    KIND_LOCK = 1 << 7,
    KIND_CONNECT = 1 << 8,
};
enum {
    KIND_COUNT = 9,
    KIND_ANY = (1 << KIND_COUNT) - 1
};

/* What a call does that fstrace must follow. Those up to ACTION_FCNTL are accesses. */
enum call_action {
    ACTION_ACCESS,
    ACTION_OPEN,
    ACTION_CHDIR,
    ACTION_UNLINK,
    ACTION_RENAME,
    ACTION_LINK,
    ACTION_SYMLINK,
    ACTION_MOUNT,
    ACTION_EXEC,
    ACTION_FCNTL,
    ACTION_CLOSE,
    ACTION_CLOSE_RANGE,
    ACTION_DUP,
    ACTION_UNSHARE,
    ACTION_CLONE,
    ACTION_EXIT,
    ACTION_WAIT,
    ACTION_MEMORY,
    ACTION_CONFINE,
    ACTION_URING,
    ACTION_ATTACH,
};

/* Whether a symlink that is the first path's last name is followed. */
enum call_follow {
    FOLLOW_ALWAYS,
    FOLLOW_NEVER,
    FOLLOW_UNLESS_AT_FLAG,
    FOLLOW_IF_AT_FLAG,
    FOLLOW_UNLESS_INOTIFY_FLAG,
    FOLLOW_UNLESS_FANOTIFY_FLAG,
    FOLLOW_UNLESS_UMOUNT_FLAG,
};

/* Operands that are not simply in a register; see operands.h. */
enum call_indirect {
    INDIRECT_NONE,
    INDIRECT_CREAT,
    INDIRECT_OPEN_HOW,
    INDIRECT_FCNTL,
    INDIRECT_SOCKET_ADDRESS,
    INDIRECT_FSCONFIG,
};

/* Holds no pointer, so that the shim needs no relocation. */
struct call {
    uint16_t id;
    int16_t i386;
    uint16_t kinds[2]; /* per path; an open's come from its flags */
    uint8_t action;
    uint8_t follow;
    uint8_t indirect;
    uint8_t fd[2];
    uint8_t path[2];
    uint8_t flags;
};

enum {
    CALL_SYSCALL_LIMIT = 512,
    CALL_ID_LIMIT = 576
};

enum call_id {
#define CALL(name, number, ...) CALL_##name = (number),
#include "calls.def"
#undef CALL
};

enum call_row {
    ROW_NONE,
#define CALL(name, ...) ROW_##name,
#include "calls.def"
#undef CALL
    ROW_LIMIT
};

/* Defined in tables.c, which both sides compile. */
#pragma GCC visibility push(hidden)
extern const struct call call_table[ROW_LIMIT];
extern const uint8_t call_rows[CALL_ID_LIMIT];
#pragma GCC visibility pop

/* NULL if the id is not in the table. */
static inline const struct call *call_find(uint64_t id)
{
    return id < CALL_ID_LIMIT && call_rows[id] ? &call_table[call_rows[id]] : NULL;
}

/* A thread may have given up its stack before it exits, as in musl and Go, so no hook can run
 * there. */
static inline bool call_needs_hook(uint64_t number)
{
    return number < CALL_SYSCALL_LIMIT && number != CALL_exit && call_find(number);
}

/* The libc functions that the shim wraps. Traces store the values. */
enum api {
    API_NONE,
#define API(name, shown) API_##name,
#include "apis.def"
#undef API
    API_LIMIT
};

#endif

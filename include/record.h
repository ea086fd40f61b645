/*
 * What the shim, or the ptrace engine in its place, tells the collector. These records live only in
 * a run's shared memory and are not the trace format.
 *
 * An image is one process between its fork or exec and its next exec or end. Its key is unique in
 * the run. Pids and tids are as the process itself sees them.
 */
#ifndef FSTRACE_RECORD_H
#define FSTRACE_RECORD_H

#include "plan.h"
#include <stdint.h>

enum record_type {
    RECORD_PADDING, /* fills a lane to its end; only `words` and `type` are valid */
    RECORD_CALL,
    RECORD_RETURN,
    RECORD_HELLO,
    RECORD_FORK,
    RECORD_BIRTH,
    RECORD_REAPED,
    RECORD_DESCRIPTOR,
    RECORD_OBJECT,
    RECORD_GAP,
    RECORD_REQUEST,
};

enum {
    RECORD_SIZE_LIMIT = 1 << 16,
    RECORD_ARGUMENTS_LIMIT = 1 << 15
};

/* Set in a time that is CLOCK_MONOTONIC nanoseconds and not time-stamp counter ticks. */
#define RECORD_TIME_IN_NS (UINT64_C(1) << 63)

struct record {
    uint16_t words; /* the whole record's size in units of 8 bytes */
    uint8_t type;
    uint8_t api; /* the enum api around a call */
    uint32_t image;
    uint64_t time;
    int32_t tid;
    /* Pairs a return with its call among one thread's calls, which nest in signal handlers. A call
     * with the token of a pending one shows that the earlier was abandoned. */
    uint32_t token;
};

/* In a return: whichever call of the thread began last. */
#define TOKEN_INNERMOST UINT32_MAX

enum call_mark {
    MARK_NO_PATH = 1 << 0,      /* shifted left by the path's index: NULL, or the call takes none */
    MARK_BAD_PATH = 1 << 2,     /* likewise: not readable up to its end */
    MARK_ASKED = 1 << 4,        /* the second string is what realpath was given */
    MARK_ASYNCHRONOUS = 1 << 5, /* submitted through io_uring; its thread goes on */
};

/* Made before the call runs, from struct operands. The two strings follow without NULs. */
struct record_call {
    struct record head;
    uint16_t id;
    uint16_t marks;
    uint16_t length[2];
    int32_t fd[2];
    uint64_t flags;
    uint64_t caller; /* an address in the object that asked, or 0 */
    char text[];
};

struct record_return {
    struct record head;
    int64_t result;
};

/* A new image after exec. Its arguments follow, each ended by NUL, and then its executable if that
 * is not the file that the exec named. */
struct record_hello {
    struct record head;
    uint32_t previous; /* the image that made the exec; 0 for the first of a run */
    int32_t pid;
    uint32_t flags; /* enum handover_flag */
    uint32_t exe_length;
    uint32_t length;
    char text[];
};

/* Made before a fork: the child inherits the descriptors and directory of this moment. */
struct record_fork {
    struct record head;
    uint32_t child;
    uint64_t clone_flags;
};

/* A forked child's first record. */
struct record_birth {
    struct record head;
    uint32_t parent;
    int32_t pid;
    uint8_t foreign_pids; /* it is in another pid namespace than the collector */
};

/* A wait returned a child's end. */
struct record_reaped {
    struct record head;
    int32_t pid;
    int32_t status;
};

/* What /proc shows for a descriptor that came from no recorded call. */
struct record_descriptor {
    struct record head;
    int32_t fd;
    uint32_t length;
    char text[];
};

enum {
    OBJECT_PROGRAM = -1,
    OBJECT_INTERPRETER = -2
};

/* Code was mapped. */
struct record_object {
    struct record head;
    uint64_t start;
    uint64_t end;
    int32_t fd; /* or an OBJECT_ value */
    uint32_t length;
    char text[]; /* the interpreter's path */
};

enum gap_cause {
    GAP_NONE,
    GAP_SET_ID,
    GAP_NO_PTRACE,
    GAP_SECCOMP,
    GAP_OTHER_TRACER,
    GAP_UNPATCHED,
    GAP_URING,
    GAP_NO_SHIM,
    GAP_NO_PLAN,
    GAP_UNREADABLE,
    GAP_UNSYNCED,
    GAP_LIMIT
};

struct record_gap {
    struct record head;
    uint32_t cause;
    uint8_t after_exec; /* it begins only if the exec that this thread has pending succeeds */
};

enum request {
    /* Answered once all earlier records are resolved against the filesystem as it is now. */
    REQUEST_SYNC,
    /* Plan the file open at `fd` and put the plan on the shelf. */
    REQUEST_PLAN,
    /* This thread is about to exec: attach, and bring the shim in or stay. */
    REQUEST_ESCORT,
    /* That exec has failed. */
    REQUEST_WITHDRAW,
    /* This thread wants to attach to the thread `fd`. Yes means that the engine still has it. */
    REQUEST_RELEASE,
    /* This process cannot be hooked: trace all of it with ptrace from now on. */
    REQUEST_TAKE_OVER,
};

/* What an image passes on to the one that replaces it. */
struct handover {
    uint32_t previous;
    uint32_t flags;            /* enum handover_flag */
    uint32_t program_plan;     /* places on the shelf; 0 if unknown */
    uint32_t interpreter_plan; /* likewise */
};

enum handover_flag {
    HANDOVER_FOREIGN_PIDS = 1 << 0,     /* the process is in another pid namespace */
    HANDOVER_FOREIGN_CHILDREN = 1 << 1, /* its children will be */
    HANDOVER_STAY = 1 << 2,             /* no shim can run in the new image: keep it under ptrace */
    HANDOVER_RESTARTED = 1 << 3,        /* the same program again, with more room for static TLS */
    HANDOVER_INTERPRETED = 1 << 4,      /* the exec may have named a script */
};

/* The thread waits for the answer to its ticket, which is true or false. */
struct record_request {
    struct record head;
    uint32_t request;
    uint32_t ticket;
    struct handover handover;      /* REQUEST_ESCORT */
    struct file_identity identity; /* REQUEST_PLAN */
    int32_t fd;                    /* likewise */
    uint8_t closes_fd;             /* it is the shim's own, and goes without a record */
};

#endif

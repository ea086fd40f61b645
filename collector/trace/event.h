/*
 * What a trace holds. The collector makes these events, the writer stores them and the reader gives
 * them back. Times are nanoseconds since the run began; ids are as the collector sees them.
 */
#ifndef FSTRACE_TRACE_EVENT_H
#define FSTRACE_TRACE_EVENT_H

#include "calls.h"

/* Arbitrary bytes, with a NUL after `length` of them. `data` is NULL where nothing applies. */
struct bytes {
    const char *data;
    size_t length;
};

/* Facts about the whole run. HOME and TMPDIR are the first process's; `data` is NULL if unset. */
struct trace_run {
    int64_t started_ns;   /* CLOCK_REALTIME */
    struct bytes program; /* CMD's name without its directory */
    struct bytes cwd;
    struct bytes home;
    struct bytes home_real; /* after symlinks */
    struct bytes tmpdir;    /* the fingerprint of its real path; see fingerprint.h */
    int64_t stall_ns;
};

/* One process between its fork or exec and its next exec or end. */
struct trace_process {
    uint32_t id;        /* from 1, in order of appearance */
    uint32_t parent_id; /* the image that forked the process, or 0 */
    int32_t pid;
    int32_t parent_pid;
    struct bytes exe;       /* after symlinks; for a script, its interpreter */
    struct bytes arguments; /* each ended by NUL */
};

enum process_change {
    PROCESS_FORK,
    PROCESS_EXEC, /* ends the image `replaces` */
    PROCESS_EXIT,
};

enum {
    STATUS_UNKNOWN = -1
};

struct trace_process_change {
    enum process_change change;
    uint32_t replaces;
    int status; /* PROCESS_EXIT: as from wait(2), or STATUS_UNKNOWN */
};

enum mount_class {
    MOUNT_LOCAL,
    MOUNT_NETWORK,
    MOUNT_FUSE,
    MOUNT_AUTOFS,
};

struct trace_mount {
    uint32_t id; /* from 1; equal ids mean equal contents */
    enum mount_class class;
    struct bytes point;
    struct bytes type;
    struct bytes source;
};

/* One of the one or two things that a call names. */
struct trace_name {
    struct bytes arg;  /* as passed */
    struct bytes path; /* absolute; none for a bad pointer, a pipe, or a symlink's content */
    struct bytes real; /* after symlinks; present whenever `path` is */
    uint16_t kinds;    /* 0 if there is no such name or it is not looked up */
    const struct trace_mount *mount; /* where `real` ends, or NULL */
};

enum outcome {
    OUTCOME_OK,
    OUTCOME_ERROR,
    OUTCOME_UNFINISHED,
};

enum access_flag {
    /* The call named no path, only a descriptor: fstat, getdents, flock. */
    ACCESS_BY_DESCRIPTOR = 1 << 0,
    /* `real` may be wrong: part of the way could not be looked at, or changed before it was. */
    ACCESS_UNVERIFIED = 1 << 1,
    /* An open with O_CREAT, or a mkdir, mknod, symlink or bind. */
    ACCESS_CREATES = 1 << 2,
    /* It fails if the name exists: O_EXCL, mkdir and the like. */
    ACCESS_EXCLUSIVE = 1 << 3,
    /* Submitted through io_uring. */
    ACCESS_ASYNCHRONOUS = 1 << 4,
    /* Only in live streams: the call is pending, and comes again with its final outcome. */
    ACCESS_PROVISIONAL = 1 << 5,
    /* A lock call that releases or only asks. */
    ACCESS_UNLOCKS = 1 << 6,
    /* An open with O_TRUNC. */
    ACCESS_TRUNCATES = 1 << 7,
    /* It was stored while pending, and `real` could be worked out only once it had returned. */
    ACCESS_RESOLVED_LATE = 1 << 8,
};

struct trace_access {
    uint64_t serial;  /* counts the run's accesses from 1 */
    int64_t duration; /* 0 while unfinished */
    uint16_t call;    /* enum call_id */
    uint8_t api;      /* enum api */
    uint8_t outcome;
    uint16_t error; /* errno */
    uint16_t flags;
    struct bytes caller; /* the object that asked */
    struct bytes asked;  /* what realpath was given */
    struct trace_name name[2];
};

struct trace_gap {
    struct bytes reason;
    struct bytes exe; /* what is not traced; may differ from the process's, as before an exec */
    uint64_t lost;    /* records, if that is the reason */
};

struct trace_stall {
    uint64_t serial;       /* of the blocked access; 0 for a call that is not hooked */
    struct bytes evidence; /* a JSON object */
};

enum event_type {
    EVENT_ACCESS,
    EVENT_PROCESS,
    EVENT_GAP,
    EVENT_STALL,
    EVENT_NOTE, /* has a `stall`, but is none: what the watchdog adds for `hang` */
};

struct trace_event {
    enum event_type type;
    int32_t tid;
    int64_t time;
    const struct trace_process *process; /* NULL only in a gap, stall or note of no known process */
    union {
        struct trace_access access;
        struct trace_process_change change;
        struct trace_gap gap;
        struct trace_stall stall;
    };
};

#endif

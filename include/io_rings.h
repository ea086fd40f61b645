/*
 * Follows one process's io_uring rings, for the hooks and the ptrace engine alike. It keeps the
 * shim's rules (preload/shim.h).
 *
 * A submission is read at the io_uring_enter that hands it over. A completion needs no syscall, so
 * it is read later, from the completion ring, where it stays for a while after the program took it.
 */
#ifndef FSTRACE_IO_RINGS_H
#define FSTRACE_IO_RINGS_H

#include "calls.h"
#include <stdatomic.h>

#pragma GCC visibility push(hidden)

/* Starts zeroed. */
struct rings {
    struct ring *_Atomic first;
    _Atomic uint32_t awaited; /* recorded calls that have no result yet, and polled rings */
    _Atomic uint32_t last_token;
};

/* Who makes the syscall. */
struct ring_user {
    struct rings *rings;
    void *context;
    int32_t tid;
};

/* The result of an open into a ring's own file table, which makes no descriptor. */
enum {
    RESULT_NO_DESCRIPTOR = INT32_MAX
};

/* Each follows a syscall that succeeded, given its arguments and result. */
void rings_after_setup(const struct ring_user *user, const uint64_t args[6], int64_t result);
void rings_after_register(const struct ring_user *user, const uint64_t args[6], int64_t result);
void rings_after_mmap(const struct ring_user *user, const uint64_t args[6], uint64_t address);

/* Returns whether a submission may change a symlink. A second call goes on where one stopped. */
bool rings_before_enter(const struct ring_user *user, const uint64_t args[6]);
void rings_before_close(const struct ring_user *user, uint32_t first, uint32_t last);
void rings_before_munmap(const struct ring_user *user, uint64_t start, uint64_t size);

/* Records the results that have arrived, and what the thread has put in a polled ring. */
void rings_collect(const struct ring_user *user);

/* Takes all rings from `rings`, and gives each block from ring_host_allocate to `release`. */
void rings_forget(struct rings *rings, void (*release)(void *block));

/* Each side defines what follows. */

enum ring_recording {
    RING_RECORDED,
    RING_NOTHING_TO_AWAIT,
    RING_NOT_YET, /* the operands are to be had only later */
};

enum ring_recording ring_host_record(const struct ring_user *user, const struct call *call,
                                     const uint64_t args[6], uint32_t token);
void ring_host_result(const struct ring_user *user, int32_t tid, uint32_t token, int32_t result,
                      bool is_descriptor);
void ring_host_gap(const struct ring_user *user);
bool ring_host_read(const struct ring_user *user, void *to, uint64_t from, size_t size);
/* Zeroed, or NULL. */
void *ring_host_allocate(size_t size);
/* Lets another thread run. */
void ring_host_yield(void);

#pragma GCC visibility pop

#endif

#include "host/waits.h"

#include "trace/names.h"
#include <fnmatch.h>
#include <stdio.h>
#include <sys/syscall.h>

#define FUTEX "a futex (another thread)"
#define EVENTS "events (poll, select or epoll)"
#define TIMER "a timer (sleep)"
#define CHILD "a child process"
#define SIGNAL "a signal"
#define SOCKET "a socket"
#define IPC "a semaphore or message queue"

/* The first row that matches counts. */
static const struct wchan_row {
    const char *pattern;
    enum wait_class class;
    const char *words;
} wchans[] = {
    {"*futex*", WAIT_ORDINARY, FUTEX},
    {"@(ep_poll|do_epoll_*|do_?(sys_)poll|do_select|core_sys_select|poll_schedule_timeout)",
     WAIT_ORDINARY, EVENTS},
    {"@(io_cqring_wait*|*io_uring_enter|io_wq*_worker|io_sq_thread|read_events)", WAIT_ORDINARY,
     EVENTS},
    {"@(*nanosleep*|common_nsleep*)", WAIT_ORDINARY, TIMER},
    {"@(do_wait|kernel_wait*|kernel_clone|wait_for_vfork_done)", WAIT_ORDINARY, CHILD},
    {"@(*sigsuspend|*sigtimedwait|*sys_pause|signalfd_*)", WAIT_ORDINARY, SIGNAL},
    {"@(unix_stream_*|sk_*wait*|*_accept|*skb_wait*|sock_alloc_send*|tcp_*)", WAIT_ORDINARY,
     SOCKET},
    {"@(wait_woken|n_tty_*)", WAIT_ORDINARY, "a socket, a terminal or inotify"},
    {"@(eventfd_*|timerfd_*|fuse_dev_*)", WAIT_ORDINARY, "an event on a descriptor"},
    {"@(*semtimedop|do_msg@(rcv|snd)|wq_sleep)", WAIT_ORDINARY, IPC},
    {"?(anon_|fifo_)pipe_@(read|write|wait*)", WAIT_PIPE, "a pipe"},
    {"@(wait_for_partner|fifo_open)", WAIT_FIFO_PEER, NULL},
    {"@(*locks_lock_*|*fcntl_setlk*|do_lock_file_wait|*flock_lock_*|*break_lease|nlmclnt_*)",
     WAIT_LOCK, NULL},
    {"nfs4_retry_setlk", WAIT_LOCK, NULL},
    {"autofs*", WAIT_AUTOFS, NULL},
    {"@(d_alloc_parallel|d_wait_lookup|fuse_lock_inode|lookup_slow|walk_component)", WAIT_QUEUE,
     NULL},
    {"@(open_last_lookups|path_openat|iterate_dir|filename_create|*fdget_pos)", WAIT_QUEUE, NULL},
    {"@(request_wait_answer|*fuse_*)", WAIT_FUSE, NULL},
    {"*@(rpc_|nfs|cifs|smb2_|ceph_|p9_|afs_|wait_for_response)*", WAIT_NETWORK, NULL},
    {"*@(folio_wait|folio_lock|wait_on_page|lock_page|filemap_|wait_on_buffer|jbd2_)*", WAIT_PAGE,
     NULL},
    {"@(balance_dirty_pages*|wb_wait_*|submit_bio_wait|percpu_rwsem_wait)", WAIT_PAGE, NULL},
};

#define ON_FILE(name, i386, ...) \
    { \
#name, SYS_##name, i386, {__VA_ARGS__ }, NULL \
    }
#define WAITS(name, i386, words) \
    { \
#name, SYS_##name, i386, {0 }, words \
    }

/* Calls that can sleep for long and that the call table lacks or does not describe. */
static const struct sleeper {
    const char *name;
    int number;
    int i386;
    uint8_t fd[2]; /* arguments, counted from 1 */
    const char *words;
} sleepers[] = {
    ON_FILE(read, 3, 1),
    ON_FILE(write, 4, 1),
    ON_FILE(pread64, 180, 1),
    ON_FILE(pwrite64, 181, 1),
    ON_FILE(readv, 145, 1),
    ON_FILE(writev, 146, 1),
    ON_FILE(preadv, 333, 1),
    ON_FILE(pwritev, 334, 1),
    ON_FILE(preadv2, 378, 1),
    ON_FILE(pwritev2, 379, 1),
    ON_FILE(fsync, 118, 1),
    ON_FILE(fdatasync, 148, 1),
    ON_FILE(syncfs, 344, 1),
    ON_FILE(sync_file_range, 314, 1),
    ON_FILE(fstat, 197, 1),
    ON_FILE(fstatfs, 269, 1),
    ON_FILE(fgetxattr, 231, 1),
    ON_FILE(flistxattr, 234, 1),
    ON_FILE(ftruncate, 194, 1),
    ON_FILE(fallocate, 324, 1),
    ON_FILE(fadvise64, 272, 1),
    ON_FILE(readahead, 225, 1),
    ON_FILE(lseek, 140, 1),
    ON_FILE(ioctl, 54, 1),
    ON_FILE(mmap, 192, 5),
    ON_FILE(sendfile, 239, 2, 1),
    ON_FILE(splice, 313, 1, 3),
    ON_FILE(tee, 315, 1, 2),
    ON_FILE(copy_file_range, 377, 1, 3),
    ON_FILE(sync, 36, 0),
    ON_FILE(msync, 144, 0),
    WAITS(futex, 240, FUTEX),
    WAITS(futex_waitv, 449, FUTEX),
    WAITS(poll, 168, EVENTS),
    WAITS(ppoll, 309, EVENTS),
    WAITS(select, 142, EVENTS),
    WAITS(pselect6, 308, EVENTS),
    WAITS(epoll_wait, 256, EVENTS),
    WAITS(epoll_pwait, 319, EVENTS),
    WAITS(epoll_pwait2, 441, EVENTS),
    WAITS(io_getevents, 247, EVENTS),
    WAITS(io_uring_enter, 426, EVENTS),
    WAITS(nanosleep, 162, TIMER),
    WAITS(clock_nanosleep, 267, TIMER),
    WAITS(wait4, 114, CHILD),
    WAITS(waitid, 284, CHILD),
    WAITS(vfork, 190, CHILD),
    WAITS(pause, 29, SIGNAL),
    WAITS(rt_sigsuspend, 179, SIGNAL),
    WAITS(rt_sigtimedwait, 177, SIGNAL),
    WAITS(accept, -1, SOCKET),
    WAITS(accept4, 364, SOCKET),
    WAITS(connect, 362, SOCKET),
    WAITS(recvfrom, 371, SOCKET),
    WAITS(recvmsg, 372, SOCKET),
    WAITS(recvmmsg, 337, SOCKET),
    WAITS(sendto, 369, SOCKET),
    WAITS(sendmsg, 370, SOCKET),
    WAITS(sendmmsg, 345, SOCKET),
    WAITS(semop, -1, IPC),
    WAITS(semtimedop, 420, IPC),
    WAITS(msgrcv, 401, IPC),
};

static const struct wchan_row *wchan_row_of(const struct task *task)
{
    for (size_t i = 0; task->wchan[0] && i < COUNT_OF(wchans); i++)
        if (fnmatch(wchans[i].pattern, task->wchan, FNM_EXTMATCH) == 0)
            return &wchans[i];
    return NULL;
}

enum wait_class wait_class_of(const struct task *task)
{
    const struct wchan_row *row = wchan_row_of(task);
    return row ? row->class : WAIT_UNKNOWN;
}

static const struct sleeper *sleeper_of(const struct task_call *call)
{
    for (size_t i = 0; call->sight == CALL_INSIDE && i < COUNT_OF(sleepers); i++)
        if (call->number == (call->i386 ? sleepers[i].i386 : sleepers[i].number))
            return &sleepers[i];
    return NULL;
}

const char *ordinary_wait(const struct task *task, const struct task_call *call)
{
    const struct sleeper *sleeper = sleeper_of(call);
    const struct wchan_row *row = wchan_row_of(task);
    if (sleeper && sleeper->words)
        return sleeper->words;
    return row ? row->words : NULL;
}

const struct call *table_call_of(const struct task_call *call)
{
    if (call->sight != CALL_INSIDE)
        return NULL;
    if (!call->i386)
        return call->number < CALL_SYSCALL_LIMIT ? call_find(call->number) : NULL;
    for (int row = ROW_NONE + 1; row < ROW_LIMIT; row++)
        if (call_table[row].i386 == call->number)
            return &call_table[row];
    return NULL;
}

const char *task_call_name(const struct task_call *call)
{
    static char numbered[32];
    const struct sleeper *sleeper = sleeper_of(call);
    const struct call *row = table_call_of(call);
    if (sleeper || row)
        return sleeper ? sleeper->name : call_name(row->id);
    if (call->sight != CALL_INSIDE)
        return call->sight == CALL_OUTSIDE ? "page fault" : NULL;
    snprintf(numbered, sizeof numbered, "syscall %ld", call->number);
    return numbered;
}

int descriptors_of(const struct task_call *call, int fds[2])
{
    const struct sleeper *sleeper = sleeper_of(call);
    int count = 0;
    for (; sleeper && count < 2 && sleeper->fd[count]; count++)
        fds[count] = (int)call->args[sleeper->fd[count] - 1];
    return count;
}

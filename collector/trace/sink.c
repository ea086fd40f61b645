#include "trace/sink.h"

#include <aio.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define PRIVATE_MODE (S_IRUSR | S_IWUSR)

/* With stderr closed, messages would otherwise end up in the trace. */
static int above_stderr(int fd)
{
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(fd);
    return moved;
}

static int set_lock(int fd, short type)
{
    return fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = type});
}

static const char *replace_contents(int fd, const struct stat *status)
{
    char magic[MAGIC_SIZE];
    ssize_t size = status->st_size ? pread(fd, magic, sizeof magic, 0) : 0;
    if (size < 0)
        return strerror(errno);
    if (memcmp(magic, FORMAT_MAGIC, (size_t)size) != 0)
        return "it exists and is not a trace";
    if (set_lock(fd, F_WRLCK) < 0 && (errno == EAGAIN || errno == EACCES))
        return "another run is writing to it";
    /* The magic stays: ext4 would write an emptied file to the disk when it is closed. */
    if (size > 0 && ftruncate(fd, size) < 0)
        return strerror(errno);
    if ((status->st_mode & ALLPERMS) != PRIVATE_MODE)
        fchmod(fd, PRIVATE_MODE);
    return NULL;
}

static const char *prepare(int fd)
{
    struct stat status;
    if (fstat(fd, &status) < 0)
        return strerror(errno);
    if (S_ISREG(status.st_mode))
        return replace_contents(fd, &status);
    if (S_ISBLK(status.st_mode))
        return "it is a block device";
    return isatty(fd) ? "it is a terminal" : NULL;
}

const char *sink_open_named(struct sink *sink, const char *path)
{
    struct stat status;
    int access = stat(path, &status) == 0 && !S_ISREG(status.st_mode) ? O_WRONLY : O_RDWR | O_CREAT;
    int fd = above_stderr(open(path, access | O_NOCTTY | O_CLOEXEC, PRIVATE_MODE));
    const char *problem = fd < 0 ? strerror(errno) : prepare(fd);
    if (problem && fd >= 0)
        close(fd);
    *sink = (struct sink){.fd = problem ? -1 : fd};
    return problem;
}

bool sink_create(struct sink *sink, int directory, const char *name)
{
    int fd = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE_MODE);
    *sink = (struct sink){.fd = above_stderr(fd)};
    if (sink->fd < 0)
        return false;
    set_lock(sink->fd, F_WRLCK);
    fchmod(sink->fd, PRIVATE_MODE);
    return true;
}

/* The signals are not simply ignored, because the subject would inherit that. */
void without_write_signals(void (*work)(void *context), void *context)
{
    sigset_t signals;
    sigset_t before;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &signals, &before);
    work(context);
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &before, NULL);
}

struct delivery {
    struct sink *sink;
    struct iovec pieces[3];
};

static void deliver(void *context)
{
    struct delivery *delivery = context;
    struct sink *sink = delivery->sink;
    struct iovec *piece = delivery->pieces;
    const struct iovec *end = piece + COUNT_OF(delivery->pieces);
    while (piece < end) {
        ssize_t written = TEMP_FAILURE_RETRY(writev(sink->fd, piece, (int)(end - piece)));
        if (written <= 0) {
            sink->error = written < 0 ? errno : ENOSPC;
            return;
        }
        size_t rest = (size_t)written;
        sink->size += rest;
        for (; piece < end && rest >= piece->iov_len; piece++)
            rest -= piece->iov_len;
        if (piece < end)
            *piece = (struct iovec){(char *)piece->iov_base + rest, piece->iov_len - rest};
    }
}

void sink_write(struct sink *sink, enum block_kind kind, const struct buffer *payload)
{
    if (sink->error)
        return;
    struct file_header start = {FORMAT_MAGIC, FORMAT_VERSION};
    struct block_header header = {
        .size_and_kind = (uint32_t)payload->length << BLOCK_KIND_BITS | kind,
        .payload_check = payload_check(payload->data, payload->length),
    };
    header.header_check = header_check(&header, sink->size ? sink->check : FORMAT_VERSION);
    sink->check = header.header_check;
    struct delivery delivery = {
        sink,
        {
            {&start, sink->size ? 0 : sizeof start},
            {&header, sizeof header},
            {payload->data, payload->length},
        },
    };
    without_write_signals(deliver, &delivery);
}

static bool is_syncing(const struct sink *sink)
{
    return sink->sync && aio_error(sink->sync) == EINPROGRESS;
}

bool sink_sync(struct sink *sink)
{
    if (is_syncing(sink))
        return false;
    if (!sink->sync)
        sink->sync = xmalloc(sizeof *sink->sync);
    *sink->sync = (struct aiocb){.aio_fildes = sink->fd, .aio_sigevent.sigev_notify = SIGEV_NONE};
    aio_fsync(O_DSYNC, sink->sync);
    return true;
}

static void await_sync(const struct sink *sink)
{
    const struct aiocb *request = sink->sync;
    const struct timespec patience = {.tv_nsec = 500000000};
    while (is_syncing(sink) && aio_suspend(&request, 1, &patience) < 0 && errno == EINTR)
        continue;
}

int sink_close(struct sink *sink, bool sync)
{
    await_sync(sink);
    if (sync && sink_sync(sink))
        await_sync(sink);
    /* A forked child may share the lock. */
    set_lock(sink->fd, F_UNLCK);
    /* A request that a slow disk still holds keeps its memory. */
    if (!is_syncing(sink))
        free(sink->sync);
    if (close(sink->fd) < 0 && !sink->error && errno != EINTR)
        sink->error = errno;
    return sink->error;
}

#include "cli/daemon/outlets.h"

#include "cli/daemon/address.h"
#include "host/proc.h"
#include "output/metrics.h"
#include "output/text.h"
#include "trace/clock.h"
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define CLOSE_TIMEOUT SECOND

enum {
    WAITING_LIMIT = 1 << 20,
    WORLD_READABLE = 0644, /* node_exporter runs as another user */
};

static bool writable_within(int fd, int timeout_ms)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, timeout_ms) > 0;
}

/* Returns 0 or errno, as does the next. Whoever gave us stdout may have made it non-blocking. */
static int write_all(int fd, struct bytes text)
{
    for (size_t done = 0; done < text.length;) {
        ssize_t written = write(fd, text.data + done, text.length - done);
        if (written >= 0)
            done += written;
        else if (errno == EAGAIN)
            writable_within(fd, -1);
        else
            return errno;
    }
    return 0;
}

/* The temporary name does not end in .prom, so node_exporter never sees half a file. */
static int replace_file(const char *path, struct bytes text)
{
    char *temporary = xasprintf("%s.XXXXXX", path);
    int fd = mkostemp(temporary, O_CLOEXEC);
    int error = fd < 0 ? errno : write_all(fd, text);
    if (!error && (fchmod(fd, WORLD_READABLE) < 0 || rename(temporary, path) < 0))
        error = errno;
    if (fd >= 0 && error)
        unlink(temporary);
    if (fd >= 0)
        close(fd);
    free(temporary);
    return error;
}

static bool holds_something_else(const char *path)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return false;
    if (!S_ISREG(status.st_mode) || status.st_size > WAITING_LIMIT)
        return true;
    struct bytes text = bytes_of(proc_text(path));
    return status.st_size > 0 && !bytes_start_with(text, bytes_of(METRICS_START));
}

void outlet_open_metrics(struct outlet *outlet, const char *path)
{
    const char *shown = text_quoted(bytes_of(path));
    if (holds_something_else(path))
        errx(failure_status, "%s exists and is not a file of fstrace's metrics", shown);
    outlet->path = absolute_path(path);
    if (access(dirname(strdupa(outlet->path)), W_OK | X_OK) < 0)
        err(failure_status, "cannot write the metrics to %s", shown);
}

bool outlet_add_line(struct outlet *outlet, struct bytes line)
{
    if (outlet->waiting.length > WAITING_LIMIT || outlet->error == EPIPE)
        return false;
    buffer_add_bytes(&outlet->waiting, line);
    return true;
}

static void write_waiting(void *context, int output)
{
    struct outlet *outlet = context;
    struct bytes text = buffer_bytes(&outlet->waiting);
    (void)signal(SIGPIPE, SIG_IGN);
    int error = outlet->path ? replace_file(outlet->path, text) : write_all(STDOUT_FILENO, text);
    send_answer(output, &error, sizeof error);
}

static void end_writer(struct outlet *outlet)
{
    size_t size;
    const char *answer = errand_output(outlet->writer, &size);
    int error = 0;
    if (size == sizeof error)
        memcpy(&error, answer, size);
    if (error && error != outlet->error && writable_within(STDERR_FILENO, 0))
        warnx("cannot write to %s: %s; recording goes on",
              outlet->path ? text_quoted(bytes_of(outlet->path)) : "stdout", strerror(error));
    outlet->error = error;
    errand_end(outlet->writer);
    outlet->writer = NULL;
}

void outlet_step(struct outlet *outlet)
{
    if (outlet->writer && errand_wait(outlet->writer, 0))
        end_writer(outlet);
    if (outlet->writer || outlet->waiting.length == 0)
        return;
    outlet->writer = errand_start(write_waiting, outlet, outlet->path ? -1 : STDOUT_FILENO);
    if (outlet->writer)
        buffer_free(&outlet->waiting);
}

int outlet_descriptor(const struct outlet *outlet)
{
    return outlet->writer ? errand_descriptor(outlet->writer) : -1;
}

void outlet_close(struct outlet *outlet)
{
    do
        outlet_step(outlet);
    while (outlet->writer && errand_wait(outlet->writer, CLOSE_TIMEOUT));
    errand_end(outlet->writer);
    buffer_free(&outlet->waiting);
}

/* Path operations through io_uring. */
// variants: static
// flags: -luring
#include "scenario.h"

#include <liburing.h>
#include <poll.h>
#include <sys/un.h>

enum {
    DEPTH = 8,
    LAPS = 100
};

static struct io_uring ring;
static uint64_t serial;

static void set_up(unsigned flags)
{
    if (io_uring_queue_init(DEPTH, &ring, flags) < 0)
        errx(77, "io_uring is not available");
}

static struct io_uring_sqe *next(void)
{
    struct io_uring_sqe *entry = io_uring_get_sqe(&ring);

    entry->user_data = ++serial;
    return entry;
}

static int result(void)
{
    struct io_uring_cqe *completion;

    MUST(io_uring_submit(&ring) >= 0 && io_uring_wait_cqe(&ring, &completion) == 0);
    int value = completion->res;
    io_uring_cqe_seen(&ring, completion);
    return value;
}

#define PERFORM(operation, ...) \
    (io_uring_prep_##operation(next(), __VA_ARGS__), show(#operation, result()))

static void use_files(void)
{
    struct sockaddr_un address = {AF_UNIX, "socket"};
    struct open_how how = {.flags = O_WRONLY | O_CREAT, .mode = 0600};
    struct statx status;

    PERFORM(mkdirat, AT_FDCWD, "directory", 0700);
    PERFORM(symlinkat, "directory", AT_FDCWD, "link");
    int directory = PERFORM(openat, AT_FDCWD, "link", O_RDONLY, 0);
    int file = PERFORM(openat2, directory, "made", &how);
    SHOW(fchmod(file, 0400));
    PERFORM(statx, directory, "missing", 0, STATX_SIZE, &status);
    PERFORM(linkat, directory, "made", AT_FDCWD, "second", 0);
    PERFORM(renameat, AT_FDCWD, "second", directory, "third", 0);
    PERFORM(getxattr, "user.a", NULL, "no-attributes", 0);
    PERFORM(unlinkat, directory, "third", 0);
    PERFORM(close, file);
    PERFORM(connect, socket(AF_UNIX, SOCK_DGRAM, 0), (struct sockaddr *)&address, sizeof address);
    io_uring_queue_exit(&ring);
}

SCENARIO(plain)
{
    set_up(0);
    use_files();
}

SCENARIO(wide_and_registered)
{
    set_up(IORING_SETUP_SQE128 | IORING_SETUP_CQE32);
    MUST(io_uring_register_ring_fd(&ring) == 1);
    use_files();
}

SCENARIO(polled)
{
    set_up(IORING_SETUP_SQPOLL);
    use_files();
}

SCENARIO(polled_without_waiting)
{
    struct statx status;
    char path[16];

    set_up(IORING_SETUP_SQPOLL);
    for (int lap = 0; lap < DEPTH; lap++) {
        strcpy(path, "missing");
        io_uring_prep_statx(next(), AT_FDCWD, path, 0, STATX_SIZE, &status);
        io_uring_submit(&ring);
        while (!io_uring_cq_ready(&ring))
            continue;
        io_uring_cq_advance(&ring, 1);
        strcpy(path, "secret");
        reach(path + 1);
    }
}

SCENARIO(through_copied_descriptor)
{
    set_up(0);
    ring.enter_ring_fd = dup(ring.ring_fd);
    use_files();
}

/* The completion is taken without a further io_uring_enter, as an event loop does. */
SCENARIO(event_loop)
{
    struct statx status;

    set_up(0);
    for (int lap = 0; lap < LAPS; lap++) {
        io_uring_prep_statx(next(), AT_FDCWD, lap % 2 ? "." : "missing", 0, STATX_SIZE, &status);
        io_uring_submit(&ring);
        while (!io_uring_cq_ready(&ring))
            poll(&(struct pollfd){.fd = ring.ring_fd, .events = POLLIN}, 1, -1);
        io_uring_cq_advance(&ring, 1);
    }
}

/* Without user data, and into the ring's own table, whose slot 0 is not descriptor 0. */
SCENARIO(chain)
{
    struct statx status;
    struct io_uring_sqe *entries[3];

    set_up(0);
    MUST(mkdir("directory", 0700) == 0 && io_uring_register_files_sparse(&ring, 1) == 0);
    MUST(dup2(open(".", O_RDONLY), STDIN_FILENO) == STDIN_FILENO);
    io_uring_prep_nop(entries[0] = next());
    io_uring_prep_statx(entries[1] = next(), AT_FDCWD, "missing", 0, STATX_SIZE, &status);
    io_uring_prep_openat_direct(entries[2] = next(), AT_FDCWD, "directory", O_RDONLY, 0, 0);
    for (int i = 0; i < 3; i++) {
        entries[i]->user_data = 0;
        entries[i]->flags |= i < 2 ? IOSQE_IO_HARDLINK : 0;
    }
    for (int i = 0; i < 3; i++)
        SHOW(result());
    SHOW(faccessat(STDIN_FILENO, "beside", F_OK, 0));
}

SCENARIO(blocked)
{
    set_up(0);
    PERFORM(statx, AT_FDCWD, arguments[0], 0, STATX_SIZE, &(struct statx){0});
}

int main(int argc, char **argv)
{
    return scenario_main(argc, argv);
}

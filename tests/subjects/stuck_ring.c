/* Waits for a statx of its argument through io_uring. Exits 77 where there is none. */
// flags: -luring
#include <fcntl.h>
#include <liburing.h>
#include <sys/stat.h>

int main(int argc, char **argv)
{
    struct io_uring ring;
    struct statx status;

    if (argc != 2 || io_uring_queue_init(1, &ring, 0) < 0)
        return 77;
    io_uring_prep_statx(io_uring_get_sqe(&ring), AT_FDCWD, argv[1], 0, STATX_SIZE, &status);
    return io_uring_submit_and_wait(&ring, 1) != 1;
}

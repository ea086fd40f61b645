#include "capture/socket.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum {
    SOCKET_FLAGS = SOCK_CLOEXEC | SOCK_NONBLOCK
};

struct parcel {
    char byte;
    struct iovec data;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr message;
};

static int fail(int fd)
{
    int error = errno;

    close(fd);
    errno = error;
    return -1;
}

static bool read_peer(int socket, struct ucred *peer)
{
    socklen_t size = sizeof *peer;

    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, peer, &size) == 0;
}

int socket_listen(const void *address, socklen_t size)
{
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCKET_FLAGS, 0);

    if (fd >= 0 && (bind(fd, address, size) != 0 || listen(fd, SOMAXCONN) != 0))
        return fail(fd);
    return fd;
}

int socket_accept(int listener, struct ucred *peer)
{
    int fd = accept4(listener, NULL, NULL, SOCKET_FLAGS);

    return fd >= 0 && !read_peer(fd, peer) ? fail(fd) : fd;
}

int socket_connect(const void *address, socklen_t size)
{
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCKET_FLAGS, 0);
    struct ucred peer;

    if (fd < 0)
        return -1;
    if (connect(fd, address, size) != 0 || !read_peer(fd, &peer))
        return fail(fd);
    errno = EACCES;
    return peer.uid == geteuid() ? fd : fail(fd);
}

static void parcel_init(struct parcel *parcel)
{
    *parcel = (struct parcel){
        .data = {&parcel->byte, sizeof parcel->byte},
        .message = {.msg_iov = &parcel->data,
                    .msg_iovlen = 1,
                    .msg_control = parcel->control,
                    .msg_controllen = sizeof parcel->control},
    };
}

bool socket_send_descriptor(int socket, int fd)
{
    struct parcel parcel;
    struct cmsghdr *rights = (struct cmsghdr *)parcel.control;

    parcel_init(&parcel);
    *rights = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    return sendmsg(socket, &parcel.message, MSG_NOSIGNAL) > 0;
}

int socket_receive_descriptor(int socket, int timeout_ms)
{
    struct parcel parcel;
    const struct cmsghdr *rights;
    int fd = -1;

    parcel_init(&parcel);
    poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, timeout_ms);
    if (recvmsg(socket, &parcel.message, MSG_CMSG_CLOEXEC) <= 0)
        return -1;
    rights = CMSG_FIRSTHDR(&parcel.message);
    if (rights && rights->cmsg_type == SCM_RIGHTS)
        memcpy(&fd, CMSG_DATA(rights), sizeof fd);
    return fd;
}

void signal_on_input(int fd)
{
    fcntl(fd, F_SETOWN, getpid());
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_ASYNC);
}

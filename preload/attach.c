#include "attach.h"
#include "request.h"
#include "text.h"
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    JOIN_TIMEOUT_S = 1
};

bool attach_by_descriptor(int fd)
{
    const size_t writable = offsetof(struct channel, notice);
    long address = own(mmap, 0, sizeof(struct channel), PROT_READ, MAP_SHARED, fd);
    struct channel *channel = (struct channel *)address;

    if (syscall_failed(address))
        return false;
    if (channel->notice.version != PROTOCOL_VERSION ||
        own(mprotect, channel, writable, PROT_READ | PROT_WRITE) != 0) {
        own(munmap, channel, sizeof *channel);
        return false;
    }
    /* A core dump would allocate and write all of it. */
    own(madvise, channel, sizeof *channel, MADV_DONTDUMP);
    shim.channel = channel;
    shim.use_counter = channel->notice.use_counter;
    return true;
}

static bool attach_and_close(long fd)
{
    struct stat status = {0};
    bool attached;

    if (fd < 0)
        return false;
    attached = own(fstat, fd, &status) == 0 && status.st_size == sizeof(struct channel) &&
               attach_by_descriptor((int)fd);
    own(close, fd);
    return attached;
}

/* Does not wait for room in the listener's queue. */
static long connect_to(const void *address, size_t size)
{
    long fd = own(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK);

    if (fd < 0)
        return fd;
    if (own(connect, fd, address, size) == 0)
        return fd;
    own(close, fd);
    return -1;
}

static long receive_channel(long socket)
{
    struct greeting greeting = {PROTOCOL_VERSION, GREETING_JOIN};
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(int))];
    } rights;
    int *fd = (int *)CMSG_DATA(&rights.header);
    char byte;
    struct iovec data = {&byte, sizeof byte};
    struct msghdr message = {.msg_iov = &data,
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = CMSG_LEN(sizeof(int))};

    *fd = -1;
    /* A run's collector answers without waiting for the greeting, and may have hung up. */
    own(sendto, socket, &greeting, sizeof greeting, MSG_NOSIGNAL);
    own(recvmsg, socket, &message, MSG_CMSG_CLOEXEC);
    return *fd;
}

static bool is_own_user(long socket)
{
    struct ucred peer = {0};
    socklen_t size = sizeof peer;

    return own(getsockopt, socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == own(geteuid, 0);
}

static bool attach_through(const void *address, size_t size, bool must_be_own_user)
{
    struct timeval timeout = {.tv_sec = JOIN_TIMEOUT_S};
    long socket = connect_to(address, size);
    long fd = -1;

    if (socket < 0)
        return false;
    own(setsockopt, socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    if (!must_be_own_user || is_own_user(socket)) {
        own(fcntl, socket, F_SETFL, 0);
        fd = receive_channel(socket);
    }
    own(close, socket);
    return attach_and_close(fd);
}

struct channel_path {
    char text[sizeof "/proc/4294967295/fd/4294967295"];
};

static void channel_path_of(uint32_t pid, uint32_t fd, struct channel_path *path)
{
    text_append_number(
        text_append(text_append_number(text_append(path->text, "/proc/"), pid), "/fd/"), fd);
}

/* A dead collector's pid can be taken by another. */
static bool confirm(uint64_t run_id)
{
    if (shim.channel->notice.run_id == run_id)
        return true;
    own(munmap, shim.channel, sizeof *shim.channel);
    shim.channel = NULL;
    return false;
}

/*
 * Through /proc the kernel checks the user as the socket would, and the collector need not wake.
 * A process that has changed its user or user namespace must ask.
 */
bool attach_by_invitation(const struct invitation *invitation)
{
    struct channel_path path;
    struct run_address address;

    channel_path_of(invitation->collector_pid, invitation->collector_fd, &path);
    if (attach_and_close(
            own(openat, AT_FDCWD, path.text, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)) &&
        confirm(invitation->run_id))
        return true;
    run_address_of(invitation->run_id, &address);
    return attach_through(&address, sizeof address, false) && confirm(invitation->run_id);
}

bool attach_to_daemon(const char *socket_path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    if (text_length(socket_path) >= sizeof address.sun_path)
        return false;
    text_append(address.sun_path, socket_path);
    return attach_through(&address, sizeof address, true);
}

/* access leaves out the capabilities that an exec drops, and only open meets a Landlock rule. */
static bool next_image_can_read(const char *path)
{
    long fd = own(access, path, R_OK) == 0 ? own(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC) : -1;

    return fd >= 0 && own(close, fd) == 0;
}

bool next_image_can_join(void)
{
    const struct channel_notice *notice = &shim.channel->notice;
    struct channel_path path;
    struct run_address address;
    long socket;

    if (!next_image_can_read(notice->audit_variable + sizeof VARIABLE_AUDIT))
        return false;
    channel_path_of(notice->collector_pid, notice->collector_fd, &path);
    if (!(shim.traits.handover_flags & HANDOVER_FOREIGN_PIDS) && own(access, path.text, W_OK) == 0)
        return true;
    if (collector_is_stalled())
        return false;
    run_address_of(notice->run_id, &address);
    socket = connect_to(&address, sizeof address);
    return socket >= 0 && own(close, socket) == 0;
}

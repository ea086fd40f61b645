#include "cli/daemon/link.h"

#include "trace/clock.h"
#include <errno.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    PACKET_SIZE = 16384
};

static void consume(struct buffer *buffer, size_t size)
{
    buffer->length -= size;
    if (buffer->length == 0)
        buffer_free(buffer);
    else
        memmove(buffer->data, buffer->data + size, buffer->length);
}

bool link_send(struct link *link)
{
    size_t done = 0;
    ssize_t sent = 0;
    while (done < link->unsent.length && sent >= 0) {
        sent = send(link->fd, link->unsent.data + done,
                    MIN(link->unsent.length - done, PACKET_SIZE), MSG_DONTWAIT | MSG_NOSIGNAL);
        done += MAX(sent, 0);
    }
    bool open = sent >= 0 || errno == EAGAIN;
    consume(&link->unsent, done);
    return open;
}

void link_drain(struct link *link, int64_t timeout_ns)
{
    int64_t deadline = clock_ns(CLOCK_MONOTONIC) + timeout_ns;
    while (link_send(link) && link->unsent.length > 0) {
        int64_t left = deadline - clock_ns(CLOCK_MONOTONIC);
        if (left < MILLISECOND)
            return;
        poll(&(struct pollfd){.fd = link->fd, .events = POLLOUT}, 1, left / MILLISECOND);
    }
}

static void visit_lines(struct buffer *received, line_visitor *visit, void *context)
{
    size_t done = 0;
    for (const char *end; (end = memchr(received->data + done, '\n', received->length - done));) {
        struct bytes line = {received->data + done, end + 1 - (received->data + done)};
        visit(context, line);
        done += line.length;
    }
    consume(received, done);
}

bool link_receive(struct link *link, line_visitor *visit, void *context)
{
    ssize_t got;
    do {
        char *room = buffer_reserve(&link->received, PACKET_SIZE);
        got = recv(link->fd, room, PACKET_SIZE, MSG_DONTWAIT);
        link->received.length += MAX(got, 0);
        /* A reset only says that the other side left something unread; its own words follow. */
    } while (got > 0 || (got < 0 && errno == ECONNRESET));
    bool open = got < 0 && errno == EAGAIN;
    visit_lines(&link->received, visit, context);
    return open;
}

void link_close(struct link *link)
{
    if (link->fd >= 0)
        close(link->fd);
    link->fd = -1;
    buffer_free(&link->unsent);
    buffer_free(&link->received);
}

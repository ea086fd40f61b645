/* Lines of any length over a packet socket, with neither side ever waiting for the other. */
#ifndef FSTRACE_CLI_DAEMON_LINK_H
#define FSTRACE_CLI_DAEMON_LINK_H

#include "trace/bytes.h"

/* Starts as {.fd = FD}. */
struct link {
    int fd;
    struct buffer unsent; /* the owner appends to this */
    struct buffer received;
};

/* The first byte of each line from a run's collector. JSON follows. */
enum link_line {
    LINE_STATE = 'S', /* the run as `status` lists it, with its own `blocked` */
    LINE_LOG = 'L',   /* for the daemon's stdout */
    LINE_END = 'E',   /* the trace is closed; no JSON */
};

/* Sends as much as fits. False if the other side is gone. */
bool link_send(struct link *link);

/* Sends the rest, unless that takes longer than `timeout_ns`. */
void link_drain(struct link *link, int64_t timeout_ns);

/* Hands over each whole line that has come, with its newline. False if no more will. */
typedef void line_visitor(void *context, struct bytes line);
bool link_receive(struct link *link, line_visitor *visit, void *context);

/* Leaves `fd` -1 and the buffers empty. */
void link_close(struct link *link);

#endif

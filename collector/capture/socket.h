/* The Unix sockets over which a process gets its channel. All descriptors are non-blocking. */
#ifndef FSTRACE_CAPTURE_SOCKET_H
#define FSTRACE_CAPTURE_SOCKET_H

#include <stdbool.h>
#include <sys/socket.h>

/* -1 with errno set on failure, as for the next two. */
int socket_listen(const void *address, socklen_t size);

/* The caller decides from `peer` whether to serve it. */
int socket_accept(int listener, struct ucred *peer);

/* Fails with EACCES if another user listens there. */
int socket_connect(const void *address, socklen_t size);

/* Sends one byte with `fd` attached. */
bool socket_send_descriptor(int socket, int fd);

/* -1 if none comes in time. */
int socket_receive_descriptor(int socket, int timeout_ms);

/* Has input on `fd` raise SIGIO in this process. */
void signal_on_input(int fd);

#endif

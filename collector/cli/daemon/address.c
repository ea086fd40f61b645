#include "cli/daemon/address.h"

#include "capture/socket.h"
#include "output/text.h"
#include "trace/store.h"
#include <bsd/string.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ADDRESS_LIMIT = sizeof(((struct sockaddr_un *)NULL)->sun_path) - 1
};

static const char *chosen;
static struct stat own_socket;

const struct command_option socket_option[] = {
    {0, "socket", "PATH", "the daemon's socket ($FSTRACE_DIR/daemon.sock)", take_string, &chosen},
    {0},
};

char *absolute_path(const char *path)
{
    if (*path == '/')
        return xstrdup(path);
    char *cwd = getcwd(NULL, 0);
    if (!cwd)
        err(failure_status, "cannot tell the current directory");
    char *absolute = xasprintf("%s/%s", cwd, path);
    free(cwd);
    return absolute;
}

const char *daemon_address(void)
{
    static char *address;
    if (!address)
        address = chosen ? absolute_path(chosen) : xasprintf("%s/daemon.sock", store_path());
    if (strlen(address) > ADDRESS_LIMIT)
        errx(failure_status, "%s is over the %d bytes that a socket's path may have; see --socket",
             text_quoted(bytes_of(address)), ADDRESS_LIMIT);
    return address;
}

static int open_socket(int (*how)(const void *, socklen_t), const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlcpy(address.sun_path, path, sizeof address.sun_path) <= ADDRESS_LIMIT)
        return how(&address, sizeof address);
    errno = ENAMETOOLONG;
    return -1;
}

static _Noreturn void refuse_address(const char *reason)
{
    errx(failure_status, "cannot listen at %s: %s", text_quoted(bytes_of(daemon_address())),
         reason);
}

static void remove_stale_socket(const char *address)
{
    struct stat status;
    if (lstat(address, &status) < 0)
        return;
    if (!S_ISSOCK(status.st_mode))
        refuse_address("it exists and is not a socket");
    if (status.st_uid != geteuid())
        refuse_address("another user owns it");
    if (open_socket(socket_connect, address) >= 0 || errno == EAGAIN)
        refuse_address("a daemon is already running there");
    if (errno == EPROTOTYPE)
        refuse_address("another program listens there");
    if (errno != ECONNREFUSED || unlink(address) < 0)
        refuse_address(strerror(errno));
}

int daemon_listen(void)
{
    const char *address = daemon_address();
    /* Of two daemons that start together, neither may take the other's socket for a stale one. */
    int directory = open(dirname(strdupa(address)), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        refuse_address(strerror(errno));
    flock(directory, LOCK_EX);
    remove_stale_socket(address);
    mode_t mask = umask(S_IRWXG | S_IRWXO);
    int listener = open_socket(socket_listen, address);
    umask(mask);
    if (listener < 0)
        refuse_address(strerror(errno));
    lstat(address, &own_socket);
    close(directory);
    return listener;
}

void daemon_stop_listening(int listener)
{
    struct stat status;
    if (lstat(daemon_address(), &status) == 0 && status.st_dev == own_socket.st_dev &&
        status.st_ino == own_socket.st_ino)
        unlink(daemon_address());
    close(listener);
}

int daemon_greet(const char *address, enum greeting_purpose purpose, const char *program)
{
    struct introduction introduction = {.greeting = {PROTOCOL_VERSION, purpose}};
    strlcpy(introduction.program, program ? program : "", sizeof introduction.program);
    int fd = open_socket(socket_connect, address);
    if (fd >= 0 && send(fd, &introduction, sizeof introduction, MSG_NOSIGNAL) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}

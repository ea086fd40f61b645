#include "cli/join.h"

#include "capture/socket.h"
#include "cli/daemon/address.h"
#include "cli/launch.h"
#include "output/text.h"
#include <err.h>
#include <errno.h>
#include <unistd.h>

enum {
    JOIN_TIMEOUT_MS = 1000
};

int record_through_daemon(const char *socket, bool quiet, char **command)
{
    int channel = -1;
    int daemon = daemon_greet(socket, GREETING_JOIN, path_base(bytes_of(command[0])).data);
    const char *trouble = daemon < 0 ? strerror(errno) : "no answer";
    if (daemon >= 0) {
        channel = socket_receive_descriptor(daemon, JOIN_TIMEOUT_MS);
        close(daemon);
    }
    if (channel < 0 && !quiet)
        warnx("running untraced: cannot join a daemon at %s: %s", text_quoted(bytes_of(socket)),
              trouble);
    return launch(channel, command);
}

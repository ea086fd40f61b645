/* Scenarios in which a path depends on what other calls, threads or processes have done. */
#include "scenario.h"

#include <sys/socket.h>

SCENARIO(received_as_stdin)
{
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(int))];
    } rights = {.header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    int fd = open("secret", O_PATH);
    struct msghdr message = {.msg_control = &rights, .msg_controllen = sizeof rights};
    int ends[2];

    memcpy(CMSG_DATA(&rights.header), &fd, sizeof fd);
    MUST(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    MUST(sendmsg(ends[0], &message, 0) == 0 && recvmsg(ends[1], &message, 0) == 0);
    memcpy(&fd, CMSG_DATA(&rights.header), sizeof fd);
    MUST(dup2(fd, STDIN_FILENO) == STDIN_FILENO);
    MUST(open("/dev/stdin", O_RDONLY) >= 0);
}

int main(int argc, char **argv)
{
    return scenario_main(argc, argv);
}

/*
 * Mounts autofs and prints "PID PROGRAM NAME" for each request. It refuses each after DELAY_MS, or
 * with no delay never answers.
 * usage: automounter POINT SOURCE [DELAY_MS]
 */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/auto_fs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <unistd.h>

static void print_request(const struct autofs_v5_packet *request)
{
    char path[64];
    char exe[PATH_MAX] = "/?";

    snprintf(path, sizeof path, "/proc/%u/exe", request->pid);
    ssize_t length = readlink(path, exe, sizeof exe - 1);
    exe[length > 0 ? length : 2] = '\0';
    dprintf(STDOUT_FILENO, "%u %s %s\n", request->pid, strrchr(exe, '/') + 1, request->name);
}

int main(int argc, char **argv)
{
    int requests[2];
    char options[128];
    struct autofs_v5_packet request;

    if (argc < 3)
        errx(2, "usage: automounter POINT SOURCE [DELAY_MS]");
    /* The automounter's own process group is exempt from waiting for it. */
    if (setsid() < 0 || pipe(requests) < 0)
        err(1, "setsid or pipe");
    snprintf(options, sizeof options, "fd=%d,pgrp=%d,minproto=5,maxproto=5,indirect", requests[1],
             getpid());
    if (mount(argv[2], argv[1], "autofs", 0, options) < 0)
        err(1, "mount %s", argv[1]);
    int control = open(argv[1], O_RDONLY);
    while (read(requests[0], &request, sizeof request) > 0) {
        print_request(&request);
        if (argc > 3) {
            usleep(strtol(argv[3], NULL, 10) * 1000);
            ioctl(control, AUTOFS_IOC_FAIL, request.wait_queue_token);
        }
    }
    return 1;
}

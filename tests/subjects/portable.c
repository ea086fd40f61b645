/* What every kind of executable is asked to do. */
// variants: static static-pie musl musl-static i386 i386-static gcc-lsan
#define _FILE_OFFSET_BITS 64
#include "scenario.h"

#include <dirent.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/socket.h>
#include <sys/un.h>

static char *self;

static void *reach_in_thread(void *path)
{
    reach(path);
    return NULL;
}

static void use_files(void)
{
    struct stat status;
    char target[16];

    MUST(mkdir("directory", 0700) == 0);
    int directory = open("directory", O_RDONLY | O_DIRECTORY);
    int file = openat(dup(directory), "made", O_RDWR | O_CREAT, 0600);
    SHOW(flock(file, LOCK_EX));
    SHOW(fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK}));
    SHOW(fchmod(file, 0400));
    SHOW(symlink("directory", "link"));
    SHOW(stat("link/made", &status));
    SHOW(readlink("link", target, sizeof target));
    SHOW(rename("directory/made", "renamed"));
    SHOW(inotify_add_watch(inotify_init(), "renamed", IN_MODIFY));
    SHOW(readdir(fdopendir(directory)) != NULL);
    SHOW(unlink("renamed"));
    SHOW(open("missing", O_RDONLY));
    SHOW(syscall(SYS_access, 1, F_OK));
}

static void use_socket(void)
{
    struct sockaddr_un address = {AF_UNIX, "socket"};

    SHOW(bind(socket(AF_UNIX, SOCK_DGRAM, 0), (struct sockaddr *)&address, sizeof address));
    SHOW(connect(socket(AF_UNIX, SOCK_DGRAM, 0), (struct sockaddr *)&address, sizeof address));
}

SCENARIO(tour)
{
    use_files();
    use_socket();
    pthread_join(start_thread(reach_in_thread, "in-thread"), NULL);
    pid_t child = fork();
    if (child == 0) {
        MUST(chdir("directory") == 0);
        reach("in-child");
        _exit(3);
    }
    SHOW(status_of(child));
    child = vfork(); /* NOLINT: it is what is tested */
    if (child == 0) {
        execl(self, self, "leaf", "after-exec", NULL);
        _exit(127);
    }
    SHOW(status_of(child));
}

SCENARIO(leaf)
{
    reach(arguments[0]);
}

static void show_status(const char *const *labels)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];

    while (fgets(line, sizeof line, status)) {
        for (const char *const *label = labels; *label; label++) {
            if (strncmp(line, *label, strlen(*label)) == 0)
                fputs(line, stdout);
        }
    }
    fclose(status);
}

/* All that an exec passes on and that a tracer might disturb. */
SCENARIO(inheritance)
{
    for (int fd = 0; fd < 64; fd++) {
        if (fcntl(fd, F_GETFD) >= 0)
            printf("descriptor %d\n", fd);
    }
    show_status((const char *[]){"SigPnd", "ShdPnd", "SigBlk", "SigIgn", "SigCgt", "NoNewPrivs",
                                 "Seccomp", "TracerPid", "Threads", NULL});
    for (char **variable = environ; *variable; variable++)
        puts(*variable);
    reach("inherited");
}

/* Prints "TracerPid:\t0" unless it is under ptrace. */
SCENARIO(tracer)
{
    reach("before-tracer");
    show_status((const char *[]){"TracerPid", NULL});
}

SCENARIO(ids)
{
    printf("user %d, group %d\n", (int)geteuid(), (int)getegid());
}

int main(int argc, char **argv)
{
    self = argv[0];
    return scenario_main(argc, argv);
}

/* Scenarios in which a path depends on what other calls, threads or processes have done. */
#include "scenario.h"

#include <sched.h>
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

static int reach_after_parent(void *pipe_ends)
{
    const int *ends = pipe_ends;
    char byte;

    MUST(read(ends[0], &byte, 1) == 1);
    reach("in-child");
    return 0;
}

/* A child on a stack of its own is silent until its first path call, like one that gets no CPU. */
static void fork_and_move_on(long children, long failed_forks)
{
    static char stack[1 << 16];
    int ends[2];

    MUST(pipe(ends) == 0 && mkdir("before", 0755) == 0 && chdir("before") == 0);
    for (long i = 0; i < children; i++)
        MUST(clone(reach_after_parent, stack + sizeof stack, SIGCHLD, ends) > 0);
    MUST(chdir("..") == 0);
    for (long i = 0; i < failed_forks; i++)
        MUST(syscall(SYS_clone, CLONE_SIGHAND, 0, 0, 0, 0) == -1);
    for (long i = 0; i < children; i++)
        MUST(write(ends[1], "", 1) == 1);
    while (wait(&(int){0}) > 0)
        continue;
}

SCENARIO(late_children)
{
    fork_and_move_on(strtol(arguments[0], NULL, 10), 0);
}

SCENARIO(forgotten_child)
{
    fork_and_move_on(1, 20000);
}

SCENARIO(renamed_while_open)
{
    int fd = creat("old", 0644);

    MUST(rename("old", "new") == 0 && fchmod(fd, 0600) == 0);
}

static pthread_barrier_t all_started;

static void *make_symlinks(void *unused)
{
    static atomic_int made;
    char name[32];

    pthread_barrier_wait(&all_started);
    for (int i = 0; i < 5; i++) {
        snprintf(name, sizeof name, "link-%d", made++);
        MUST(symlink("target", name) == 0);
    }
    return unused;
}

SCENARIO(symlinks_at_once)
{
    pthread_t threads[600];

    pthread_barrier_init(&all_started, NULL, LENGTH(threads));
    for (size_t i = 0; i < LENGTH(threads); i++)
        threads[i] = start_thread(make_symlinks, NULL);
    for (size_t i = 0; i < LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
}

SCENARIO(symlink_after_gate)
{
    wait_at_gate("gate");
    MUST(symlink("target", "link") == 0);
    puts("linked");
}

static atomic_int generation;

static void *reach_into_latest(void *unused)
{
    char name[32];

    for (int seen; (seen = generation) >= 0;) {
        snprintf(name, sizeof name, "%d/file", seen);
        reach(name);
    }
    return unused;
}

SCENARIO(renamed_under_a_reader)
{
    pthread_t reader = start_thread(reach_into_latest, NULL);
    char old[32];
    char new[32];

    MUST(mkdir("0", 0755) == 0 && creat("0/file", 0644) >= 0);
    for (; generation < 30; generation++) {
        snprintf(old, sizeof old, "%d", generation);
        snprintf(new, sizeof new, "%d", generation + 1);
        MUST(rename(old, new) == 0);
    }
    generation = -1;
    pthread_join(reader, NULL);
}

int main(int argc, char **argv)
{
    return scenario_main(argc, argv);
}

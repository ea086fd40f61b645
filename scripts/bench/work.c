/* work NAME COUNT: the benchmark's synthetic workloads. */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    IDLE_THREADS = 200,
    TICKS_A_SECOND = 10,
    MANY_PATHS = 1000000,
    SCATTER = 7919,
};

static const char *const files[] = {"/etc/passwd", "/etc/group", "/usr/bin/env", "/bin/sh"};
static long count;

static const char *file(long turn)
{
    return files[(size_t)turn % (sizeof files / sizeof *files)];
}

static void stat_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        err(1, "%s", path);
}

static void stat_and_open(void)
{
    for (long i = 0; i < count; i++) {
        stat_file(file(i));
        if (close(open(file(i), O_RDONLY)) != 0)
            err(1, "%s", file(i));
    }
}

static void *stat_files(void *unused)
{
    for (long i = 0; i < count; i++)
        stat_file(file(i));
    return unused;
}

/* Missing names are the cheapest that there are, and so the hardest for a reader to keep up with.
 */
static void stat_many_paths(void)
{
    char path[PATH_MAX];
    struct stat status;
    for (long i = 0; i < count; i++) {
        long number = i * SCATTER % MANY_PATHS;
        snprintf(path, sizeof path, "absent/folder-%ld/module_%ld.txt", number / 1000, number);
        if (stat(path, &status) == 0)
            errx(1, "%s exists", path);
    }
}

static pthread_t start_thread(void *(*work)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, NULL) != 0)
        errx(1, "cannot start a thread");
    return thread;
}

static void stat_in_two_threads(void)
{
    pthread_t other = start_thread(stat_files);
    stat_files(NULL);
    pthread_join(other, NULL);
}

static void exec_true(void)
{
    char *command[] = {"/bin/true", NULL};
    for (long i = 0; i < count; i++) {
        pid_t child;
        int status;
        if (posix_spawn(&child, command[0], NULL, NULL, command, environ) != 0 ||
            waitpid(child, &status, 0) < 0 || status != 0)
            errx(1, "%s failed", command[0]);
    }
}

static void call_outside_table(void)
{
    int zero = open("/dev/zero", O_RDWR);
    int word = 0;
    for (long i = 0; i < count; i++) {
        if (read(zero, &word, 1) != 1 || write(zero, &word, 1) != 1 ||
            syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1) != 0)
            err(1, "/dev/zero");
    }
}

static void *wait_for_ever(void *unused)
{
    pause();
    return unused;
}

static void start_idle_threads(void)
{
    for (int i = 0; i < IDLE_THREADS; i++)
        start_thread(wait_for_ever);
}

static void idle(void)
{
    start_idle_threads();
    sleep((unsigned)count);
}

static void tick(void)
{
    start_idle_threads();
    for (long i = 0; i < count * TICKS_A_SECOND; i++)
        usleep(1000000 / TICKS_A_SECOND);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } workloads[] = {
        {"loop", stat_and_open},
        {"threads", stat_in_two_threads},
        {"exec", exec_true},
        {"untabled", call_outside_table},
        {"idle", idle},
        {"tick", tick},
        {"paths", stat_many_paths},
    };

    for (size_t i = 0; argc == 3 && i < sizeof workloads / sizeof *workloads; i++) {
        if (strcmp(argv[1], workloads[i].name) == 0) {
            count = strtol(argv[2], NULL, 10);
            workloads[i].run();
            return 0;
        }
    }
    errx(2, "usage: work loop|threads|exec|untabled|idle|tick|paths COUNT");
}

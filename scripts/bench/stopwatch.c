/* stopwatch FILE CMD...: writes CMD's wall seconds, CPU seconds, peak KiB and wait status. */
#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: stopwatch FILE CMD...");

    double start = now();
    pid_t child;
    if (posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ) != 0)
        errx(2, "cannot run %s", argv[2]);
    int status;
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) < 0)
        err(2, "wait4");
    double wall = now() - start;

    FILE *file = fopen(argv[1], "w");
    if (!file)
        err(2, "%s", argv[1]);
    fprintf(file, "%.9f %.6f %ld %d\n", wall, seconds(usage.ru_utime) + seconds(usage.ru_stime),
            usage.ru_maxrss, status);
    return fclose(file) != 0;
}

/* Gets stuck in the way that its first argument names. */
// variants: static i386
// flags: -pthread
#include "scenario.h"

#include <mntent.h>
#include <poll.h>
#include <setjmp.h>
#include <stdint.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/time.h>
#include <sys/un.h>

static const char *path;

static int must(long result)
{
    if (result < 0)
        err(1, "%s", path);
    return (int)result;
}

static void *read_from(void *fd)
{
    char byte;
    must(read((int)(intptr_t)fd, &byte, 1));
    return NULL;
}

SCENARIO(in_read)
{
    read_from((void *)(intptr_t)must(open(path, O_RDWR)));
}

SCENARIO(in_write)
{
    static char plenty[1 << 20];
    must(write(must(open(path, O_RDWR)), plenty, sizeof plenty));
}

static volatile char *map(int fd)
{
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    must(page == MAP_FAILED ? -1 : 0);
    return page;
}

SCENARIO(in_fault)
{
    exit(*map(must(open(path, O_RDWR))) == 0);
}

SCENARIO(in_fsync)
{
    int fd = must(open(path, O_RDWR));
    *map(fd) = 'x';
    must(fsync(fd));
}

SCENARIO(in_close)
{
    must(close(must(open(path, O_RDWR))));
}

static void ignore(int number)
{
    (void)number;
}

SCENARIO(in_restarted_read)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 450000}, {0, 450000}}, NULL);
    in_read(arguments);
}

SCENARIO(in_connect)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int server = socket(AF_UNIX, SOCK_STREAM, 0);
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    must(bind(server, (struct sockaddr *)&address, sizeof address));
    listen(server, 0);
    for (;;)
        must(connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&address, sizeof address));
}

static int lock_with(int command)
{
    int fd = must(open(path, O_RDWR | O_CREAT, 0600));
    if (fcntl(fd, command, &(struct flock){.l_type = F_WRLCK}) == 0)
        return 0;
    close(fd);
    return -1;
}

SCENARIO(hold_record_lock)
{
    must(lock_with(F_SETLKW));
    puts("held");
    pause();
}

SCENARIO(hold_file_lock)
{
    must(lock_with(F_OFD_SETLKW));
    puts("held");
    pause();
}

SCENARIO(retry_record_lock)
{
    while (lock_with(F_SETLK) < 0)
        usleep(20000);
}

SCENARIO(retry_lock_directory)
{
    while (mkdir(path, 0700) < 0 && errno == EEXIST)
        usleep(20000);
}

static void *measure_mounts(void *unused)
{
    FILE *table = setmntent("/proc/self/mounts", "r");
    struct mntent entry;
    struct statvfs status;
    char text[4096];
    while (getmntent_r(table, &entry, text, sizeof text))
        if (strncmp(entry.mnt_dir, path, strlen(path)) == 0)
            statvfs(entry.mnt_dir, &status);
    return unused;
}

/* One sweep over the mounts below the path, and three more once stdin has a byte or ends. */
SCENARIO(sweep)
{
    start_thread(measure_mounts, NULL);
    read_from(STDIN_FILENO);
    for (int i = 0; i < 3; i++)
        start_thread(measure_mounts, NULL);
    pause();
}

static void *look_up(void *unused)
{
    struct stat status;
    stat(path, &status);
    return unused;
}

SCENARIO(crowd)
{
    for (int i = 0; i < 40; i++)
        start_thread(look_up, NULL);
    pause();
}

static void *wait_on_futex(void *unused)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    pthread_cond_wait(&(pthread_cond_t){0}, &mutex);
    return unused;
}

static void *wait_for_events(void *unused)
{
    poll(NULL, 0, -1);
    return unused;
}

static void *wait_for_timer(void *unused)
{
    sleep(3600);
    return unused;
}

SCENARIO(wait_ordinarily)
{
    int pipe_ends[2];
    int sockets[2];
    int terminal = must(posix_openpt(O_RDWR | O_NOCTTY));
    must(pipe(pipe_ends) | socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) | unlockpt(terminal));
    if (fork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        pause();
    }
    start_thread(read_from, (void *)(intptr_t)pipe_ends[0]);
    start_thread(read_from, (void *)(intptr_t)sockets[0]);
    start_thread(read_from, (void *)(intptr_t)must(open(ptsname(terminal), O_RDWR | O_NOCTTY)));
    start_thread(wait_on_futex, NULL);
    start_thread(wait_on_futex, NULL);
    start_thread(wait_for_events, NULL);
    start_thread(wait_for_timer, NULL);
    puts("waiting");
    wait(NULL);
}

static sigjmp_buf way_out;

static void jump_out(int number)
{
    siglongjmp(way_out, number);
}

SCENARIO(leave_open_by_jump)
{
    signal(SIGALRM, jump_out);
    if (sigsetjmp(way_out, 1) == 0) {
        ualarm(100000, 0);
        open(path, O_RDONLY);
    }
    pause();
}

static void *open_path(void *unused)
{
    open(path, O_RDONLY);
    return unused;
}

SCENARIO(leave_open_by_cancel)
{
    pthread_t thread = start_thread(open_path, NULL);
    usleep(100000);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
    puts("left");
    pause();
}

SCENARIO(watch_until_refused)
{
    int watcher = must(inotify_init());
    char name[4096];
    int count = 0;
    do {
        snprintf(name, sizeof name, "%s/%d", path, count++);
        mkdir(name, 0700);
    } while (inotify_add_watch(watcher, name, IN_CREATE) >= 0);
}

int main(int argc, char **argv)
{
    /* Under Yama, this lets a test look at the call of a process that it did not trace. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    path = argv[argc - 1];
    return scenario_main(argc, argv);
}

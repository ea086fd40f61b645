/*
 * The FUSE server behind support/slow_mount.h.
 * usage: slowfs POINT BACKING UID DELAY_MS|deaf OPERATIONS NAME
 */
// flags: -isystem/usr/include/fuse3 -lfuse3
#define FUSE_USE_VERSION 31

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fuse.h>
#include <fuse_lowlevel.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    WORKERS = 80,
    RELEASE_POLL_MS = 20
};

static long delay_ms;
static char *operations;
static const char *name;
static atomic_bool released;

static bool is_held(const char *operation, const char *path)
{
    char word[32];

    snprintf(word, sizeof word, ",%s,", operation);
    return (strcmp(operations, ",,") == 0 || strstr(operations, word)) && strstr(path, name);
}

/* Logs the request, holds it back, and returns its path in the backing directory. */
static const char *admit(const char *operation, const char *path)
{
    dprintf(STDOUT_FILENO, "%s %s %d\n", operation, path, fuse_get_context()->pid);
    if (is_held(operation, path)) {
        if (delay_ms > 0 && !released)
            usleep(delay_ms * 1000);
        while (delay_ms == 0 && !released)
            usleep(RELEASE_POLL_MS * 1000);
    }
    return path[1] ? path + 1 : ".";
}

static int answer(long result)
{
    return result < 0 ? -errno : (int)result;
}

static void *on_init(struct fuse_conn_info *connection, struct fuse_config *config)
{
    connection->want &= ~(FUSE_CAP_READDIRPLUS | FUSE_CAP_READDIRPLUS_AUTO);
    config->entry_timeout = config->attr_timeout = config->negative_timeout = 0;
    return NULL;
}

static int on_getattr(const char *path, struct stat *status, struct fuse_file_info *file)
{
    (void)file;
    return answer(lstat(admit("getattr", path), status));
}

static int on_access(const char *path, int mode)
{
    return answer(access(admit("access", path), mode));
}

static int on_readlink(const char *path, char *target, size_t size)
{
    int length = answer(readlink(admit("readlink", path), target, size - 1));

    if (length < 0)
        return length;
    target[length] = '\0';
    return 0;
}

static int keep_descriptor(struct fuse_file_info *file, int fd)
{
    file->fh = fd;
    return fd < 0 ? -errno : 0;
}

static int on_open(const char *path, struct fuse_file_info *file)
{
    return keep_descriptor(file, open(admit("open", path), file->flags));
}

static int on_create(const char *path, mode_t mode, struct fuse_file_info *file)
{
    return keep_descriptor(file, open(admit("create", path), file->flags, mode));
}

static int on_read(const char *path, char *data, size_t size, off_t at, struct fuse_file_info *file)
{
    admit("read", path);
    return answer(pread((int)file->fh, data, size, at));
}

static int on_write(const char *path, const char *data, size_t size, off_t at,
                    struct fuse_file_info *file)
{
    admit("write", path);
    return answer(pwrite((int)file->fh, data, size, at));
}

static int on_flush(const char *path, struct fuse_file_info *file)
{
    (void)file;
    admit("flush", path);
    return 0;
}

static int on_release(const char *path, struct fuse_file_info *file)
{
    (void)path;
    return answer(close((int)file->fh));
}

static int on_opendir(const char *path, struct fuse_file_info *file)
{
    (void)file;
    return answer(access(admit("opendir", path), R_OK));
}

static int on_readdir(const char *path, void *buffer, fuse_fill_dir_t fill, off_t at,
                      struct fuse_file_info *file, enum fuse_readdir_flags flags)
{
    DIR *directory = opendir(admit("readdir", path));

    (void)at, (void)file, (void)flags;
    if (!directory)
        return -errno;
    for (struct dirent *entry; (entry = readdir(directory));)
        fill(buffer, entry->d_name, NULL, 0, 0);
    return closedir(directory);
}

static int on_statfs(const char *path, struct statvfs *status)
{
    return answer(statvfs(admit("statfs", path), status));
}

static int on_mkdir(const char *path, mode_t mode)
{
    return answer(mkdir(admit("mkdir", path), mode));
}

static int on_unlink(const char *path)
{
    return answer(unlink(admit("unlink", path)));
}

static int on_rename(const char *from, const char *to, unsigned flags)
{
    return answer(renameat2(AT_FDCWD, admit("rename", from), AT_FDCWD, to + 1, flags));
}

static const struct fuse_operations handlers = {
    .init = on_init,
    .getattr = on_getattr,
    .access = on_access,
    .readlink = on_readlink,
    .open = on_open,
    .create = on_create,
    .read = on_read,
    .write = on_write,
    .flush = on_flush,
    .release = on_release,
    .opendir = on_opendir,
    .readdir = on_readdir,
    .statfs = on_statfs,
    .mkdir = on_mkdir,
    .unlink = on_unlink,
    .rename = on_rename,
};

static bool serve_one(struct fuse_session *session)
{
    static _Thread_local struct fuse_buf request;
    int size = fuse_session_receive_buf(session, &request);

    if (size > 0)
        fuse_session_process_buf(session, &request);
    return size > 0 || size == -EINTR;
}

/* libfuse's own loop has a limit on threads that only some of its versions let one raise. */
static void *serve(void *session)
{
    while (serve_one(session))
        continue;
    return NULL;
}

static struct fuse_session *mount_as(const char *point, const char *backing, uid_t user)
{
    char *options[] = {"slowfs", "-o", "allow_other,fsname=slowfs,subtype=slowfs"};
    struct fuse_args args = FUSE_ARGS_INIT(3, options);
    struct fuse *fuse = fuse_new(&args, &handlers, sizeof handlers, NULL);

    if (!fuse || fuse_mount(fuse, point) != 0)
        exit(1);
    if (chdir(backing) || setgid(user) || setuid(user) || prctl(PR_SET_PDEATHSIG, SIGKILL))
        err(1, "cannot drop privileges");
    return fuse_get_session(fuse);
}

int main(int argc, char **argv)
{
    sigset_t release;
    pthread_t thread;
    int number;

    if (argc != 7 || asprintf(&operations, ",%s,", argv[5]) < 0)
        errx(2, "usage: slowfs POINT BACKING UID DELAY_MS|deaf OPERATIONS NAME");
    delay_ms = strtol(argv[4], NULL, 10);
    name = argv[6];
    sigemptyset(&release);
    sigaddset(&release, SIGUSR1);
    sigprocmask(SIG_BLOCK, &release, NULL);

    struct fuse_session *session = mount_as(argv[1], argv[2], strtol(argv[3], NULL, 10));
    serve_one(session); /* INIT */
    dprintf(STDOUT_FILENO, "ready\n");
    if (strcmp(argv[4], "deaf") == 0)
        released = sigwait(&release, &number) == 0;
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&thread, NULL, serve, session);
    while (sigwait(&release, &number) == 0)
        released = true;
}

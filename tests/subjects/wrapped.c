/* Calls each libc function that the shim wraps, on a path that is named after it. */
// variants: fortified no-plt
#include "scenario.h"

#include <dirent.h>
#include <limits.h>
#include <sys/inotify.h>

/* What programs built against glibc 2.32 or older call. */
int old_xstat(int version, const char *path, struct stat *status);
int old_lxstat(int version, const char *path, struct stat *status);
int old_fxstatat(int version, int fd, const char *path, struct stat *status, int flags);
__asm__(".symver old_xstat, __xstat@GLIBC_2.2.5\n"
        ".symver old_lxstat, __lxstat@GLIBC_2.2.5\n"
        ".symver old_fxstatat, __fxstatat@GLIBC_2.4");

/* By another name, so that the compiler does not see the overflow. */
char *checked_realpath(const char *path, char *resolved, size_t size) __asm__("__realpath_chk");

/* Flags that are no constant make a fortified build call __open_2. */
static volatile int read_only = O_RDONLY;
static volatile int creating = O_WRONLY | O_CREAT;

SCENARIO(each)
{
    struct stat status;
    struct stat64 status64;
    struct statx extended;
    char resolved[PATH_MAX];

    SHOW(stat("stat.new", &status));
    SHOW(stat64("stat.64", &status64));
    SHOW(old_xstat(1, "stat.old", &status));
    SHOW(lstat("lstat.new", &status));
    SHOW(old_lxstat(1, "lstat.old", &status));
    SHOW(fstatat(AT_FDCWD, "fstatat.new", &status, 0));
    SHOW(old_fxstatat(1, AT_FDCWD, "fstatat.old", &status, 0));
    SHOW(statx(AT_FDCWD, "statx.new", 0, STATX_TYPE, &extended));
    SHOW(open("open.new", read_only));
    SHOW(open64("open.64", read_only));
    SHOW(openat(AT_FDCWD, "openat.new", read_only));
    SHOW(creat("creat.new", 0640));
    SHOW(fstat(open("with-mode", O_WRONLY | O_CREAT, 0604), &status) ?: (int)status.st_mode);
    SHOW(fopen("fopen.new", "r") != NULL);
    SHOW(freopen("freopen.new", "r", stdin) != NULL);
    SHOW(opendir("opendir.new") != NULL);
    SHOW(realpath("realpath.new", resolved) != NULL);
    SHOW(inotify_add_watch(inotify_init(), "inotify_add_watch.new", IN_MODIFY));
}

SCENARIO(overflow)
{
    char small[16];

    SHOW(checked_realpath(".", small, sizeof small) != NULL);
}

SCENARIO(create_without_mode)
{
    SHOW(open("no-mode", creating));
}

/* `block FUNCTION PATH`, for a path on which the call does not return. */
SCENARIO(block)
{
    const char *function = arguments[0], *path = arguments[1];
    struct stat status;

    printf("pid %d\n", getpid());
    if (strcmp(function, "open") == 0)
        SHOW(open(path, O_RDONLY));
    if (strcmp(function, "stat") == 0)
        SHOW(stat(path, &status));
    if (strcmp(function, "realpath") == 0)
        SHOW(realpath(path, NULL) != NULL);
    if (strcmp(function, "inotify_add_watch") == 0)
        SHOW(inotify_add_watch(inotify_init(), path, IN_MODIFY));
}

int main(int argc, char **argv)
{
    return scenario_main(argc, argv);
}

#include "capture/shim_file.h"
#include "protocol.h"
#include "trace/bytes.h"
#include "trace/store.h"
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define SPECIAL_TO_LOADER ":$"

static char *installed_path(void)
{
    char program[PATH_MAX] = "";

    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0) {
        warn("cannot find the shim: /proc/self/exe");
        return NULL;
    }
    return xasprintf("%s/lib/fstrace/" SHIM_FILE_NAME, dirname(dirname(program)));
}

/* The copy gets its name only when it is whole. */
static bool copy_to(int store, const char *name, int original, size_t size)
{
    char *temporary = xasprintf("%s.%d", name, getpid());
    int copy = openat(store, temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRWXU);
    bool copied = copy >= 0 && sendfile(copy, original, NULL, size) == (ssize_t)size &&
                  renameat(store, temporary, store, name) == 0;

    if (!copied) {
        warn("cannot copy the shim to %s", store_path());
        unlinkat(store, temporary, 0);
    }
    close(copy);
    free(temporary);
    return copied;
}

static char *copy_in_store(int original, const struct stat *status)
{
    struct file_identity identity = file_identity_of(status);
    char name[NAME_MAX];
    int store = store_open();
    bool present;

    if (store < 0)
        return NULL;
    snprintf(name, sizeof name, "%016" PRIx64 "-" SHIM_FILE_NAME,
             hash_bytes(&identity, sizeof identity, 0));
    present =
        faccessat(store, name, F_OK, 0) == 0 || copy_to(store, name, original, status->st_size);
    close(store);
    return present ? xasprintf("%s/%s", store_path(), name) : NULL;
}

static char *loadable_path(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    char *loadable = NULL;
    struct stat status;

    if (fd < 0 || fstat(fd, &status) != 0)
        warn("cannot open the shim %s", path);
    else if (!strpbrk(path, SPECIAL_TO_LOADER))
        loadable = xstrdup(path);
    else if (!strpbrk(store_path(), SPECIAL_TO_LOADER))
        loadable = copy_in_store(fd, &status);
    else
        warnx("ld.so cannot load the shim from %s: set FSTRACE_DIR to a path without : or $", path);
    close(fd);
    return loadable;
}

const char *shim_file(void)
{
    static char *loadable;
    char *path = loadable ? NULL : installed_path();

    if (path)
        loadable = loadable_path(path);
    free(path);
    return loadable;
}

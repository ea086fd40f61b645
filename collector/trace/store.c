#include "trace/store.h"

#include "trace/memory.h"
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char *chosen_path(void)
{
    const char *chosen = getenv("FSTRACE_DIR");
    if (!chosen || !*chosen)
        return xasprintf("/var/tmp/fstrace-%u", geteuid());
    char *cwd = *chosen == '/' ? NULL : getcwd(NULL, 0);
    char *path = cwd ? xasprintf("%s/%s", cwd, chosen) : xstrdup(chosen);
    free(cwd);
    for (size_t end = strlen(path); end > 1 && path[end - 1] == '/'; end--)
        path[end - 1] = '\0';
    return path;
}

const char *store_path(void)
{
    static char *path;
    if (!path)
        path = chosen_path();
    return path;
}

static int make_directories(const char *path)
{
    char *way = xstrdup(path);
    for (char *slash = strchr(way + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(way, S_IRWXU);
        *slash = '/';
    }
    free(way);
    return mkdir(path, S_IRWXU);
}

static const char *objection_to(int directory)
{
    struct stat name;
    struct stat status;
    if (lstat(store_path(), &name) < 0 || fstat(directory, &status) < 0)
        return strerror(errno);
    if (name.st_uid != geteuid() && name.st_uid != 0)
        return "another user owns it";
    if (status.st_uid != geteuid())
        return "another user owns it";
    return status.st_mode & (S_IWGRP | S_IWOTH) ? "other users can write to it" : NULL;
}

int store_open(void)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
    int directory = open(store_path(), flags);
    if (directory < 0 && errno == ENOENT &&
        (make_directories(store_path()) == 0 || errno == EEXIST))
        directory = open(store_path(), flags);
    const char *objection = directory < 0 ? strerror(errno) : objection_to(directory);
    if (!objection)
        return directory;
    warnx("cannot use %s for traces: %s; FSTRACE_DIR names another directory", store_path(),
          objection);
    if (directory >= 0)
        close(directory);
    return -1;
}

#include "cli/launch.h"
#include "capture/shim_file.h"
#include "output/text.h"
#include "protocol.h"
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <paths.h>
#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_PATH "/bin:/usr/bin"

static long untraced_execve(const char *path, char *const argv[], char *const envp[])
{
    execve(path, argv, envp);
    return -errno;
}

static shim_execve_function *join(int channel_fd)
{
    const char *path = shim_file();
    void *shim = path ? dlopen(path, RTLD_NOW) : NULL;
    shim_join_function *shim_join = shim ? (shim_join_function *)dlsym(shim, SHIM_JOIN) : NULL;

    if (shim_join && shim_join(channel_fd))
        return (shim_execve_function *)dlsym(shim, SHIM_EXECVE);
    if (path)
        warnx("cannot start the shim: %s",
              shim_join ? "it cannot map the collector's memory, or is of another version"
                        : dlerror());
    return NULL;
}

/* A file in no format that the kernel knows is a shell script. Returns an errno. */
static int execute_file(shim_execve_function *execute, char *path, char **command)
{
    int error = (int)-execute(path, command, environ);
    char **argv = NULL;
    size_t count = 0;

    if (error != ENOEXEC)
        return error;
    ARRAY_PUSH(argv, count) = _PATH_BSHELL;
    ARRAY_PUSH(argv, count) = path;
    do
        ARRAY_PUSH(argv, count) = *++command;
    while (*command);
    error = (int)-execute(_PATH_BSHELL, argv, environ);
    free(argv);
    return error;
}

static bool search_goes_on(int error)
{
    return error == EACCES || error == ENOENT || error == ENOTDIR || error == ESTALE ||
           error == ENODEV || error == ETIMEDOUT;
}

static int search_path(shim_execve_function *execute, char **command)
{
    const char *path = getenv("PATH");
    const char *next = path ? path : DEFAULT_PATH;
    bool denied = false;
    int error;

    do {
        int length = (int)strcspn(next, ":");
        char *file = xasprintf("%.*s%s%s", length, next, length ? "/" : "", command[0]);

        error = execute_file(execute, file, command);
        denied |= error == EACCES;
        free(file);
        next += length;
    } while (search_goes_on(error) && *next++);
    return denied && search_goes_on(error) ? EACCES : error;
}

int launch(int channel_fd, char **command)
{
    shim_execve_function *execute = channel_fd < 0 ? untraced_execve : join(channel_fd);
    bool is_path = !*command[0] || strchr(command[0], '/');

    if (!execute)
        return EXIT_OWN_FAILURE;
    errno = is_path ? execute_file(execute, command[0], command) : search_path(execute, command);
    int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    const char *reason = strerror(errno);
    warnx("cannot run %s: %s", text_quoted(bytes_of(command[0])), reason);
    return status;
}

#include "support/scratch.h"

#include <criterion/criterion.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"

enum {
    NOBODY = 65534
};

struct deferred {
    void (*undo)(void *);
    void *object;
    struct deferred *earlier;
};

static struct deferred *latest;
static char root[PATH_MAX];
static bool keep;

void *scratch_defer(void (*undo)(void *), void *object)
{
    struct deferred *entry = malloc(sizeof *entry);

    cr_assert(entry && object, "out of memory");
    *entry = (struct deferred){undo, object, latest};
    latest = entry;
    return object;
}

char *fmt(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return scratch_defer(free, length < 0 ? NULL : text);
}

uid_t scratch_user(void)
{
    return geteuid() ? geteuid() : NOBODY;
}

void scratch_files_as_root(bool as_root)
{
    if (geteuid() != 0)
        return;
    setfsgid(as_root ? 0 : NOBODY);
    setfsuid(as_root ? 0 : NOBODY);
}

static const char *below_root(const char *name)
{
    cr_assert(root[0], "declare the suite with E2E_SUITE");
    return fmt("%s/%s", root, name);
}

const char *scratch_path(const char *name)
{
    return below_root(*name ? fmt("work/%s", name) : "work");
}

const char *scratch_aside(const char *suffix)
{
    static int serial;

    return below_root(fmt("aside/%d%s", ++serial, suffix));
}

static int create(const char *path, mode_t mode)
{
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/'))
        mkdir(fmt("%.*s", (int)(slash - path), path), 0755);

    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
    cr_assert(fd >= 0, "cannot create %s: %s", path, strerror(errno));
    return fd;
}

void scratch_write(const char *path, const char *text)
{
    int fd = create(path, 0644);

    cr_assert(write(fd, text, strlen(text)) == (ssize_t)strlen(text), "cannot write %s", path);
    close(fd);
}

char *scratch_read(const char *path, size_t *length)
{
    char *text, block[1 << 16];
    size_t size;
    FILE *memory = open_memstream(&text, &size);
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    cr_assert(fd >= 0 || errno == ENOENT || errno == ESRCH, "%s: %s", path, strerror(errno));
    for (ssize_t count; fd >= 0 && (count = read(fd, block, sizeof block)) > 0;)
        fwrite(block, 1, count, memory);
    if (fd >= 0)
        close(fd);
    fclose(memory);
    if (length)
        *length = size;
    return scratch_defer(free, text);
}

static int open_in_checkout(const char *path)
{
    scratch_files_as_root(true);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    scratch_files_as_root(false);
    return fd;
}

/* Returns NULL if there is no such source. */
static const char *stage(const char *source, const char *name)
{
    const char *copy = below_root(name);

    if (access(copy, F_OK) == 0)
        return copy;
    int from = open_in_checkout(source);
    if (from < 0)
        return NULL;

    int to = create(copy, 0755);
    ssize_t count;
    while ((count = sendfile(to, from, NULL, INT_MAX)) > 0)
        continue;
    cr_assert(count == 0, "cannot copy %s: %s", source, strerror(errno));
    close(from);
    close(to);
    return copy;
}

static const char *stage_required(const char *directory, const char *path, const char *name)
{
    const char *copy = stage(fmt("%s/%s", directory, path), name);

    cr_assert(copy, "there is no %s/%s", directory, path);
    return copy;
}

const char *built_file(const char *path)
{
    return stage_required(BUILD_DIR, path, path);
}

const char *checkout_file(const char *path)
{
    return stage_required(SOURCE_DIR, path, fmt("checkout/%s", path));
}

const char *fstrace_program(void)
{
    return built_file("bin/fstrace");
}

const char *fstrace_shim(void)
{
    return built_file("lib/fstrace/libfstrace.so");
}

static void stage_libraries(void)
{
    DIR *directory = fdopendir(open_in_checkout(SUBJECT_DIR));

    cr_assert(directory, "run `make subjects`");
    for (struct dirent *entry; (entry = readdir(directory));)
        if (strncmp(entry->d_name, "lib", 3) == 0)
            stage(fmt(SUBJECT_DIR "/%s", entry->d_name), fmt("subjects/%s", entry->d_name));
    closedir(directory);
}

const char *subject(const char *name)
{
    const char *missing = stage(fmt(SUBJECT_DIR "/%s.missing", name), fmt("missing/%s", name));

    if (missing)
        cr_skip_test("%s was not built: %s", name, strtok(scratch_read(missing, NULL), "\n"));
    stage_libraries();
    return stage_required(SUBJECT_DIR, name, fmt("subjects/%s", name));
}

const char *require_program(const char *name)
{
    char *rest = fmt(SYSTEM_PATH);

    for (const char *directory; (directory = strsep(&rest, ":"));) {
        const char *path = fmt("%s/%s", directory, name);

        if (faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) == 0)
            return path;
    }
    cr_skip_test("%s is not installed", name);
    return NULL;
}

void require_root(const char *purpose)
{
    if (geteuid() != 0)
        cr_skip_test("needs root %s", purpose);
}

void require_mount_namespace(void)
{
    static bool entered;

    if (entered)
        return;
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0)
        cr_skip_test("cannot have a mount namespace (it needs root): %s", strerror(errno));
    entered = true;
}

static void set_environment(void)
{
    static const char *const directories[][2] = {{"HOME", "home"}, {"TMPDIR", "tmp"}};

    clearenv();
    setenv("PATH", fmt("%s/bin:" SYSTEM_PATH, root), 1);
    setenv("LANG", "C.UTF-8", 1);
    setenv("FSTRACE_DIR", below_root("store"), 1);
    for (size_t i = 0; i < sizeof directories / sizeof *directories; i++) {
        mkdir(below_root(directories[i][1]), 0755);
        setenv(directories[i][0], below_root(directories[i][1]), 1);
    }
}

void scratch_enter(void)
{
    keep = getenv("FSTRACE_TEST_KEEP");
    umask(022);
    /* Orphans come to this process, so that none outlives the test. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    scratch_files_as_root(false);

    char *made = mkdtemp(fmt("/tmp/fstrace-test-XXXXXX"));
    cr_assert(made && realpath(made, root), "cannot make a directory: %s", strerror(errno));
    chmod(root, 0755);
    mkdir(below_root("aside"), 0755);
    mkdir(scratch_path(""), 0755);
    cr_assert(chdir(scratch_path("")) == 0);
    set_environment();

    /* Unit tests run without these. */
    stage(BUILD_DIR "/bin/fstrace", "bin/fstrace");
    stage(BUILD_DIR "/lib/fstrace/libfstrace.so", "lib/fstrace/libfstrace.so");
}

static void kill_children(void)
{
    DIR *processes = opendir("/proc");

    for (struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        siginfo_t unused;

        /* waitid fails for all but this process's own children. */
        if (pid > 0 && waitid(P_PID, pid, &unused, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0)
            kill(pid, SIGKILL);
    }
    if (processes)
        closedir(processes);
}

static void end_descendants(void)
{
    for (int round = 0; round < 2000; round++) {
        pid_t reaped;

        while ((reaped = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
            continue;
        if (reaped < 0)
            return;
        kill_children();
        usleep(5000);
    }
    cr_log_error("some of the test's processes could not be killed");
}

static void remove_root(void)
{
    char *const argv[] = {"sh", "-c",
                          "rm -rf --one-file-system \"$0\" 2>/dev/null || "
                          "{ chmod -R u+rwx \"$0\"; rm -rf --one-file-system \"$0\"; }",
                          root, NULL};
    char *const envp[] = {"PATH=" SYSTEM_PATH, NULL};
    pid_t pid;

    if (keep)
        cr_log_warn("kept %s", root);
    else if (posix_spawn(&pid, "/bin/sh", NULL, NULL, argv, envp) == 0)
        waitpid(pid, NULL, 0);
}

void scratch_leave(void)
{
    scratch_files_as_root(true);
    end_descendants();
    while (latest) {
        struct deferred entry = *latest;

        free(latest);
        latest = entry.earlier;
        entry.undo(entry.object);
    }
    if (root[0])
        remove_root();
}

void scratch_skip(const char *reason)
{
    char kept[512];

    snprintf(kept, sizeof kept, "%s", reason);
    scratch_leave();
    criterion_skip_test("%s", kept);
}

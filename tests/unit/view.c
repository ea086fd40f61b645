#include "support/resolving.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>

static void make_tree(void)
{
    scratch_enter();
    SH("mkdir -p real/sub; touch real/file; ln -s real link; ln -s real/sub deep; ln -s loop loop");
}

TestSuite(view, .init = make_tree, .fini = scratch_leave);

#define ASSERT_PATHS(resolving, named, target) \
    do { \
        struct resolution paths_ = (resolving); \
        cr_assert_str_eq(paths_.path.data, scratch_path(named), "path is %s", paths_.path.data); \
        ASSERT_LEADS(paths_, scratch_path(target)); \
    } while (0)

Test(view, keeps_symlinks_in_the_path_unless_dots_follow)
{
    ASSERT_PATHS(RESOLVE("./link//file"), "link/file", "real/file");
    ASSERT_PATHS(RESOLVE("link/sub/../file"), "link/file", "real/file");
    ASSERT_PATHS(RESOLVE("deep/../file"), "real/file", "real/file");
    ASSERT_PATHS(
        RESOLVE("../file", .start = scratch_path("real/sub"), .start_named = scratch_path("deep")),
        "real/file", "real/file");
    ASSERT_PATHS(RESOLVE("", .start = scratch_path("real"), .start_named = scratch_path("link")),
                 "link", "real");
    ASSERT_LEADS(RESOLVE("/../.."), "/");
}

Test(view, a_trailing_slash_follows_a_symlink)
{
    ASSERT_PATHS(RESOLVE("link", .no_follow = true), "link", "link");
    ASSERT_PATHS(RESOLVE("link/", .no_follow = true), "link", "real");
    ASSERT_PATHS(RESOLVE("link/.", .no_follow = true), "link", "real");
}

Test(view, goes_on_past_loops_and_missing_names)
{
    ASSERT_PATHS(RESOLVE("loop/x"), "loop/x", "loop/x");
    ASSERT_PATHS(RESOLVE("link/no/such"), "link/no/such", "real/no/such");
    ASSERT_PATHS(RESOLVE("gone/../link/file"), "link/file", "real/file");
    cr_assert(RESOLVE("link/no/such").missing);
    cr_assert_not(RESOLVE("link/file").missing);
    cr_assert(RESOLVE(fmt("%0300d", 0)).missing);
}

Test(view, a_refresh_shows_a_changed_symlink)
{
    ASSERT_LEADS(RESOLVE("link/file"), scratch_path("real/file"));
    SH("ln -sfn real/sub link");
    views_refresh();
    ASSERT_LEADS(RESOLVE("link/file"), scratch_path("real/sub/file"));
}

Test(view, the_start_can_act_as_the_root)
{
    SH("ln -s /sub real/absolute");
    const char *root = scratch_path("real");
    ASSERT_PATHS(RESOLVE("/absolute/x", .start = root, .in_root = true), "real/absolute/x",
                 "real/sub/x");
    ASSERT_PATHS(RESOLVE("../../file", .start = root, .in_root = true), "real/file", "real/file");
    ASSERT_LEADS(RESOLVE("absolute/x", .start = root), "/sub/x");
}

Test(view, follows_a_symlink_deeper_than_path_max)
{
    const char *name = fmt("%0200d", 0);
    const char *deep = scratch_path("real");
    int directory = open(deep, O_PATH);
    for (int i = 0; i < 50; i++) {
        cr_assert_eq(mkdirat(directory, name, 0755), 0);
        directory = openat(directory, name, O_PATH);
        deep = fmt("%s/%s", deep, name);
    }
    cr_assert_eq(symlinkat(scratch_path("real/file"), directory, "out"), 0);
    ASSERT_LEADS(RESOLVE("out", .start = deep), scratch_path("real/file"));
    ASSERT_LEADS(RESOLVE("out", .start = deep, .pending = true), scratch_path("real/file"));
}

Test(view, a_closed_directory_is_unverified_unless_it_stopped_the_subject)
{
    SH("chmod 0 real");
    cr_assert_not(RESOLVE("link/file", .error = EACCES).unverified);
    cr_assert(RESOLVE("link/file").unverified);
    SH("chmod 755 real");
}

Test(view, proc_self_stays_the_subjects)
{
    ASSERT_LEADS(RESOLVE("/proc/self/status"), "/proc/self/status");
    ASSERT_LEADS(RESOLVE("/proc/thread-self/comm"), "/proc/thread-self/comm");
    ASSERT_LEADS(RESOLVE("/proc/mounts"), "/proc/self/mounts");
    ASSERT_LEADS(RESOLVE("/proc/self/fd/3", .no_follow = true), "/proc/self/fd/3");
    ASSERT_LEADS(RESOLVE("/dev/fd/5"), "/proc/self/fd/5");
    cr_assert_not(RESOLVE("/proc/self/task/1/stat").missing);
}

Test(view, follows_the_links_of_a_process)
{
    const char *as_opened[] = {"/proc/self/fd/3",
                               "/dev/fd/4/file",
                               "/proc/thread-self/cwd/file",
                               "/proc/self/task/7/fd/4/file",
                               "/proc/thread-self/../../fd/3",
                               fmt("/proc/%d/fd/3", getpid())};
    for (size_t i = 0; i < COUNT_OF(as_opened); i++)
        ASSERT_PATHS(RESOLVE(as_opened[i]), "link/file", "real/file");
    const char *as_written[] = {"/dev/stdin", "/proc/self/exe",
                                fmt("/proc/self/root%s", scratch_path("link/file")),
                                fmt("/proc/%d/root%s", getpid(), scratch_path("link/file"))};
    for (size_t i = 0; i < COUNT_OF(as_written); i++) {
        ASSERT_LEADS(RESOLVE(as_written[i]), scratch_path("real/file"));
        cr_assert_str_eq(RESOLVE(as_written[i]).path.data, as_written[i]);
    }
    cr_assert(RESOLVE("/proc/self/fd/9/file").unverified);
    cr_assert(RESOLVE("/proc/1/cwd/file").unverified);
    cr_assert(RESOLVE(fmt("/proc/%d/fd/9", getpid()), .error = EACCES).unverified);
    cr_assert_not(RESOLVE("/proc/99999999/root/.", .error = EACCES).unverified);
    cr_assert_not(RESOLVE("/proc/self/fd/9", .error = ENOENT).unverified);
    cr_assert(RESOLVE("/proc/self/map_files/1000-2000").unverified);
}

static void note_symlink(void *context, struct bytes link, struct bytes target)
{
    char **notes = context;
    *notes = fmt("%s%s>%s;", *notes, link.data, target.data);
}

Test(view, tells_of_symlinks_every_time)
{
    char *notes = "";
    struct lookup lookup = {.name = bytes_of(scratch_path("link/file")),
                            .follow = true,
                            .returned = true,
                            .on_symlink = note_symlink,
                            .context = &notes};
    struct resolution resolution;
    view_resolve(view_open(0), &lookup, &resolution);
    view_resolve(view_open(0), &lookup, &resolution);
    cr_assert_str_eq(notes, fmt("%s>real;%s>real;", scratch_path("link"), scratch_path("link")));
}

/* Few names, so that most random paths lead somewhere. */
static const char *random_path(unsigned *seed, const char *top, int most_names)
{
    static const char *const names[] = {"a", "b", "c", "d", "a", "b", "c", "d", "..", ".", ""};
    const char *path = rand_r(seed) % 4 ? "." : top;
    for (int left = 1 + rand_r(seed) % most_names; left > 0; left--)
        path = fmt("%s/%s", path, names[rand_r(seed) % COUNT_OF(names)]);
    return path;
}

static void make_random_tree(unsigned *seed, const char *top, const char *path, int depth)
{
    cr_assert_eq(mkdir(path, 0755), 0);
    for (const char *name = "abcd"; *name; name++) {
        const char *child = fmt("%s/%c", path, *name);
        int choice = rand_r(seed) % 10;
        if (depth > 0 && (choice < 5 || *name == 'a'))
            make_random_tree(seed, top, child, depth - 1);
        else if (choice < 8)
            cr_assert_eq(symlink(random_path(seed, top, 3), child), 0);
        else if (choice < 9)
            scratch_write(child, "");
    }
}

/* True if the kernel found the file. */
static bool agrees_with_kernel(const char *top, const char *name, bool no_follow, bool pending)
{
    int fd = open(name, O_PATH | (no_follow ? O_NOFOLLOW : 0));
    int error = fd < 0 ? errno : 0;
    struct resolution found =
        RESOLVE(name, .start = top, .no_follow = no_follow, .pending = pending);
    if (fd < 0) {
        cr_assert(error != ENOENT || no_follow || found.missing, "%s is missing", name);
        return false;
    }
    char real[PATH_MAX] = "";
    cr_assert_gt(readlink(fmt("/proc/self/fd/%d", fd), real, sizeof real), 0);
    close(fd);
    if (strcmp(found.real.data, real) != 0 || found.missing || found.unverified)
        cr_assert_fail("%s from %s gave %s, not %s", name, top, found.real.data, real);
    struct stat named;
    struct stat reached;
    bool same = fstatat(AT_FDCWD, found.path.data, &named, 0) == 0 &&
                fstatat(AT_FDCWD, real, &reached, 0) == 0 && named.st_ino == reached.st_ino;
    cr_assert(same || no_follow, "%s is not %s", found.path.data, name);
    return true;
}

static void compare_random_trees(const char *base, unsigned trees)
{
    for (unsigned tree = 1; tree <= trees; tree++) {
        unsigned seed = tree;
        const char *top = fmt("%s/%u", base, tree);
        make_random_tree(&seed, top, top, 3);
        cr_assert_eq(chdir(top), 0);
        views_refresh();
        int found = 0;
        for (int i = 0; i < 400; i++) {
            if (i % 50 == 0)
                views_refresh();
            found += agrees_with_kernel(top, random_path(&seed, top, 6), rand_r(&seed) % 3 == 0,
                                        i % 40 == 0);
        }
        cr_assert_gt(found, 40);
    }
}

Test(view, agrees_with_the_kernel_on_random_trees)
{
    compare_random_trees(scratch_path("real"), 30);
}

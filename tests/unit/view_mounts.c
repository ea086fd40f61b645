#include "support/resolving.h"

#include <dirent.h>
#include <errno.h>
#include <sys/mount.h>

E2E_SUITE(view_mounts);

static int count_descriptors(void)
{
    scratch_files_as_root(true);
    DIR *directory = opendir("/proc/self/fd");
    int count = 0;
    while (readdir(directory))
        count++;
    closedir(directory);
    scratch_files_as_root(false);
    return count;
}

static int count_requests(const struct slow_mount *mount)
{
    int count = 0;
    for (const char *text = slow_mount_requests(mount); *text; text++)
        count += *text == '\n';
    return count;
}

Test(view_mounts, follows_symlinks_on_a_healthy_fuse_mount)
{
    struct slow_mount *mount = SLOW_MOUNT(.delay_ms = -1);
    SH("mkdir %s/home; ln -s %s %s/home/out; ln -s %s/home in", mount->backing,
       scratch_path("real"), mount->backing, mount->point);
    ASSERT_LEADS(RESOLVE("in/out/file"), scratch_path("real/file"));
    struct resolution inside = RESOLVE("in/none");
    cr_assert(inside.missing && !inside.unverified);
    cr_assert_eq(inside.mount->class, MOUNT_FUSE);
    cr_assert_str_eq(inside.mount->point.data, mount->point);
}

Test(view_mounts, asks_a_dead_mount_nothing_for_a_pending_call)
{
    struct slow_mount *mount = SLOW_MOUNT(.delay_ms = 0);
    SH("ln -s %s/market link", mount->point);
    int before = count_requests(mount);
    struct resolution found = RESOLVE("link/a", .pending = true);
    cr_assert_str_eq(found.real.data, fmt("%s/market/a", mount->point));
    cr_assert(found.unverified);
    cr_assert_str_eq(found.mount->type.data, SLOW_MOUNT_TYPE);
    cr_assert(RESOLVE("a", .start = mount->point, .pending = true).unverified);
    cr_assert_eq(count_requests(mount), before);
}

Test(view_mounts, asks_a_dead_mount_once_and_again_when_it_recovers)
{
    struct slow_mount *mount = SLOW_MOUNT(.delay_ms = 0);
    SH("ln -s %s %s/out; ln -s real link", scratch_path("real"), mount->backing);
    int before = count_requests(mount);
    for (int i = 0; i < 100; i++) {
        cr_assert(RESOLVE(fmt("%s/%d/x", mount->point, i)).unverified);
        views_refresh();
    }
    cr_assert_leq(count_requests(mount), before + 1);
    ASSERT_LEADS(RESOLVE("link", .pending = true), scratch_path("real"));
    slow_mount_release(mount);
    WAIT_UNTIL((views_refresh(), !RESOLVE("out", .start = mount->point).unverified));
    ASSERT_LEADS(RESOLVE("out", .start = mount->point), scratch_path("real"));
}

Test(view_mounts, does_not_queue_behind_another_waiter)
{
    struct slow_mount *mount = SLOW_MOUNT(.name = "stuck");
    const char *path = fmt("%s/stuck", mount->point);
    START(ARGS("stat", path));
    WAIT_UNTIL(strstr(slow_mount_requests(mount), "stuck"));
    cr_assert(RESOLVE(path, .pending = true).unverified);
    cr_assert(RESOLVE(path).unverified);
}

static void mount_as_root(const char *source, const char *point, const char *type, int flags)
{
    scratch_files_as_root(true);
    cr_assert_eq(mount(source, point, type, flags, NULL), 0, "%s", strerror(errno));
    scratch_files_as_root(false);
}

Test(view_mounts, does_not_cross_a_dead_mount_to_reach_a_local_one)
{
    struct slow_mount *fuse = SLOW_MOUNT(.name = "way");
    SH("mkdir -p %s/point", fuse->backing);
    mount_as_root("tmpfs", fmt("%s/point", fuse->point), "tmpfs", 0);
    cr_assert_not(RESOLVE("point/x", .start = fuse->point).unverified);
    kill(fuse->server->pid, SIGSTOP);
    WAIT_UNTIL(process_state(fuse->server->pid) == 'T');
    views_refresh();
    struct resolution found = RESOLVE("point/y", .start = fuse->point);
    cr_assert(found.unverified);
    cr_assert_str_eq(found.mount->type.data, "tmpfs");
}

Test(view_mounts, does_not_enter_a_dead_mount_that_is_newer_than_the_table)
{
    require_mount_namespace();
    SH("mkdir point");
    RESOLVE("point");
    SLOW_MOUNT(.point = scratch_path("point"));
    struct resolution found = RESOLVE("point/a/b");
    cr_assert(found.unverified);
    cr_assert_eq(found.mount->class, MOUNT_FUSE);
}

Test(view_mounts, a_new_bind_mount_leads_to_its_source_and_can_be_unmounted)
{
    require_mount_namespace();
    SH("mkdir secret point; ln -s file secret/link");
    RESOLVE("point");
    mount_as_root("secret", "point", NULL, MS_BIND);
    views_refresh();
    ASSERT_LEADS(RESOLVE("point/link"), scratch_path("secret/file"));
    ASSERT_LEADS(RESOLVE("point/x", .pending = true), scratch_path("secret/x"));
    cr_assert_eq(umount("point"), 0);
    views_refresh();
    ASSERT_LEADS(RESOLVE("point/link"), scratch_path("point/link"));
}

static pid_t await_pid(struct job *job)
{
    job_await_output(job, "\n");
    return (pid_t)strtol(job_output(job), NULL, 10);
}

static void require_user_namespaces(void)
{
    if (RUN(require_program("unshare"), "-rm", "true")->code != 0)
        cr_skip_test("user namespaces are not allowed");
}

Test(view_mounts, a_sandbox_is_resolved_after_it_has_ended)
{
    require_user_namespaces();
    SH("mkdir secret; ln -s /data/file secret/link");
    RESOLVE("secret");
    int descriptors = count_descriptors();
    struct job *job =
        START(ARGS(require_program("bwrap"), "--ro-bind", "/", "/host", "--ro-bind", "/usr", "/usr",
                   "--symlink", "host/bin", "/bin", "--symlink", "host/lib", "/lib", "--symlink",
                   "host/lib64", "/lib64", "--bind", "secret", "/data", "--tmpfs", "/tmp",
                   "--symlink", "../data", "/tmp/way", "sh", "-c", "echo $$; exec sleep 1000"));
    pid_t pid = await_pid(job);
    struct view *view = view_open(pid);
    cr_assert(view && view == view_open(pid) && view != view_open(0));
    view_release(view);
    kill(pid, SIGKILL);
    job_wait(job);
    views_refresh();
    struct resolution found = RESOLVE("/tmp/way/link", .view = view);
    ASSERT_LEADS(found, scratch_path("secret/file"));
    cr_assert_str_eq(found.inner.data, "/data/file");
    cr_assert_str_eq(found.path.data, "/tmp/way/link");
    ASSERT_LEADS(RESOLVE("/tmp/private", .view = view), "/tmp/private");
    ASSERT_LEADS(RESOLVE("/host/usr", .view = view), "/usr");
    view_release(view);
    cr_assert_eq(count_descriptors(), descriptors);
}

/* Runs `script` with a private mount at "jail", where a shell and the symlink a -> /b are. */
static struct job *start_in_namespace(const char *script)
{
    require_user_namespaces();
    SH("mkdir jail; mkfifo go; cp %s sh", require_program("busybox"));
    if (RUN("ldd", "sh")->code == 0)
        cr_skip_test("busybox is not static");
    return START(ARGS("unshare", "-rm", "sh", "-ec",
                      fmt("PATH=$PATH:/usr/sbin; exec 3<>go; mount -t tmpfs jail jail; cp sh jail; "
                          "ln -s /b jail/a; %s",
                          script)));
}

static void say_go(void)
{
    SH("echo > go");
}

Test(view_mounts, a_chroot_bounds_paths_and_can_be_unmounted)
{
    struct job *job = start_in_namespace(
        "chroot jail /sh -c 'echo $$; read go <&3'; umount jail; echo unmounted");
    pid_t pid = await_pid(job);
    scratch_files_as_root(true);
    struct view *view = view_open(pid);
    cr_assert(view);
    struct resolution found = RESOLVE("../../a/x", .view = view, .start = "/");
    cr_assert_str_eq(found.inner.data, "/b/x");
    ASSERT_LEADS(found, scratch_path("jail/b/x"));
    scratch_files_as_root(false);
    say_go();
    job_await_output(job, "unmounted");
    view_release(view);
}

Test(view_mounts, follows_pivot_root)
{
    struct job *job = start_in_namespace(
        "mkdir jail/old; cd jail; exec /bin/sh -c 'echo $$; read go <&3; pivot_root . old; "
        "echo pivoted; read go <&3'");
    pid_t pid = await_pid(job);
    scratch_files_as_root(true);
    struct view *view = view_open(pid);
    ASSERT_LEADS(RESOLVE("/a", .view = view), "/a");
    scratch_files_as_root(false);
    say_go();
    job_await_output(job, "pivoted");
    scratch_files_as_root(true);
    views_refresh();
    ASSERT_LEADS(RESOLVE("/a", .view = view), "/b");
    ASSERT_LEADS(RESOLVE("/old/etc", .view = view), "/etc");
    cr_assert_eq(view_open(pid), view);
}

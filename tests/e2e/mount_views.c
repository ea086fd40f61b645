/* Rules meet the files behind a subject's own mounts, and its unmounting is not disturbed. */
#include "support/e2e.h"

static void make_secret(void)
{
    scratch_enter();
    if (RUN(require_program("unshare"), "-rm", "true")->code != 0)
        cr_skip_test("user namespaces are not allowed");
    SH("mkdir secret point; echo text > secret/file; ln -s file secret/link");
}

TestSuite(mount_views, .init = make_secret, .fini = scratch_leave);

static void assert_reads_secret(struct job *job, const char *as)
{
    cJSON *log = log_of(job_expect(job, 0)->trace);
    ASSERT_ONCE(log, .kind = "read", .path = as, .real = scratch_path("secret/file"));
    job_expect(FSTRACE("check", "--deny", "read:secret/file", job->trace), 1);
    job_expect(FSTRACE("check", "--deny", "elsewhere/**", job->trace), 0);
}

static struct job *in_namespace(const char *script)
{
    /* The copies are not set-id, and so are traced. */
    SH("mkdir tools; cp %s %s tools", require_program("mount"), require_program("umount"));
    return TRACED("unshare", "-rm", "sh", "-ec", fmt("PATH=$PWD/tools:$PATH; %s", script));
}

Test(mount_views, bubblewrap_binds_under_another_name)
{
    assert_reads_secret(TRACED(require_program("bwrap"), "--unshare-all", "--ro-bind", "/", "/",
                               "--tmpfs", "/mnt", "--bind", "secret", "/mnt/data", "--symlink",
                               "data", "/mnt/way", "cat", "/mnt/way/link"),
                        "/mnt/way/link");
}

Test(mount_views, a_bind_mount_is_gone_a_moment_later)
{
    assert_reads_secret(in_namespace("mount --bind secret point; cat point/link; umount point"),
                        "*/point/link");
}

Test(mount_views, a_directory_above_a_bind_mount_is_renamed)
{
    SH("mkdir point/inner");
    assert_reads_secret(
        in_namespace("mount --bind secret point/inner; mv point moved; cat moved/inner/link"),
        "*/moved/inner/link");
}

Test(mount_views, unmounting_straight_after_use_never_fails)
{
    job_expect(in_namespace("for i in $(seq 40); do mount -t tmpfs t point; ln -s a point/b; [ ! "
                            "-e point/b/c ]; umount point; done"),
               0);
}

Test(mount_views, a_symlink_on_a_slow_mount_is_followed_once_the_call_returns)
{
    struct slow_mount *mount = SLOW_MOUNT(.delay_ms = 120, .operations = "readlink");

    SH("ln -s %s %s/way", scratch_path("secret/file"), mount->backing);
    assert_reads_secret(TRACED("cat", fmt("%s/way", mount->point)), "*/way");
}

Test(mount_views, a_read_through_a_new_overlay_never_passes)
{
    struct job *job =
        in_namespace("mount -t overlay o -o lowerdir=secret:tools point; cat point/file");

    if (job->code != 0)
        cr_skip_test("this user may not mount an overlay: %s", job->err);
    job_expect(FSTRACE("check", "--deny", "read:secret/file", job->trace), 3);
    job_expect(FSTRACE("check", "--deny", "delete:secret/file", job->trace), 0);
}

Test(mount_views, a_chroot_in_a_private_mount)
{
    const char *script =
        "mount -t tmpfs t point; mkdir point/data; cp %s point/cat; ln -s /data point/way; "
        "mount --bind secret point/data; /usr/sbin/chroot point /cat /../way/link; umount "
        "point/data point";
    const char *busybox = require_program("busybox");
    if (RUN("ldd", busybox)->code == 0)
        cr_skip_test("busybox is not static");
    assert_reads_secret(in_namespace(fmt(script, busybox)), "/way/link");
}

Test(mount_views, an_ended_sandbox_is_let_go)
{
    const char *script = "for i in 1 2 3; do unshare -rm sh -c 'mount -t tmpfs t point; cd point; "
                         "ls'; done; echo done; exec sleep 1000";
    struct job *job = START_TRACED(ARGS("sh", "-c", script));
    job_await_output(job, "done");
    WAIT_UNTIL(strcmp(SH("ls -l /proc/%d/fd | grep -c mnt:", job->pid)->out, "1\n") == 0);
}

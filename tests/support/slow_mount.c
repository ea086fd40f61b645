#include "support/slow_mount.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>

#define READY "ready\n"

static void detach(void *point)
{
    umount2(point, MNT_DETACH | UMOUNT_NOFOLLOW);
}

struct slow_mount *slow_mount_start(struct slow_mount_options options)
{
    struct slow_mount *mount = scratch_defer(free, calloc(1, sizeof *mount));
    const char *server = subject("slowfs");

    require_mount_namespace();
    mount->point = options.point ? options.point : scratch_aside(".mount");
    mount->backing = scratch_aside(".backing");
    mkdir(mount->point, 0755);
    mkdir(mount->backing, 0755);
    mount->server =
        START(ARGS(server, mount->point, mount->backing, fmt("%d", scratch_user()),
                   options.deaf ? "deaf" : fmt("%d", options.delay_ms),
                   options.operations ? options.operations : "", options.name ? options.name : ""),
              .as_root = true, .seconds = 3600);
    scratch_defer(detach, fmt("%s", mount->point));

    WAIT_UNTIL(!job_running(mount->server) || strstr(job_output(mount->server), READY));
    if (mount->server->ended)
        cr_skip_test("cannot mount FUSE: %s", mount->server->err);
    return mount;
}

const char *slow_mount_requests(const struct slow_mount *mount)
{
    return job_output(mount->server) + strlen(READY);
}

void slow_mount_release(struct slow_mount *mount)
{
    if (job_running(mount->server))
        kill(mount->server->pid, SIGUSR1);
}

void slow_mount_abort(struct slow_mount *mount)
{
    job_kill(mount->server, SIGKILL);
}

#include "host/examine/scene.h"

#include <sys/stat.h>

static void conclude(cJSON *evidence, const char *on, const char *cause)
{
    put_text(evidence, "on", on);
    put_text(evidence, "cause", cause);
}

static const char *silent_server(const cJSON *mount, enum wait_class wait)
{
    if (wait == WAIT_QUEUE)
        return "an earlier call on this mount has not been answered, and this one is queued";
    if (wait == WAIT_AUTOFS || text_in_is(mount, "class", "autofs"))
        return "the automounter has not answered";
    if (wait == WAIT_FUSE || text_in_is(mount, "class", "fuse"))
        return "the FUSE server has not answered";
    if (bytes_start_with(bytes_of(text_in(mount, "type")), bytes_of("nfs")))
        return "the NFS server has not answered";
    return "the file server has not answered";
}

void explain_record(cJSON *evidence)
{
    unsigned kinds = kinds_in(evidence);
    if (member_of(evidence, "retries") && !(kinds & KIND_LOCK))
        conclude(evidence, "lock", "the lock file exists, so each attempt to create it fails");
    else if (kinds & KIND_LOCK)
        conclude(evidence, "lock", "the lock is held elsewhere");
    else if (names_remote_mount(evidence))
        conclude(evidence, "mount", silent_server(member_of(evidence, "mount"), WAIT_UNKNOWN));
    else if (kinds & KIND_CONNECT)
        conclude(evidence, "socket", "the socket's server is not accepting connections");
    else
        conclude(evidence, "file", "the call has not returned");
}

static void explain_mount(struct scene *scene)
{
    const char *cause = silent_server(member_of(scene->evidence, "mount"), scene->wait);
    bool hard = scene->mount && strstr(scene->mount->options.data, ",hard,");
    if (hard && scene->wait != WAIT_QUEUE)
        cause = "the NFS server has not answered, and a hard mount waits for ever";
    conclude(scene->evidence, "mount", cause);
    if (scene->wait == WAIT_QUEUE)
        put_member(scene->evidence, "queued", cJSON_CreateTrue());
    find_server(scene);
}

static void explain_lock(struct scene *scene)
{
    find_lock_holder(scene);
    int64_t holder = number_in(member_of(scene->evidence, "holder"), "pid");
    const char *cause = "the lock is held by another process";
    if (strstr(scene->task.wchan, "lease"))
        cause = "another process has a lease on the file";
    else if (holder == scene->task.pid)
        cause = "the lock is held by this very process, through another descriptor";
    else if (!holder)
        cause = "the lock is held by a process that cannot be seen from here";
    conclude(scene->evidence, "lock", cause);
}

static void explain_fifo(struct scene *scene)
{
    unsigned kinds = kinds_in(scene->evidence);
    const struct call *row = table_call_of(&scene->call);
    bool opens = scene->wait == WAIT_FIFO_PEER || (row && row->action == ACTION_OPEN);
    const char *cause = kinds == KIND_WRITE ? "the FIFO has no reader" : "the FIFO has no writer";
    if (!kinds)
        cause = "the FIFO has nobody at its other end";
    if (!opens) {
        find_fifo_peer(scene);
        cause = kinds == KIND_WRITE ? "the FIFO is full: its reader is not reading"
                                    : "the FIFO is empty: its writer is not writing";
    }
    conclude(scene->evidence, "fifo", cause);
}

static void explain_local(struct scene *scene)
{
    if (S_ISCHR(scene->type) || S_ISBLK(scene->type))
        conclude(scene->evidence, "device", "the device is not ready");
    else if (strstr(scene->task.wchan, "percpu_rwsem"))
        conclude(scene->evidence, "mount", "the filesystem is frozen");
    else if (scene->wait == WAIT_QUEUE)
        conclude(scene->evidence, "file", "another thread is in a call on this file or directory");
    else if (scene->task.state == 'D' && scene->mount)
        conclude(scene->evidence, "mount", "the filesystem or its disk has not answered");
    else if (scene->task.state == 'D')
        conclude(scene->evidence, "file", "the thread sleeps in the kernel, as it does for a disk");
    else
        explain_record(scene->evidence);
}

/* "no" is said only of a thread that has already been sent the signal, or is in a queue. */
static const char *killability(const struct scene *scene)
{
    const struct task *task = &scene->task;
    enum mount_class class = scene->mount ? scene->mount->facts.class : MOUNT_LOCAL;
    if (task->kill_pending || strcmp(task->wchan, "d_alloc_parallel") == 0 ||
        strcmp(task->wchan, "fuse_lock_inode") == 0)
        return "no";
    if (scene->wait == WAIT_PAGE || scene->wait == WAIT_QUEUE)
        return "maybe";
    if (scene->wait == WAIT_FUSE || (class == MOUNT_FUSE && waits_on_mount(scene->evidence)))
        return "maybe";
    if (task->state != 'D' || scene->wait == WAIT_AUTOFS || strstr(task->wchan, "killable"))
        return "yes";
    return "maybe";
}

void explain(struct scene *scene)
{
    enum wait_class wait = scene->wait;
    bool on_server = waits_on_server(scene);
    bool locks = kinds_in(scene->evidence) & KIND_LOCK;
    if (member_of(scene->evidence, "retries") && !locks)
        explain_record(scene->evidence);
    else if (!on_server && (wait == WAIT_LOCK || locks))
        explain_lock(scene);
    else if (wait == WAIT_FIFO_PEER || wait == WAIT_PIPE || S_ISFIFO(scene->type))
        explain_fifo(scene);
    else if (on_server || names_remote_mount(scene->evidence))
        explain_mount(scene);
    else
        explain_local(scene);
    put_text(scene->evidence, "killable", killability(scene));
}

#include "host/examine/scene.h"

#include "host/view.h"
#include "operands.h"
#include "trace/meaning.h"
#include <bsd/string.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

enum {
    CANDIDATE_LIMIT = 8
};

void forget_file(struct scene *scene)
{
    static const char *const keys[] = {"path", "real", "mount", "symlinks"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        put_member(scene->evidence, keys[i], NULL);
    scene->mount = NULL;
    scene->inner[0] = '\0';
    scene->reachable = false;
    scene->type = 0;
    scene->inode = 0;
}

static void take_mount(struct scene *scene, const struct mount *mount)
{
    scene->mount = mount;
    put_mount(scene->evidence, "mount", mount ? &mount->facts : NULL);
}

static void send_status(void *path, int output)
{
    struct statx status;
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, STATX_TYPE, &status) == 0)
        send_answer(output, &status, sizeof status);
}

static void take_status(struct scene *scene, const char *path)
{
    struct buffer answer = {0};
    struct statx status;
    if (run_warily(send_status, (void *)path, &answer) && answer.length == sizeof status) {
        memcpy(&status, answer.data, sizeof status);
        scene->type = status.stx_mode & S_IFMT;
        scene->inode = scene->inode ? scene->inode : status.stx_ino;
    }
    buffer_free(&answer);
}

static bool way_is_local(const struct mount *mount)
{
    while (mount && !mount_is_remote(mount))
        mount = mount->beneath;
    return !mount;
}

static void note_symlink(void *context, struct bytes link, struct bytes target)
{
    struct scene *scene = context;
    cJSON *item = add_item(scene->evidence, "symlinks", NULL);
    put_text(item, "path", strndupa(link.data, link.length));
    put_text(item, "target", strndupa(target.data, target.length));
}

/* Leaves the evidence's names alone. */
static bool walk(struct scene *scene, struct lookup lookup, struct resolution *found)
{
    struct view *view = scene->mounts ? view_open(scene->task.tid) : NULL;
    if (!view)
        return false;
    lookup.on_symlink = note_symlink;
    lookup.context = scene;
    put_member(scene->evidence, "symlinks", NULL);
    view_resolve(view, &lookup, found);
    strlcpy(scene->inner, found->inner.data, sizeof scene->inner);
    scene->mount = mounts_find(scene->mounts, found->inner);
    scene->reachable = !found->unverified && scene->mount && way_is_local(scene->mount);
    return true;
}

static void look_up(struct scene *scene)
{
    if (!scene->reachable)
        return;
    char *path = xasprintf("%s%s", PROC_PATH(scene->task.tid, "root"), scene->inner);
    take_status(scene, path);
    free(path);
}

void locate_recorded(struct scene *scene)
{
    struct lookup lookup = {.name = bytes_of(text_in(scene->evidence, "path"))};
    struct resolution found;
    if (!bytes_start_with(lookup.name, bytes_of("/")) || !walk(scene, lookup, &found))
        return;
    /* Where the call led shows whether it follows a symlink as its last name. */
    lookup.follow = !text_in_is(scene->evidence, "real", found.real.data);
    if (lookup.follow)
        walk(scene, lookup, &found);
    else
        scene->reachable &= !found.missing;
    if (!member_of(scene->evidence, "mount"))
        take_mount(scene, scene->mount);
    /* Looking up a symlink that the call does not follow would follow it. */
    scene->reachable &= lookup.follow || (kinds_in(scene->evidence) & ~(KIND_PROBE | KIND_DELETE));
    look_up(scene);
}

static void take_path(struct scene *scene, const char *link)
{
    strlcpy(scene->inner, link, sizeof scene->inner);
    put_text(scene->evidence, "path", link);
    put_text(scene->evidence, "real", link);
}

bool locate_descriptor(struct scene *scene, int fd)
{
    pid_t tid = scene->task.tid;
    char link[PATH_MAX];
    forget_file(scene);
    if (!proc_target(PROC_PATH(tid, "fd/%d", fd), link) || link[0] != '/')
        return false;
    take_path(scene, link);
    const char *facts = proc_text(PROC_PATH(tid, "fdinfo/%d", fd));
    long long mount_id = proc_number(facts, "mnt_id:");
    scene->inode = proc_field(facts, "ino:") ? (ino_t)proc_number(facts, "ino:") : 0;
    for (size_t i = 0; scene->mounts && i < scene->mounts->count; i++)
        if (scene->mounts->all[i].id == mount_id)
            take_mount(scene, &scene->mounts->all[i]);
    /* A mount that is not listed was detached, which is just what people do to a dead one. */
    if (scene->mount && !mount_is_remote(scene->mount))
        take_status(scene, PROC_PATH(tid, "fd/%d", fd));
    return true;
}

static bool read_operand(void *context, void *to, uint64_t from, size_t size)
{
    const struct scene *scene = context;
    return task_read_memory(scene->task.tid, from, to, size) == size;
}

static void locate_name(struct scene *scene, int fd, const char *name, bool follow)
{
    pid_t tid = scene->task.tid;
    char start[PATH_MAX];
    proc_target(fd == AT_FDCWD ? PROC_PATH(tid, "cwd") : PROC_PATH(tid, "fd/%d", fd), start);
    struct lookup lookup = {{bytes_of(start), bytes_of(start)}, bytes_of(name), .follow = follow};
    struct resolution found;
    forget_file(scene);
    put_text(scene->evidence, "path", name);
    if ((name[0] != '/' && start[0] != '/') || !walk(scene, lookup, &found))
        return;
    put_text(scene->evidence, "path", found.path.data);
    put_text(scene->evidence, "real", found.real.data);
    take_mount(scene, scene->mount);
    scene->reachable &= follow;
    look_up(scene);
}

static void locate_operand(struct scene *scene, const struct call *row,
                           const struct operands *operands, int index)
{
    char name[OPERAND_PATH_LIMIT + 1] = "";
    uint64_t address = operands->path[index];
    if (address && task_read_memory(scene->task.tid, address, name, operands->path_limit) == 0)
        note_unreadable(scene->evidence, "its memory", EPERM);
    else if (name[0] || operands->fd[index] == AT_FDCWD)
        locate_name(scene, operands->fd[index], name, call_follows(row, operands->flags, index));
    else
        locate_descriptor(scene, operands->fd[index]);
    put_kinds(scene->evidence, call_kinds(row, operands->flags, index));
}

bool locate_operands(struct scene *scene)
{
    const struct call *row = table_call_of(&scene->call);
    struct operands operands;
    if (!row || row->action > ACTION_FCNTL ||
        !operands_of(row, scene->call.args, read_operand, scene, &operands))
        return false;
    if (row->kinds[1])
        locate_operand(scene, row, &operands, 1);
    if (!row->kinds[1] || !mount_is_remote(scene->mount))
        locate_operand(scene, row, &operands, 0);
    return true;
}

static const struct mount *remote_mount_of(const struct scene *scene, dev_t device)
{
    for (size_t i = 0; scene->mounts && i < scene->mounts->count; i++)
        if (scene->mounts->all[i].device == device && mount_is_remote(&scene->mounts->all[i]))
            return &scene->mounts->all[i];
    return NULL;
}

static void add_candidate(struct scene *scene, const char *path)
{
    const cJSON *candidates = member_of(scene->evidence, "candidates");
    const cJSON *item;
    cJSON_ArrayForEach (item, candidates)
        if (text_in_is(item, "path", path))
            return;
    if (cJSON_GetArraySize(candidates) < CANDIDATE_LIMIT)
        put_text(add_item(scene->evidence, "candidates", NULL), "path", path);
}

/* True if there was just one, which is then no longer listed as a candidate. */
static bool settle_candidates(struct scene *scene)
{
    bool single = cJSON_GetArraySize(member_of(scene->evidence, "candidates")) == 1;
    if (single)
        put_member(scene->evidence, "candidates", NULL);
    return single;
}

/* The kernel does not show the address of a fault, only that of the instruction. */
void locate_mapping(struct scene *scene)
{
    struct buffer maps = {0};
    if (!proc_read_warily(PROC_PATH(scene->task.tid, "maps"), &maps))
        note_unreadable(scene->evidence, "its mappings", ETIMEDOUT);
    char *rest = buffer_string(&maps);
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *path = strchr(line, '/');
        char *field = strchr(line, ':');
        if (!path || !field)
            continue;
        while (field > line && *field != ' ')
            field--;
        unsigned long high = strtoul(field, &field, 16);
        const struct mount *mount =
            remote_mount_of(scene, makedev(high, strtoul(field + 1, 0, 16)));
        if (!mount)
            continue;
        add_candidate(scene, path);
        bool runs_here = strtoull(line, &field, 16) <= scene->call.pc &&
                         scene->call.pc < strtoull(field + 1, NULL, 16);
        if (!scene->mount || runs_here) {
            take_path(scene, path);
            take_mount(scene, mount);
        }
    }
    settle_candidates(scene);
    buffer_free(&maps);
}

static bool can_cause(const struct scene *scene, const struct mount *mount)
{
    switch (scene->wait) {
    case WAIT_AUTOFS:
        return mount->facts.class == MOUNT_AUTOFS;
    case WAIT_FUSE:
        return mount->facts.class == MOUNT_FUSE;
    case WAIT_NETWORK:
        return mount->facts.class == MOUNT_NETWORK;
    default:
        return mount_is_remote(mount);
    }
}

static bool is_idle_fuse(const struct mount *mount)
{
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/sys/fs/fuse/connections/%u/waiting", minor(mount->device));
    const char *waiting = mount->facts.class == MOUNT_FUSE ? proc_text(path) : NULL;
    return waiting && *waiting == '0';
}

static void guess_mount(struct scene *scene)
{
    const struct mount *found = NULL;
    bool one_filesystem = true;
    for (size_t i = 0; i < scene->mounts->count; i++) {
        const struct mount *mount = &scene->mounts->all[i];
        if (!can_cause(scene, mount) || is_idle_fuse(mount))
            continue;
        add_candidate(scene, mount->facts.point.data);
        found = found ? found : mount;
        one_filesystem &= found->device == mount->device;
    }
    take_mount(scene, one_filesystem ? found : NULL);
    if (scene->mount) {
        put_member(scene->evidence, "candidates", NULL);
        put_member(member_of(scene->evidence, "mount"), "inferred", cJSON_CreateTrue());
    }
}

/* Before an exec, the thread looks at the program's interpreters, which the record does not name.
 */
static bool locate_detour(struct scene *scene)
{
    struct scene *now = xmalloc(sizeof *now);
    *now = *scene;
    now->evidence = cJSON_CreateObject();
    forget_file(now);
    bool found = locate_operands(now) && now->mount && can_cause(scene, now->mount);
    if (found) {
        put_text(scene->evidence, "needs", text_in(now->evidence, "path"));
        take_mount(scene, now->mount);
    }
    cJSON_Delete(now->evidence);
    free(now);
    return found;
}

void locate_mount(struct scene *scene)
{
    bool named = waits_on_server(scene);
    if (!scene->mounts || (scene->mount && can_cause(scene, scene->mount)))
        return;
    const struct mount *outer = scene->mount;
    while (outer && !can_cause(scene, outer))
        outer = outer->beneath;
    if (outer && (named || scene->wait == WAIT_QUEUE))
        take_mount(scene, outer);
    else if (named ? !locate_detour(scene) : scene->wait >= WAIT_QUEUE && !scene->inner[0])
        guess_mount(scene);
}

#include "capture/files.h"
#include "trace/bytes.h"
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define DELETED " (deleted)"

enum {
    DESCRIPTOR_LIMIT = 1 << 20, /* the kernel's default for fs.nr_open */
    DESCRIPTOR_STEP = 16,
};

static struct bytes keep(char **room, struct bytes bytes)
{
    struct bytes kept = {*room, bytes.length};

    *room = mempcpy(*room, bytes.data, bytes.length);
    *(*room)++ = '\0';
    return kept;
}

struct spot *spot_new(struct view *view, const struct resolution *resolution)
{
    bool one_inner = bytes_equal(resolution->inner, resolution->path);
    bool one_real = bytes_equal(resolution->real, resolution->inner);
    struct spot *spot = xmalloc(sizeof *spot + resolution->path.length + 1 +
                                (one_inner ? 0 : resolution->inner.length + 1) +
                                (one_real ? 0 : resolution->real.length + 1));
    char *room = spot->text;

    spot->holders = 1;
    spot->place.path = keep(&room, resolution->path);
    spot->place.inner = one_inner ? spot->place.path : keep(&room, resolution->inner);
    spot->real = one_real ? spot->place.inner : keep(&room, resolution->real);
    spot->mount = resolution->mount;
    spot->view = view_hold(view);
    spot->unverified = resolution->unverified;
    return spot;
}

struct spot *spot_of_link_text(struct view *view, struct bytes text)
{
    const size_t suffix = strlen(DELETED);
    struct resolution resolution;
    struct bytes path;
    struct spot *spot;

    if (text.length == 0 || text.data[0] != '/')
        return NULL;
    text.length = strnlen(text.data, text.length);
    if (text.length > suffix && memcmp(text.data + text.length - suffix, DELETED, suffix) == 0)
        text.length -= suffix;
    path = bytes_copy(text);
    view_resolve(view, &(struct lookup){.start = {path, path}, .name = bytes_of("")}, &resolution);
    spot = spot_new(view, &resolution);
    bytes_free(path);
    return spot;
}

struct spot *spot_as_directory(const struct spot *spot)
{
    return spot_new(spot->view,
                    &(struct resolution){spot->place.inner, spot->place.inner, spot->real,
                                         spot->mount, spot->unverified, false});
}

struct spot *spot_hold(struct spot *spot)
{
    if (spot)
        spot->holders++;
    return spot;
}

void spot_release(struct spot *spot)
{
    if (!spot || --spot->holders > 0)
        return;
    view_release(spot->view);
    free(spot);
}

struct bytes proc_link(pid_t pid, const char *name)
{
    static char text[PATH_MAX + 1];
    char link[NAME_MAX];
    ssize_t length;

    snprintf(link, sizeof link, "/proc/%d/%s", pid, name);
    length = readlink(link, text, PATH_MAX);
    if (length < 0)
        return NO_BYTES;
    text[length] = '\0';
    return (struct bytes){text, length};
}

static struct descriptors *descriptors_copy(const struct descriptors *original)
{
    struct descriptors *copy = xmalloc(sizeof *copy);

    *copy =
        (struct descriptors){1, original->count, xcalloc(original->count + 1, sizeof *copy->items)};
    for (uint32_t fd = 0; fd < copy->count; fd++) {
        copy->items[fd] = original->items[fd];
        spot_hold(copy->items[fd].spot);
    }
    return copy;
}

static struct directory *directory_new(struct view *view, struct spot *cwd)
{
    struct directory *directory = xmalloc(sizeof *directory);

    *directory = (struct directory){1, view, cwd};
    return directory;
}

/* /proc shows the directory from the collector's root, or from that of its mount namespace. */
static struct spot *cwd_of(struct view *view, pid_t tid)
{
    struct bytes root = bytes_copy(proc_link(tid, "root"));
    struct bytes cwd = proc_link(tid, "cwd");
    bool inside = path_is_under(cwd, root);

    if (inside && root.length > 1)
        cwd = bytes_of(cwd.length > root.length ? cwd.data + root.length : "/");
    bytes_free(root);
    return inside ? spot_of_link_text(view, cwd) : NULL;
}

/* Those of the collector's own that close on exec never reach the command. */
static void inherit_descriptors(struct files files, pid_t pid)
{
    char name[NAME_MAX];
    const struct dirent *entry;
    DIR *listing;

    snprintf(name, sizeof name, "/proc/%d/fd", pid);
    listing = opendir(name);
    if (!listing)
        return;
    while ((entry = readdir(listing))) {
        int fd = (int)strtol(entry->d_name, NULL, 10);

        if (entry->d_name[0] == '.' || (pid == getpid() && fcntl(fd, F_GETFD) != 0))
            continue;
        snprintf(name, sizeof name, "fd/%d", fd);
        files_set(files, fd, spot_of_link_text(files.directory->view, proc_link(pid, name)), false);
    }
    closedir(listing);
}

struct files files_of_process(pid_t pid)
{
    struct view *own_or_theirs = pid == getpid() ? NULL : view_open(pid);
    struct view *view = own_or_theirs ? own_or_theirs : view_open(0);
    struct files files = {descriptors_copy(&(struct descriptors){0}),
                          directory_new(view, cwd_of(view, pid))};

    inherit_descriptors(files, pid);
    return files;
}

struct files files_clone(struct files files, uint64_t clone_flags)
{
    if (clone_flags & CLONE_FILES)
        files.descriptors->holders++;
    else
        files.descriptors = descriptors_copy(files.descriptors);
    if (clone_flags & CLONE_FS)
        files.directory->holders++;
    else
        files.directory =
            directory_new(view_hold(files.directory->view), spot_hold(files.directory->cwd));
    return files;
}

void files_release(struct files files)
{
    if (files.descriptors && --files.descriptors->holders == 0) {
        files_close(files, 0, UINT32_MAX);
        free(files.descriptors->items);
        free(files.descriptors);
    }
    if (files.directory && --files.directory->holders == 0) {
        spot_release(files.directory->cwd);
        view_release(files.directory->view);
        free(files.directory);
    }
}

struct spot *files_spot(struct files files, int fd)
{
    if (fd == AT_FDCWD)
        return files.directory->cwd;
    return (uint32_t)fd < files.descriptors->count ? files.descriptors->items[fd].spot : NULL;
}

void files_set(struct files files, int fd, struct spot *spot, bool closes_on_exec)
{
    struct descriptors *table = files.descriptors;

    if (spot && (uint32_t)fd >= table->count && (uint32_t)fd < DESCRIPTOR_LIMIT) {
        uint32_t count = fd + DESCRIPTOR_STEP;

        table->items = xreallocarray(table->items, count, sizeof *table->items);
        memset(table->items + table->count, 0, (count - table->count) * sizeof *table->items);
        table->count = count;
    }
    if ((uint32_t)fd >= table->count) {
        spot_release(spot);
        return;
    }
    spot_release(table->items[fd].spot);
    table->items[fd] = (struct descriptor){spot, closes_on_exec};
}

void files_set_cwd(struct files files, struct spot *spot)
{
    spot_release(files.directory->cwd);
    files.directory->cwd = spot;
}

void files_close(struct files files, uint32_t first, uint32_t last)
{
    for (uint32_t fd = first; fd <= last && fd < files.descriptors->count; fd++)
        files_set(files, (int)fd, NULL, false);
}

void files_set_closes_on_exec(struct files files, uint32_t first, uint32_t last, bool closes)
{
    for (uint32_t fd = first; fd <= last && fd < files.descriptors->count; fd++)
        files.descriptors->items[fd].closes_on_exec = closes;
}

void files_exec(struct files files)
{
    for (uint32_t fd = 0; fd < files.descriptors->count; fd++)
        if (files.descriptors->items[fd].closes_on_exec)
            files_close(files, fd, fd);
}

/* A directory left outside a new root keeps its old view. */
void files_renew_view(struct files files, pid_t tid)
{
    struct view *view = view_open(tid);
    struct spot *cwd = view ? cwd_of(view, tid) : NULL;

    if (cwd)
        files_set_cwd(files, cwd);
    if (view) {
        view_release(files.directory->view);
        files.directory->view = view;
    }
}

static bool follow_rename(struct spot **spot, struct bytes from, const struct spot *to)
{
    struct spot *old = *spot;
    char *path;

    if (!old || !path_is_under(old->real, from))
        return false;
    path = xasprintf("%s%s", to->place.inner.data, old->real.data + from.length);
    *spot = spot_of_link_text(to->view, bytes_of(path));
    spot_release(old);
    free(path);
    return true;
}

static void follow_renames(struct spot **spot, const struct spot *from, const struct spot *to,
                           bool swap)
{
    if (!follow_rename(spot, from->real, to) && swap)
        follow_rename(spot, to->real, from);
}

void files_rename(struct files files, const struct spot *from, const struct spot *to, bool swap)
{
    follow_renames(&files.directory->cwd, from, to, swap);
    for (uint32_t fd = 0; fd < files.descriptors->count; fd++)
        follow_renames(&files.descriptors->items[fd].spot, from, to, swap);
}

#include "host/mounts.h"

#include "trace/bytes.h"
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
    READ_SIZE = 16384,
    UNLISTED_ID = -1
};

static enum mount_class class_of(const char *type)
{
    static const char *const network[] = {
        "9p",   "afs",    "beegfs", "ceph",  "cifs",   "coda",   "cvfs",   "drvfs",
        "gfs2", "gpfs",   "lustre", "ncpfs", "nfs",    "nfs4",   "ocfs2",  "panfs",
        "smb3", "prl_fs", "pvfs2",  "smbfs", "vboxsf", "vmhgfs", "wekafs",
    };
    size_t family = strcspn(type, ".");
    if (strcmp(type, "autofs") == 0)
        return MOUNT_AUTOFS;
    if ((family >= strlen("fuse") && strncmp(type, "fuseblk", family) == 0) ||
        strcmp(type, "virtiofs") == 0)
        return MOUNT_FUSE;
    for (size_t i = 0; i < COUNT_OF(network); i++)
        if (strcmp(type, network[i]) == 0)
            return MOUNT_NETWORK;
    return MOUNT_LOCAL;
}

/* Takes a field, and undoes in place the kernel's octal escapes. */
static struct bytes take_field(char **line)
{
    char *field = strsep(line, " ");
    if (!field)
        return bytes_of("");
    char *to = field;
    for (const char *from = field; *from; from++) {
        if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
            *to++ = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0'));
            from += 3;
        } else {
            *to++ = *from;
        }
    }
    *to = '\0';
    return (struct bytes){field, to - field};
}

static bool take_number(char **line, char end, int *number)
{
    char *start = *line;
    *number = (int)strtol(start, line, 10);
    return *line != start && *(*line)++ == end;
}

static bool parse_line(char *line, struct mount *mount)
{
    int major;
    int minor;
    if (!take_number(&line, ' ', &mount->id) || !take_number(&line, ' ', &mount->parent_id) ||
        !take_number(&line, ':', &major) || !take_number(&line, ' ', &minor))
        return false;
    mount->device = makedev(major, minor);
    mount->root = take_field(&line);
    mount->facts.point = take_field(&line);
    while (line && strcmp(strsep(&line, " "), "-") != 0)
        continue;
    mount->facts.type = take_field(&line);
    mount->facts.source = take_field(&line);
    mount->options = take_field(&line);
    if (mount->options.length == 0 || mount->facts.point.data[0] != '/')
        return false;
    mount->facts.class = class_of(mount->facts.type.data);
    return true;
}

struct mount_node *mount_node_child(const struct mount_node *node, struct bytes name)
{
    struct mount_node *child = node->children;
    while (child && (child->name.length != name.length || child->name.data[0] != name.data[0] ||
                     !bytes_equal(child->name, name)))
        child = child->sibling;
    return child;
}

const struct mount_node *mounts_descend(const struct mounts *mounts, struct bytes path,
                                        size_t *beyond)
{
    const struct mount_node *node = mounts->tree;
    for (struct bytes name; (name = take_name(&path)).length > 0;) {
        const struct mount_node *child = mount_node_child(node, name);
        if (!child) {
            *beyond = name.length + 1 + path.length;
            return node;
        }
        node = child;
    }
    *beyond = 0;
    return node;
}

struct mount *mounts_find(const struct mounts *mounts, struct bytes path)
{
    size_t beyond;
    return mounts_descend(mounts, path, &beyond)->mount;
}

static struct mount_node *add_node(struct mounts *mounts, struct mount_node *parent,
                                   struct bytes name)
{
    struct mount_node *node = xcalloc(1, sizeof *node);
    *node = (struct mount_node){.name = name, .parent = parent, .older = mounts->newest};
    mounts->newest = node;
    if (parent) {
        node->mount = parent->mount;
        node->sibling = parent->children;
        parent->children = node;
    }
    return node;
}

static bool is_listed(const struct mounts *mounts, int id)
{
    for (size_t i = 0; i < mounts->count; i++)
        if (mounts->all[i].id == id)
            return true;
    return false;
}

/* Paths reach a mount only if they reach its parent there, and not something mounted over that. */
static bool place(struct mounts *mounts, struct mount *mount)
{
    struct bytes point = mount->facts.point;
    if (mount->beneath || point.length == 1)
        return false;
    const struct mount *beneath = mounts_find(mounts, point);
    if (beneath->id == UNLISTED_ID ? is_listed(mounts, mount->parent_id)
                                   : beneath->id != mount->parent_id)
        return false;
    struct mount_node *node = mounts->tree;
    for (struct bytes name; (name = take_name(&point)).length > 0;) {
        struct mount_node *child = mount_node_child(node, name);
        node = child ? child : add_node(mounts, node, name);
    }
    mount->beneath = beneath;
    node->mount = mount;
    node->is_point = true;
    return true;
}

/* Lookups start in the lowest mount at "/", whatever is mounted over it. */
static struct mount *find_root(struct mounts *mounts)
{
    for (struct mount *mount = mounts->all; mount < mounts->all + mounts->count; mount++)
        if (mount->facts.point.length == 1 &&
            (mount->id == mount->parent_id || !is_listed(mounts, mount->parent_id)))
            return mount;
    ARRAY_PUSH(mounts->all, mounts->count) = (struct mount){
        .id = UNLISTED_ID,
        .root = bytes_of("/"),
        .options = bytes_of(""),
        .facts = {.point = bytes_of("/"), .type = bytes_of("unknown"), .source = bytes_of("")},
        .original = true,
    };
    return &mounts->all[mounts->count - 1];
}

static size_t point_length(const struct mounts *mounts, const size_t *index)
{
    return mounts->all[*index].facts.point.length;
}

static int by_point_length(const void *a, const void *b, void *mounts)
{
    return (int)point_length(mounts, a) - (int)point_length(mounts, b);
}

static void build_tree(struct mounts *mounts)
{
    mounts->tree = add_node(mounts, NULL, NO_BYTES);
    mounts->tree->mount = find_root(mounts);
    mounts->tree->is_point = true;
    size_t *order = xcalloc(mounts->count, sizeof *order);
    for (size_t i = 0; i < mounts->count; i++)
        order[i] = i;
    qsort_r(order, mounts->count, sizeof *order, by_point_length, mounts);
    /* A stack of mounts on one point is listed in any order, so each length is tried until done. */
    for (size_t first = 0; first < mounts->count;) {
        bool placed = false;
        size_t next = first;
        while (next < mounts->count && by_point_length(&order[first], &order[next], mounts) == 0)
            placed |= place(mounts, &mounts->all[order[next++]]);
        if (!placed)
            first = next;
    }
    free(order);
}

struct mounts *mounts_parse(struct bytes text)
{
    struct mounts *mounts = xcalloc(1, sizeof *mounts);
    mounts->text = xcalloc(text.length + 1, 1);
    memcpy(mounts->text, text.data, text.length);
    for (char *rest = mounts->text; rest;) {
        struct mount mount = {.original = true};
        if (parse_line(strsep(&rest, "\n"), &mount))
            ARRAY_PUSH(mounts->all, mounts->count) = mount;
    }
    build_tree(mounts);
    return mounts;
}

struct mounts *mounts_read(int fd)
{
    struct buffer text = {0};
    ssize_t got;
    while ((got = pread(fd, buffer_reserve(&text, READ_SIZE), READ_SIZE, text.length)) > 0)
        text.length += got;
    struct mounts *mounts = got == 0 ? mounts_parse(buffer_bytes(&text)) : NULL;
    buffer_free(&text);
    return mounts;
}

struct mounts *mounts_of(pid_t tid)
{
    char *path = xasprintf("/proc/%d/mountinfo", tid ? tid : gettid());
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    if (fd < 0)
        return NULL;
    struct mounts *mounts = mounts_read(fd);
    close(fd);
    return mounts;
}

void mounts_free(struct mounts *mounts)
{
    if (!mounts)
        return;
    while (mounts->newest) {
        struct mount_node *older = mounts->newest->older;
        free(mounts->newest);
        mounts->newest = older;
    }
    free(mounts->all);
    free(mounts->text);
    free(mounts);
}

void mounts_inherit(struct mounts *mounts, const struct mounts *before)
{
    for (struct mount *mount = mounts->all; mount < mounts->all + mounts->count; mount++) {
        const struct mount *old = mounts_find(before, mount->facts.point);
        mount->original = old->original && old->id == mount->id && old->device == mount->device;
    }
}

static int by_contents(const void *left, const void *right)
{
    const struct trace_mount *a = left;
    const struct trace_mount *b = right;
    int order = bytes_compare(a->point, b->point);
    if (order == 0)
        order = bytes_compare(a->type, b->type);
    return order != 0 ? order : bytes_compare(a->source, b->source);
}

const struct trace_mount *mount_lasting(struct mount *mount)
{
    static void *known;
    static uint32_t count;
    if (mount->lasting)
        return mount->lasting;
    struct trace_mount **found = tfind(&mount->facts, &known, by_contents);
    if (found)
        return mount->lasting = *found;
    struct trace_mount *copy = xmalloc(sizeof *copy);
    *copy = (struct trace_mount){++count, mount->facts.class, bytes_copy(mount->facts.point),
                                 bytes_copy(mount->facts.type), bytes_copy(mount->facts.source)};
    tsearch(copy, &known, by_contents);
    return mount->lasting = copy;
}

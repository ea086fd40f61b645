#include "host/view/walk.h"

#include "host/view/look.h"
#include "host/view/magic.h"
#include "trace/bytes.h"
#include <errno.h>

enum {
    MOST_SYMLINKS = 40 /* the kernel's limit */
};

/* In both, the root directory is empty. */
static struct buffer at;    /* where the walk has got to, from the top of the space */
static struct buffer named; /* the same place, as resolution.path has it */

struct walk {
    const struct view *view;
    const struct lookup *lookup;
    struct resolution *resolution;
    const struct mount_node *node; /* the last one on `at` */
    size_t beyond;                 /* the bytes of `at` after it */
    size_t root;                   /* the length of `at` at the root of this lookup */
    size_t plain;                  /* how many names at the end of `named` are no symlinks */
    unsigned symlinks;
    unsigned notes;
};

/* The lookup's own name, or the target of a symlink. */
struct leg {
    struct bytes rest;
    bool follow;    /* its last name */
    bool is_named;  /* it is the lookup's own */
    size_t trusted; /* names that end within this length of `at` need no look */
    bool detour;    /* there is a symlink ahead, so that looking far is no use */
};

static void walk_leg(struct walk *walk, struct leg leg);

static struct bytes or_root(struct bytes path)
{
    return path.length > 0 ? path : (struct bytes){"/", 1};
}

static struct bytes inner(const struct walk *walk)
{
    size_t root = walk->view->root.length;
    return or_root((struct bytes){buffer_string(&at) + root, at.length - root});
}

static void locate(struct walk *walk)
{
    walk->node = mounts_descend(walk->view->space->mounts, buffer_bytes(&at), &walk->beyond);
}

static void go_to(struct walk *walk, struct bytes path)
{
    at.length = 0;
    buffer_add_bytes(&at, walk->view->root);
    buffer_add(&at, path.data, prefix_length(path));
    locate(walk);
}

static void name_as(struct walk *walk, struct bytes path)
{
    named.length = 0;
    buffer_add(&named, path.data, prefix_length(path));
    walk->plain = 0;
}

static void push(struct buffer *path, struct bytes name)
{
    buffer_add_char(path, '/');
    buffer_add_bytes(path, name);
}

static void pop(struct buffer *path)
{
    while (path->length > 0 && path->data[--path->length] != '/')
        continue;
}

static bool is_dots(struct bytes name, size_t count)
{
    return name.length == count && name.data[0] == '.' && name.data[count - 1] == '.';
}

static bool in_procfs(const struct walk *walk)
{
    const struct mount *mount = walk->node->mount;
    return bytes_equal(mount->facts.type, bytes_of("proc")) && mount->root.length == 1;
}

static struct bytes within_mount(const struct walk *walk)
{
    size_t point = prefix_length(walk->node->mount->facts.point);
    return (struct bytes){at.data + point, at.length - point};
}

static void go_up(struct walk *walk, struct leg *leg)
{
    bool from_thread = in_procfs(walk) && bytes_equal(within_mount(walk), bytes_of("/thread-self"));
    if (at.length != walk->root && at.length > walk->view->root.length)
        pop(&at);
    if (from_thread)
        buffer_add_string(&at, "/self/task");
    locate(walk);
    leg->trusted = 0;
    leg->detour = false;
    if (!leg->is_named)
        return;
    if (walk->plain > 0 && !from_thread) {
        walk->plain--;
        pop(&named);
    } else {
        name_as(walk, inner(walk));
    }
}

static void go_down(struct walk *walk, struct bytes name)
{
    const struct mount_node *child = walk->beyond ? NULL : mount_node_child(walk->node, name);
    push(&at, name);
    if (child)
        walk->node = child;
    else
        walk->beyond += name.length + 1;
}

/* Not knowing where a name leads matters unless the subject was stopped there too. */
static void give_up(struct walk *walk, struct leg *leg, bool stopped_subject)
{
    walk->resolution->unverified |= !stopped_subject;
    walk->notes |= WALK_PERSONAL;
    leg->trusted = SIZE_MAX;
}

/* Counts a symlink and tells of it. False where the kernel has said ELOOP. */
static bool may_follow(struct walk *walk, struct leg *leg, struct bytes target)
{
    if (++walk->symlinks > MOST_SYMLINKS)
        return false;
    walk->notes |= WALK_SYMLINKS;
    walk->plain = 0;
    leg->trusted = 0;
    leg->detour = false;
    if (walk->lookup->on_symlink)
        walk->lookup->on_symlink(walk->lookup->context, inner(walk), target);
    return true;
}

static void follow_symlink(struct walk *walk, struct leg *leg, struct bytes target)
{
    if (!may_follow(walk, leg, target))
        return;
    if (target.data[0] == '/')
        at.length = walk->root;
    else
        pop(&at);
    locate(walk);
    walk_leg(walk, (struct leg){.rest = target, .follow = true});
}

/* Only in our own namespace do the numbers in /proc mean to us what they do to the subject. */
static struct view *view_of(const struct walk *walk, pid_t pid)
{
    return walk->view->space->own ? view_open(pid) : NULL;
}

static bool find_magic_place(const struct walk *walk, struct magic magic, struct place *place)
{
    const struct lookup *lookup = walk->lookup;
    if (magic.kind == MAGIC_LINK)
        return lookup->magic_link &&
               lookup->magic_link(lookup->context, magic.pid, magic.link, place);
    if (magic.kind != MAGIC_ROOT)
        return false;
    place->inner = bytes_of("/");
    struct view *other = magic.pid ? view_of(walk, magic.pid) : NULL;
    bool same = magic.pid == 0 || other == walk->view;
    view_release(other);
    return same;
}

/* Whether the call failed at the link itself, and not somewhere beyond it. */
static bool magic_stopped_subject(const struct walk *walk, const struct leg *leg, pid_t pid)
{
    int error = walk->lookup->error;
    if (error != EACCES || pid == 0)
        return error == ENOENT && leg->is_named && leg->rest.length == 0;
    struct view *other = view_of(walk, pid);
    bool closed = other == NULL;
    view_release(other);
    return closed;
}

static void follow_magic(struct walk *walk, struct leg *leg, struct magic magic)
{
    struct place place = {0};
    walk->notes |= WALK_PERSONAL;
    if (!find_magic_place(walk, magic, &place)) {
        give_up(walk, leg, magic_stopped_subject(walk, leg, magic.pid));
        return;
    }
    if (place.inner.length == 0 || place.inner.data[0] != '/' ||
        !may_follow(walk, leg, place.inner))
        return;
    go_to(walk, place.inner);
    if (leg->is_named && place.path.data && magic.link != MAGIC_EXE)
        name_as(walk, place.path);
}

/* Adds to `at` the names that the leg goes on to follow, up to a `..`. */
static void add_names_ahead(const struct leg *leg)
{
    struct bytes rest = leg->rest;
    for (struct bytes name; (name = take_name(&rest)).length > 0;) {
        if (is_dots(name, 2) || (rest.length == 0 && !leg->follow))
            return;
        if (!is_dots(name, 1))
            push(&at, name);
    }
}

/* Most paths hold no symlink, and one look at all their names shows that. */
static bool is_clear_ahead(struct walk *walk, struct leg *leg, struct look look,
                           struct sight *sight)
{
    if (leg->detour || walk->beyond == 0 || look.mount->facts.class == MOUNT_AUTOFS)
        return false;
    size_t here = at.length;
    add_names_ahead(leg);
    if (at.length == here)
        return false;
    look.path = buffer_bytes(&at);
    look.wants_target = false;
    if (!look_recalled(&look, sight))
        look_afresh(&look, sight);
    leg->detour = sight->seen != SEEN_PLAIN && sight->seen != SEEN_MISSING;
    if (!leg->detour)
        leg->trusted = at.length;
    at.length = here;
    return !leg->detour;
}

static void examine(struct walk *walk, struct leg *leg)
{
    struct sight sight;
    struct look look = {walk->view->space, walk->node->mount, buffer_bytes(&at),
                        walk->lookup->returned, true};
    if (!look_recalled(&look, &sight) && !is_clear_ahead(walk, leg, look, &sight)) {
        look.path = buffer_bytes(&at);
        look_afresh(&look, &sight);
    }
    if (look.mount->facts.class == MOUNT_AUTOFS || sight.seen == SEEN_MOUNT)
        walk->notes |= WALK_MOUNTS_MOVE;
    switch (sight.seen) {
    case SEEN_PLAIN:
        break;
    case SEEN_LINK:
        follow_symlink(walk, leg, (struct bytes){sight.target, sight.length});
        break;
    case SEEN_MISSING:
        walk->resolution->missing = true;
        leg->trusted = SIZE_MAX;
        break;
    case SEEN_TRIGGER:
        walk->resolution->missing |= leg->rest.length > 0;
        give_up(walk, leg, true);
        break;
    default:
        give_up(walk, leg, sight.seen == SEEN_DENIED && walk->lookup->error == EACCES);
    }
}

static void step(struct walk *walk, struct leg *leg, struct bytes name)
{
    go_down(walk, name);
    if (leg->is_named) {
        push(&named, name);
        walk->plain++;
    }
    /* A slash after a name makes the kernel follow it, whatever the call. */
    if ((leg->rest.length == 0 && !leg->follow) || at.length <= leg->trusted ||
        walk->symlinks > MOST_SYMLINKS || (walk->beyond == 0 && walk->node->is_point))
        return;
    struct magic magic = in_procfs(walk) ? magic_parse(within_mount(walk)) : (struct magic){0};
    if (magic.kind == MAGIC_NONE)
        examine(walk, leg);
    else if (magic.kind != MAGIC_PLAIN)
        follow_magic(walk, leg, magic);
}

static void walk_leg(struct walk *walk, struct leg leg)
{
    for (struct bytes name; (name = take_name(&leg.rest)).length > 0;) {
        if (is_dots(name, 2))
            go_up(walk, &leg);
        else if (!is_dots(name, 1))
            step(walk, &leg, name);
    }
}

unsigned walk_path(const struct view *view, const struct lookup *lookup,
                   struct resolution *resolution)
{
    static struct buffer translated;
    struct walk walk = {.view = view, .lookup = lookup, .resolution = resolution};
    bool from_start = lookup->in_root || lookup->name.length == 0 || lookup->name.data[0] != '/';
    *resolution = (struct resolution){.unverified = view->space->root < 0};
    go_to(&walk, from_start ? lookup->start.inner : NO_BYTES);
    name_as(&walk, from_start ? lookup->start.path : NO_BYTES);
    walk.root = lookup->in_root ? at.length : view->root.length;
    walk_leg(&walk, (struct leg){.rest = lookup->name, .follow = lookup->follow, .is_named = true});

    struct bytes real = buffer_bytes(&at);
    if (space_translate(view->space, walk.node->mount, real, &translated))
        real = buffer_bytes(&translated);
    resolution->unverified |= space_has_new_overlay(view->space, walk.node->mount);
    resolution->path = or_root(buffer_bytes(&named));
    resolution->inner = inner(&walk);
    resolution->real = or_root(real);
    resolution->mount = mount_lasting(walk.node->mount);
    return walk.notes;
}

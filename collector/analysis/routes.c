#include "analysis/routes.h"

#include "analysis/places.h"
#include "analysis/reach.h"
#include "host/view.h"
#include <stdlib.h>

/* The guarded names under which one file is known. */
struct origins {
    const struct routes *routes;
    bool fresh;
    struct bytes *names;
    size_t count;
};

void routes_init(struct routes *routes, const struct trace_run *run)
{
    *routes = (struct routes){.run = run, .fresh.value_size = sizeof(bool), .view = view_open(0)};
    aliases_init(&routes->aliases);
}

void routes_free(struct routes *routes)
{
    aliases_free(&routes->aliases);
    table_free(&routes->fresh);
    free(routes->guarded);
    if (routes->view)
        view_release(routes->view);
}

/* Where these lead depends on who asks. */
static bool is_magic(struct bytes path)
{
    return path_is_under(path, bytes_of("/proc")) || path_is_under(path, bytes_of("/dev/fd")) ||
           bytes_start_with(path, bytes_of("/dev/std"));
}

/* No bytes if this machine cannot tell. Lasts until the next call. */
static struct bytes resolve_here(struct routes *routes, struct bytes path)
{
    struct lookup lookup = {.name = path, .follow = true};
    struct resolution resolution = {0};
    if (routes->view && !is_magic(path))
        view_resolve(routes->view, &lookup, &resolution);
    return resolution.real;
}

static bool is_stem(const struct glob *glob, struct bytes path)
{
    for (size_t i = 0; i < glob_stem_count(glob); i++) {
        if (bytes_equal(glob_stem(glob, i), path))
            return true;
    }
    return false;
}

void routes_guard(struct routes *routes, const struct glob *glob)
{
    ARRAY_PUSH(routes->guarded, routes->guarded_count) = glob;
    for (size_t i = 0; i < glob_stem_count(glob); i++) {
        struct bytes stem = glob_stem(glob, i);
        struct bytes real = resolve_here(routes, stem);
        if (real.length && !is_stem(glob, real))
            aliases_add(&routes->aliases, real, (struct alias){.name = stem});
    }
}

static bool is_guarded(const struct routes *routes, struct bytes path)
{
    for (size_t i = 0; i < routes->guarded_count; i++) {
        if (glob_reaches(routes->guarded[i], path))
            return true;
    }
    return false;
}

/* Whether some rule would miss by `real` what it catches by `path`. */
static bool escapes_a_rule(const struct routes *routes, struct bytes path, struct bytes real)
{
    for (size_t i = 0; i < routes->guarded_count; i++) {
        const struct glob *glob = routes->guarded[i];
        if (glob_reaches(glob, path) &&
            !(glob_match(glob, path) ? glob_match(glob, real) : glob_reaches(glob, real)))
            return true;
    }
    return false;
}

static void cross_off(void *context, struct alias alias)
{
    struct bytes *wanted = context;
    if (bytes_equal(*wanted, alias.name))
        *wanted = NO_BYTES;
}

static void note_symlink(struct routes *routes, struct bytes path, struct bytes real)
{
    /* A link to a directory above it, or to the cwd, would make all that the run does its own. */
    if (!real.length || is_magic(path) || path_is_under(path, real) ||
        path_is_under(routes->run->cwd, real) || !escapes_a_rule(routes, path, real))
        return;
    struct bytes unknown = path;
    aliases_visit(&routes->aliases, real, cross_off, &unknown);
    if (unknown.data)
        aliases_add(&routes->aliases, real, (struct alias){.name = path});
}

static void add_origin(struct origins *origins, struct bytes name)
{
    if (is_guarded(origins->routes, name))
        ARRAY_PUSH(origins->names, origins->count) = bytes_copy(name);
}

static void take_alias(void *context, struct alias alias)
{
    struct origins *origins = context;
    if (!origins->fresh || alias.type == ALIAS_ORIGIN)
        add_origin(origins, alias.name);
}

static struct origins origins_of(struct routes *routes, const struct trace_name *name, bool fresh)
{
    struct origins origins = {.routes = routes, .fresh = fresh};
    if (!fresh)
        add_origin(&origins, name->real);
    if (!fresh && !bytes_equal(name->path, name->real))
        add_origin(&origins, name->path);
    aliases_visit(&routes->aliases, name->real, take_alias, &origins);
    return origins;
}

static void free_origins(struct origins *origins)
{
    for (size_t i = 0; i < origins->count; i++)
        bytes_free(origins->names[i]);
    free(origins->names);
}

static void give_origins(struct routes *routes, struct origins *origins, struct bytes real)
{
    for (size_t i = 0; i < origins->count; i++)
        aliases_add(&routes->aliases, real, (struct alias){origins->names[i], ALIAS_ORIGIN, false});
    free_origins(origins);
}

/* A trace does not hold what readlink returned. */
static void note_readlink(struct routes *routes, const struct trace_name *link)
{
    struct origins names = origins_of(routes, link, false);
    struct bytes real = names.count ? resolve_here(routes, link->real) : NO_BYTES;
    for (size_t i = 0; i < names.count; i++)
        note_symlink(routes, names.names[i], real);
    free_origins(&names);
}

static bool is_fresh(const struct routes *routes, struct bytes real)
{
    const bool *fresh = table_find(&routes->fresh, real);
    return fresh && *fresh;
}

static void set_fresh(struct routes *routes, struct bytes real, bool fresh)
{
    if (fresh != is_fresh(routes, real))
        *(bool *)table_get(&routes->fresh, real) = fresh;
}

static void note_rename(struct routes *routes, const struct trace_access *access)
{
    bool exchanges = access->name[1].kinds & KIND_DELETE;
    struct origins origins[2];
    for (int from = 0; from <= exchanges; from++) {
        const struct trace_name *name = &access->name[from];
        origins[from] = origins_of(routes, name, is_fresh(routes, name->real));
    }
    set_fresh(routes, access->name[0].real, false);
    for (int from = 0; from <= exchanges; from++) {
        struct bytes to = access->name[!from].real;
        set_fresh(routes, to, origins[from].fresh);
        aliases_forget_origins(&routes->aliases, to);
        give_origins(routes, &origins[from], to);
        aliases_carry(&routes->aliases, access->name[from].real, to);
    }
}

/* After a hard link or a bind mount, the new name leads to the old one's file. */
static void note_sharing(struct routes *routes, const struct trace_name *old,
                         const struct trace_name *new, bool fresh)
{
    struct origins origins = origins_of(routes, old, fresh);
    set_fresh(routes, new->real, fresh);
    give_origins(routes, &origins, new->real);
    aliases_carry(&routes->aliases, old->real, new->real);
}

static void note_creation(struct routes *routes, const struct trace_access *access)
{
    struct bytes real = access->name[0].real;
    if (access->flags & ACCESS_EXCLUSIVE)
        aliases_forget_origins(&routes->aliases, real);
    if (is_guarded(routes, real) || is_guarded(routes, access->name[0].path))
        set_fresh(routes, real, true);
}

void routes_observe(struct routes *routes, const struct trace_access *access)
{
    const struct trace_name *names = access->name;
    if (!routes->guarded_count || !names[0].path.length || access->outcome == OUTCOME_ERROR)
        return;
    if (!bytes_equal(names[0].path, names[0].real))
        note_symlink(routes, names[0].path, names[0].real);
    const struct call *call = call_find(access->call);
    bool has_two = call && names[1].path.length;
    if (access->call == CALL_readlink || access->call == CALL_readlinkat)
        note_readlink(routes, &names[0]);
    else if (has_two && call->action == ACTION_RENAME)
        note_rename(routes, access);
    else if (has_two && call->action == ACTION_LINK)
        note_sharing(routes, &names[0], &names[1], is_fresh(routes, names[0].real));
    else if (has_two && access->call == CALL_move_mount)
        note_sharing(routes, &names[0], &names[1], false);
    else if (has_two && access->call == CALL_mount && !bytes_equal(names[1].arg, bytes_of("none")))
        note_sharing(routes, &names[1], &names[0], false);
    else if ((access->flags & (ACCESS_EXCLUSIVE | ACCESS_TRUNCATES)) &&
             access->outcome == OUTCOME_OK)
        note_creation(routes, access);
}

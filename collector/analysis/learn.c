#include "analysis/learn.h"

#include <errno.h>
#include <stdlib.h>

enum {
    /* A glob above HOME would allow all of it, so such directories open even when wide. */
    WIDEST_FORCED = 200,
    WIDEST_OUTSIDE_HOME = 2,
};

/* Kinds that share their globs, and the lines that they may spend on being exact. */
static const struct {
    unsigned kinds;
    size_t budget;
} families[] = {
    {KIND_PROBE | KIND_LIST | KIND_WATCH, 6},
    {KIND_READ, 16},
    {KIND_WRITE | KIND_DELETE | KIND_LOCK | KIND_CONNECT, 12},
    {KIND_EXEC, 8},
};

void learn_offence(void *lesson, const struct trace_access *access, const struct offence *offence)
{
    struct lesson *into = lesson;
    struct bytes place = offence_place(offence);
    if (offence->kinds == KIND_EXEC && access->error == ENOENT && place.length > 1)
        table_get(&into->sought, path_base(place));
    else
        corpus_add_deeds(into->corpus, place, offence->kinds);
}

bool learn_gaps(struct lesson *lesson, const struct check *check)
{
    bool passes = check->unaccepted.state == TRACE_WHOLE && !check->routes.aliases.overflowed &&
                  (check->accesses || check->unaccepted.gap_count || check->accepted_gaps);
    for (size_t i = 0; i < check->unaccepted.gap_count; i++) {
        const struct trace_gap *gap = &check->unaccepted.gaps[i].gap;
        if (gap->exe.length && !gap->lost)
            table_get(&lesson->unseen, gap->exe);
        else
            passes = false;
    }
    for (size_t i = 0; i < check->doubted_exes.count; i++)
        table_get(&lesson->unseen, table_key(check->doubted_exes.values[i]));
    for (size_t i = 0; i < check->counts[RULE_REQUIRE]; i++)
        passes &= check->rules[RULE_REQUIRE][i].matches > 0;
    return passes;
}

static unsigned own_kinds(const struct general_path *path, unsigned family)
{
    unsigned kinds = 0;
    for (unsigned bit = 0; bit < KIND_COUNT; bit++)
        kinds |= (path->sides[0].deeds[bit] > 0) << bit;
    return kinds & family;
}

/* How many more lines it takes to cover a directory by its children. */
static size_t cost_of_opening(const struct general_path *path, unsigned family)
{
    size_t lines = own_kinds(path, family) != 0;
    for (const struct general_path *child = path->first_child; child; child = child->sibling)
        lines += (child->deeds_within & family) != 0;
    return lines - 1;
}

static bool may_open(const struct general_path *path, unsigned family, size_t *budget)
{
    size_t cost = cost_of_opening(path, family);
    if (path->holds_home || (!path->parent && path->root == ROOT_SYSTEM))
        return cost < WIDEST_FORCED;
    bool loosely = path->root != ROOT_HOME && family != KIND_EXEC;
    if (cost > *budget || (loosely && cost > WIDEST_OUTSIDE_HOME))
        return false;
    *budget -= cost;
    return true;
}

/* Opens directories from the top down, while the budget lasts. */
static void cover(struct general_path *root, unsigned family, size_t budget)
{
    struct general_path **queue = NULL;
    size_t count = 0;
    if (root->deeds_within & family)
        ARRAY_PUSH(queue, count) = root;
    for (size_t i = 0; i < count; i++) {
        struct general_path *path = queue[i];
        if (!may_open(path, family, &budget)) {
            path->marks[ALLOW_WITHIN] |= path->deeds_within & family;
            continue;
        }
        path->marks[ALLOW_ITSELF] |= own_kinds(path, family);
        for (struct general_path *child = path->first_child; child; child = child->sibling) {
            if (child->deeds_within & family)
                ARRAY_PUSH(queue, count) = child;
        }
    }
    free(queue);
}

void learn_allows(struct corpus *corpus)
{
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        for (enum root root = 0; root < ROOTS; root++) {
            size_t share = root == ROOT_HOME || families[i].kinds == KIND_EXEC ? 1 : 4;
            cover(corpus->roots[root], families[i].kinds, families[i].budget / share);
        }
    }
}

/* Maps each run's paths into the tree that all share. */
#include "analysis/corpus_run.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    FAN_OUT_LENGTH = 2,
    HASH_LENGTH = 30
};

static struct sighting *sighting_of(const struct corpus_run *run, const struct literal_path *path)
{
    return &run->sightings[path->sighting];
}

static bool is_named(const struct literal_path *path, const char *name)
{
    return path && bytes_equal(child_name(path), bytes_of(name));
}

static bool is_all(const struct literal_path *path, int (*belongs)(int))
{
    struct bytes name = child_name(path);
    return name.length && span_of(name, belongs) == name.length;
}

static bool was_there(const struct sighting *sighting)
{
    return (sighting->history & (HISTORY_CREATED | HISTORY_EXISTED)) ||
           (sighting->flags & SIGHTING_HOLDS);
}

static enum life life_of(const struct corpus_run *run, const struct sighting *sighting)
{
    unsigned history = sighting->history;
    if ((history & (HISTORY_CREATED | HISTORY_EXISTED)) == HISTORY_CREATED)
        return history & HISTORY_GONE ? LIFE_TEMPORARY : LIFE_MADE;
    if (!was_there(sighting))
        return history & HISTORY_STILLBORN ? LIFE_TEMPORARY : LIFE_ABSENT;
    const struct literal_path *parent = sighting->path->parent;
    unsigned above = parent ? sighting_of(run, parent)->history : 0;
    bool in_new_directory = (above & (HISTORY_EXCLUSIVE | HISTORY_EXISTED)) == HISTORY_EXCLUSIVE;
    return in_new_directory ? LIFE_MADE : LIFE_LASTING;
}

/* A new file in a store that names files for their content, as ab/cdef0123... */
static bool is_stored_hash(const struct corpus_run *run, const struct sighting *sighting)
{
    const struct literal_path *path = sighting->path;
    return child_name(path).length >= HASH_LENGTH && is_all(path, isxdigit) &&
           child_name(path->parent).length == FAN_OUT_LENGTH && is_all(path->parent, isxdigit) &&
           life_of(run, sighting) != LIFE_LASTING;
}

static void prepare(const struct corpus *corpus, struct corpus_run *run)
{
    for (size_t i = 0; i < run->count; i++)
        run->sightings[i].path->sighting = i;
    for (size_t i = run->count; i-- > 0;) {
        const struct sighting *sighting = &run->sightings[i];
        if (!sighting->path->parent)
            continue;
        struct sighting *parent = sighting_of(run, sighting->path->parent);
        if (was_there(sighting))
            parent->flags |= SIGHTING_HOLDS;
        if (is_stored_hash(run, sighting))
            parent->flags |= SIGHTING_FAN_OUT;
    }
    for (enum root role = 0; role < ROOT_ABOVE; role++) {
        for (struct literal_path *at = run->roles[role]; at && at->parent; at = at->parent)
            sighting_of(run, at)->flags |=
                SIGHTING_HOLDS | (corpus->merges_above && corpus->relocated ? SIGHTING_ABOVE : 0);
    }
}

static struct general_path *general_child(struct corpus *corpus, struct general_path *parent,
                                          struct bytes name)
{
    struct general_path *child = child_in(&corpus->generals, &corpus->key, parent, name);
    if (!child->parent) {
        *child =
            (struct general_path){parent, .sibling = parent->first_child, .root = parent->root};
        parent->first_child = child;
    }
    return child;
}

static struct general_path *root_for(const struct corpus *corpus, const struct corpus_run *run,
                                     const struct literal_path *path)
{
    for (enum root role = 0; role < ROOT_ABOVE; role++) {
        if (path == run->roles[role] || (role == ROOT_HOME && path == run->named_home))
            return corpus->roots[role];
    }
    return path->parent ? NULL : corpus->roots[ROOT_SYSTEM];
}

/* A directory that was merged with others is told apart again for a lasting file in it. */
static struct general_path *unmerged(struct corpus *corpus, const struct corpus_run *run,
                                     const struct literal_path *directory)
{
    if (root_for(corpus, run, directory) ||
        !(sighting_of(run, directory)->flags & (SIGHTING_FAN_OUT | SIGHTING_ABOVE)))
        return directory->general;
    return general_child(corpus, unmerged(corpus, run, directory->parent), child_name(directory));
}

/* The blank for a number that the kernel chose, or 0. */
static enum blank kernel_number(const struct literal_path *path)
{
    const struct literal_path *top = path;
    while (top->parent->parent)
        top = top->parent;
    const struct literal_path *parent = path->parent;
    bool in_proc = is_named(top, "proc");
    if (!(in_proc || is_named(top, "dev")) || !is_all(path, isdigit))
        return 0;
    if (in_proc && (parent == top || is_named(parent, "task")))
        return BLANK_PID;
    return is_named(parent, "fd") || is_named(parent, "fdinfo") || is_named(parent, "pts")
               ? BLANK_NUMBER
               : 0;
}

/* Programs that keep state for each directory often name it so: /a/b becomes -a-b. */
static bool spells_cwd(struct bytes name, struct bytes cwd)
{
    for (size_t i = 0; name.length == cwd.length && i < name.length; i++) {
        bool punctuation =
            !isalnum((unsigned char)name.data[i]) && !isalnum((unsigned char)cwd.data[i]);
        if (name.data[i] != cwd.data[i] && !punctuation)
            return false;
    }
    return name.length == cwd.length && cwd.length > 1;
}

static struct general_path *generalise(struct corpus *corpus, const struct corpus_run *run,
                                       const struct sighting *sighting)
{
    const struct literal_path *path = sighting->path;
    struct general_path *root = root_for(corpus, run, path);
    if (root || (sighting->flags & SIGHTING_ABOVE))
        return root ? root : corpus->roots[ROOT_ABOVE];

    enum life life = life_of(run, sighting);
    enum blank whole = kernel_number(path);
    if ((sighting->flags & SIGHTING_FAN_OUT) || is_stored_hash(run, sighting))
        whole = BLANK_RANDOM;
    else if (corpus->relocated && spells_cwd(child_name(path), run->cwd))
        whole = BLANK_CWD;
    corpus->name.length = 0;
    if (whole)
        add_blank(&corpus->name, whole);
    else
        spell_generally(&corpus->name, &corpus->vocabulary, &run->occasion, child_name(path), life,
                        sighting->history & (HISTORY_EXCLUSIVE | HISTORY_STILLBORN));

    bool above = sighting_of(run, path->parent)->flags & SIGHTING_ABOVE;
    bool apart = above ? life != LIFE_ABSENT : life == LIFE_LASTING;
    return general_child(corpus,
                         apart ? unmerged(corpus, run, path->parent) : path->parent->general,
                         buffer_bytes(&corpus->name));
}

static void attend(struct general_path *path, const struct corpus_run *run,
                   const struct sighting *sighting)
{
    struct attendance *side = &path->sides[run->side];
    if (path->last_run != run->occasion.number) {
        path->last_run = run->occasion.number;
        path->last_deeds = 0;
        side->reached++;
    }
    for (unsigned bit = 0; bit < DEEDS; bit++)
        side->deeds[bit] += (sighting->deeds & ~path->last_deeds) >> bit & 1;
    path->last_deeds |= sighting->deeds;
    path->example = path->example ? path->example : sighting->path;
    path->notable |= (sighting->flags & SIGHTING_NOTABLE) != 0;
    path->more_than_noise |= (sighting->flags & SIGHTING_MORE_THAN_NOISE) != 0;
    for (; path && (sighting->deeds & ~path->deeds_within); path = path->parent)
        path->deeds_within |= sighting->deeds;
}

static void add_run(struct corpus *corpus, struct corpus_run *run)
{
    prepare(corpus, run);
    for (const struct sighting *at = run->sightings; at < run->sightings + run->count; at++) {
        at->path->general = generalise(corpus, run, at);
        if (at->deeds)
            attend(at->path->general, run, at);
    }
    for (const struct literal_path *at = run->roles[ROOT_HOME]; at; at = at->parent)
        at->general->holds_home = true;
}

static int by_name(const void *left, const void *right)
{
    return bytes_compare(child_name(*(void *const *)left), child_name(*(void *const *)right));
}

static void sort_children(struct general_path *parent)
{
    void **children = NULL;
    size_t count = 0;
    for (struct general_path *child = parent->first_child; child; child = child->sibling)
        ARRAY_PUSH(children, count) = child;
    if (count > 1)
        qsort(children, count, sizeof *children, by_name);
    for (parent->first_child = NULL; count > 0;) {
        struct general_path *child = children[--count];
        child->sibling = parent->first_child;
        parent->first_child = child;
    }
    free(children);
}

void corpus_finish(struct corpus *corpus, bool merge_above)
{
    corpus->merges_above = merge_above;
    for (enum root root = 0; root < ROOTS; root++) {
        char name = (char)root;
        corpus->roots[root] =
            child_in(&corpus->generals, &corpus->key, NULL, (struct bytes){&name, 1});
        corpus->roots[root]->root = root;
    }
    const struct corpus_run *first = corpus->runs;
    for (const struct corpus_run *run = first; run < first + corpus->run_count; run++)
        corpus->relocated |= run->roles[ROOT_HOME] != first->roles[ROOT_HOME] ||
                             run->roles[ROOT_CWD] != first->roles[ROOT_CWD] ||
                             run->tmpdir.hash != first->tmpdir.hash;
    for (size_t i = 0; i < corpus->run_count; i++)
        add_run(corpus, &corpus->runs[i]);
    for (size_t i = 0; i < corpus->generals.count; i++)
        sort_children(corpus->generals.values[i]);
}

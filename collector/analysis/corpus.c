/* Gathers the runs; generalise.c makes the tree of them. */
#include "analysis/corpus_run.h"

#include "analysis/places.h"
#include "trace/clock.h"
#include <stdlib.h>

void *child_in(struct table *table, struct buffer *key, const void *parent, struct bytes name)
{
    key->length = 0;
    buffer_add(key, &parent, sizeof parent);
    buffer_add_bytes(key, name);
    return table_get(table, buffer_bytes(key));
}

struct bytes child_name(const void *child)
{
    return bytes_from(table_key(child), sizeof child);
}

struct corpus *corpus_open(void)
{
    struct corpus *corpus = xcalloc(1, sizeof *corpus);
    corpus->literals.value_size = sizeof(struct literal_path);
    corpus->generals.value_size = sizeof(struct general_path);
    return corpus;
}

void corpus_close(struct corpus *corpus)
{
    for (size_t i = 0; i < corpus->run_count; i++) {
        struct corpus_run *run = &corpus->runs[i];
        table_free(&run->occasion.ids);
        bytes_free(run->cwd);
        buffer_free(&run->last_directory);
        free(run->sightings);
    }
    free(corpus->runs);
    table_free(&corpus->literals);
    table_free(&corpus->generals);
    vocabulary_free(&corpus->vocabulary);
    buffer_free(&corpus->key);
    buffer_free(&corpus->name);
    free(corpus);
}

static struct corpus_run *current_run(const struct corpus *corpus)
{
    return &corpus->runs[corpus->run_count - 1];
}

static struct literal_path *sight_child(struct corpus *corpus, struct literal_path *parent,
                                        struct bytes name)
{
    struct corpus_run *run = current_run(corpus);
    struct literal_path *path = child_in(&corpus->literals, &corpus->key, parent, name);
    path->parent = parent;
    if (path->sighting >= run->count || run->sightings[path->sighting].path != path) {
        path->sighting = run->count;
        ARRAY_PUSH(run->sightings, run->count) = (struct sighting){.path = path};
    }
    return path;
}

static struct literal_path *sight_names(struct corpus *corpus, struct bytes path)
{
    struct literal_path *at = sight_child(corpus, NULL, NO_BYTES);
    for (size_t start = 0, end; start < path.length; start = end + 1) {
        const char *slash = memchr(path.data + start, '/', path.length - start);
        end = slash ? (size_t)(slash - path.data) : path.length;
        if (end > start)
            at = sight_child(corpus, at, (struct bytes){path.data + start, end - start});
    }
    return at;
}

static struct literal_path *sight_role(struct corpus *corpus, struct bytes directory)
{
    return directory.length > 1 && *directory.data == '/' ? sight_names(corpus, directory) : NULL;
}

static struct sighting *sight(struct corpus *corpus, struct bytes path)
{
    struct corpus_run *run = current_run(corpus);
    if (!run->roles[ROOT_TMPDIR] && fingerprint_covers(run->tmpdir, path))
        run->roles[ROOT_TMPDIR] = sight_role(corpus, (struct bytes){path.data, run->tmpdir.length});
    struct bytes directory = path_parent(path);
    if (!run->last_parent || !bytes_equal(directory, buffer_bytes(&run->last_directory))) {
        run->last_parent = sight_names(corpus, directory);
        run->last_directory.length = 0;
        buffer_add_bytes(&run->last_directory, directory);
    }
    const struct literal_path *literal =
        directory.data ? sight_child(corpus, run->last_parent, path_base(path)) : run->last_parent;
    return &run->sightings[literal->sighting];
}

void corpus_begin_run(struct corpus *corpus, const struct trace_run *facts, int side)
{
    int64_t began = facts->started_ns / SECOND;
    uint32_t number = corpus->run_count + 1;
    ARRAY_PUSH(corpus->runs, corpus->run_count) = (struct corpus_run){
        .facts = facts,
        .occasion = {.number = number, .began = began, .ended = began},
        .side = side,
        .tmpdir = fingerprint_parse(facts->tmpdir),
        .cwd = bytes_copy(facts->cwd),
    };
    corpus->run_counts[side]++;
    struct corpus_run *run = current_run(corpus);
    run->named_home = sight_role(corpus, facts->home);
    run->roles[ROOT_HOME] = sight_role(corpus, facts->home_real);
    run->roles[ROOT_CWD] = sight_role(corpus, facts->cwd);
}

static void note_id(struct corpus_run *run, int32_t id)
{
    table_get(&run->occasion.ids, (struct bytes){(char *)&id, sizeof id});
}

void corpus_observe(struct corpus *corpus, const struct trace_event *event)
{
    struct corpus_run *run = current_run(corpus);
    run->occasion.ended = run->occasion.began + event->time / SECOND;
    if (event->type == EVENT_PROCESS) {
        note_id(run, event->process->pid);
        note_id(run, event->process->parent_pid);
    } else if (event->tid != run->last_tid) {
        run->last_tid = event->tid;
        note_id(run, event->tid);
    }
}

static void add_place(struct corpus *corpus, const struct path_row *row, struct bytes path,
                      unsigned deeds)
{
    const struct trace_run *facts = current_run(corpus)->facts;
    struct sighting *sighting = sight(corpus, path);
    sighting->history |= row->history;
    sighting->deeds |= deeds;
    if (mount_is_remote(row->mount) || path_is_personal(facts, path))
        sighting->flags |= SIGHTING_NOTABLE;
    if (!noise_of(facts, path, row->kinds, row->mount))
        sighting->flags |= SIGHTING_MORE_THAN_NOISE;
}

static bool has_role(const struct corpus_run *run, struct bytes path)
{
    return path_in_home(run->facts, path).data || path_is_in_cwd(run->facts, path) ||
           fingerprint_covers(run->tmpdir, path);
}

/* Whether a name outside all roles is just another way to a directory that has one. */
static bool is_second_name(const struct corpus_run *run, struct bytes path, struct bytes real)
{
    return !has_role(run, path) && has_role(run, real) &&
           bytes_equal(path_base(path), path_base(real));
}

void corpus_add_paths(struct corpus *corpus, const struct paths *paths, bool with_deeds)
{
    const struct corpus_run *run = current_run(corpus);
    unsigned mask = with_deeds ? KIND_ANY | DEED_LOADED : 0;
    for (size_t i = 0; i < paths->rows.count; i++) {
        const struct path_row *row = paths->rows.values[i];
        struct bytes path = row_path(row);
        bool noise = row->targets && noise_of(run->facts, path, row->kinds, row->mount);
        bool named = true;
        for (const struct path_target *at = row->targets; at; at = at->next) {
            unsigned deeds =
                noise && !has_role(run, at->real) ? 0 : at->kinds | at->loaded * DEED_LOADED;
            add_place(corpus, row, at->real, deeds & mask);
            named &= !is_second_name(run, path, at->real);
        }
        if (named)
            add_place(corpus, row, path, (row->kinds | row->loaded * DEED_LOADED) & mask);
    }
}

void corpus_add_deeds(struct corpus *corpus, struct bytes path, unsigned deeds)
{
    sight(corpus, path)->deeds |= deeds;
}

void corpus_end_run(struct corpus *corpus)
{
    struct corpus_run *run = current_run(corpus);
    for (size_t i = 0; i < run->count; i++) {
        const struct literal_path *path = run->sightings[i].path;
        /* A scan of /proc names the pids of other runs, and makes no plain numbers of them. */
        if (path->parent && !bytes_equal(child_name(path->parent), bytes_of("proc")))
            vocabulary_add(&corpus->vocabulary, &run->occasion, child_name(path));
    }
    run->facts = NULL;
}

struct bytes general_name(const struct general_path *path)
{
    return child_name(path);
}

static void add_literal_path(struct buffer *out, const struct literal_path *path)
{
    if (path->parent && path->parent->parent)
        add_literal_path(out, path->parent);
    buffer_add_char(out, '/');
    buffer_add_bytes(out, child_name(path));
}

void add_example(struct buffer *out, const struct general_path *path)
{
    add_literal_path(out, path->example);
}

static void walk_from(const struct general_path *path, general_visitor *visit, void *context)
{
    visit(context, path);
    for (const struct general_path *child = path->first_child; child; child = child->sibling)
        walk_from(child, visit, context);
}

void corpus_walk(const struct corpus *corpus, general_visitor *visit, void *context)
{
    for (enum root root = 0; root < ROOTS; root++)
        walk_from(corpus->roots[root], visit, context);
}

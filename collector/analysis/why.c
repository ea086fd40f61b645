#include "analysis/why.h"

#include "analysis/places.h"
#include <stdlib.h>
#include <unistd.h>

/* The last files that a thread, or a whole process, has read. */
struct reader {
    struct buffer paths[WHY_READS];
    size_t count;
    struct reader *next; /* a process's reader heads the list of its threads' */
};

static void add_glob(struct why *why, const char *pattern, const char **problem)
{
    struct glob *glob = glob_compile(pattern, why->run, problem);
    if (glob)
        ARRAY_PUSH(why->globs, why->glob_count) = glob;
}

static void add_pattern(struct why *why, const char *pattern, const char **problem)
{
    add_glob(why, pattern, problem);
    char *cwd = strchr("/~", *pattern) ? NULL : getcwd(NULL, 0);
    if (cwd && !bytes_equal(bytes_of(cwd), why->run->cwd)) {
        struct buffer here = {0};
        glob_add_literal(&here, bytes_of(cwd));
        buffer_printf(&here, "/%s", pattern);
        add_glob(why, buffer_string(&here), problem);
        buffer_free(&here);
    }
    free(cwd);
}

struct why *why_open(const char *path, const struct trace_run *run, const char **problem)
{
    struct why *why = xcalloc(1, sizeof *why);
    why->run = run;
    why->visits.value_size = sizeof(struct visit);
    why->readers.value_size = sizeof(struct reader);
    why->lineage = LINEAGE_INIT;
    add_pattern(why, path, problem);
    if (strchr(path, '\\')) {
        struct buffer literal = {0};
        glob_add_literal(&literal, bytes_of(path));
        add_pattern(why, buffer_string(&literal), problem);
        buffer_free(&literal);
    }
    if (why->glob_count)
        return why;
    why_close(why);
    return NULL;
}

static void empty_reader(struct reader *reader)
{
    for (size_t i = 0; i < WHY_READS; i++)
        buffer_free(&reader->paths[i]);
    reader->count = 0;
}

void why_close(struct why *why)
{
    for (size_t i = 0; i < why->glob_count; i++)
        glob_free(why->globs[i]);
    for (size_t i = 0; i < why->readers.count; i++)
        empty_reader(why->readers.values[i]);
    for (size_t i = 0; i < why->visits.count; i++) {
        struct visit *visit = why->visits.values[i];
        for (size_t k = 0; k < visit->read_count; k++)
            bytes_free(visit->reads[k]);
    }
    free(why->globs);
    table_free(&why->readers);
    table_free(&why->visits);
    lineage_free(&why->lineage);
    buffer_free(&why->key);
    free(why);
}

/* `tid` is 0 for the whole process. */
static struct reader *reader_of(struct why *why, uint32_t process, int32_t tid)
{
    uint32_t key[] = {process, tid};
    size_t known = why->readers.count;
    struct reader *reader = table_get(&why->readers, (struct bytes){(char *)key, sizeof key});
    if (tid && why->readers.count > known) {
        struct reader *head = reader_of(why, process, 0);
        reader->next = head->next;
        head->next = reader;
    }
    return reader;
}

static void note_read(struct reader *reader, struct bytes path)
{
    if (reader->count &&
        bytes_equal(buffer_bytes(&reader->paths[(reader->count - 1) % WHY_READS]), path))
        return;
    struct buffer *slot = &reader->paths[reader->count++ % WHY_READS];
    slot->length = 0;
    buffer_add_bytes(slot, path);
}

static void copy_reads(struct why *why, struct visit *visit, const struct trace_event *event)
{
    struct reader *reader = reader_of(why, event->process->id, event->tid);
    visit->reads_by_process = !reader->count;
    if (!reader->count)
        reader = reader_of(why, event->process->id, 0);
    for (; visit->read_count < WHY_READS && visit->read_count < reader->count;
         visit->read_count++) {
        struct buffer *path = &reader->paths[(reader->count - 1 - visit->read_count) % WHY_READS];
        visit->reads[visit->read_count] = bytes_copy(buffer_bytes(path));
    }
}

static void note_visit(struct why *why, const struct trace_event *event,
                       const struct trace_name *name)
{
    const struct trace_access *access = &event->access;
    uint32_t numbers[] = {event->process->id, event->tid,    access->call, access->api,
                          access->outcome,    access->error, name->kinds};
    struct bytes texts[] = {name->path, name->real, access->caller};
    why->key.length = 0;
    buffer_add(&why->key, numbers, sizeof numbers);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        buffer_add_bytes(&why->key, texts[i]);
        buffer_add_char(&why->key, '\0');
    }
    struct bytes key = buffer_bytes(&why->key);
    struct visit *visit = why->visits.count < WHY_LIMIT ? table_get(&why->visits, key)
                                                        : table_find(&why->visits, key);
    why->accesses++;
    why->unlisted += !visit;
    if (!visit || visit->count++)
        return;
    visit->first = witness_of(&why->lineage, event);
    visit->process = event->process;
    visit->kinds = name->kinds;
    visit->path = bytes_of(table_key(visit).data + sizeof numbers);
    visit->real = bytes_of(visit->path.data + visit->path.length + 1);
    visit->caller = bytes_of(visit->real.data + visit->real.length + 1);
    copy_reads(why, visit, event);
}

static bool is_asked_for(struct why *why, const struct trace_name *name)
{
    bool below = false;
    for (size_t i = 0; i < why->glob_count; i++) {
        const struct glob *glob = why->globs[i];
        if (glob_match(glob, name->path) ||
            (!bytes_equal(name->path, name->real) && glob_match(glob, name->real)))
            return true;
        below |= glob_stem_count(glob) && path_is_under(name->path, glob_stem(glob, 0)) &&
                 !why->below && glob_match(glob, glob_stem(glob, 0));
    }
    why->below |= below;
    return false;
}

static void note_process(struct why *why, const struct trace_event *event)
{
    lineage_image(&why->lineage, event->process);
    uint32_t ended =
        event->change.change == PROCESS_EXIT ? event->process->id : event->change.replaces;
    for (struct reader *at = ended ? reader_of(why, ended, 0) : NULL; at; at = at->next)
        empty_reader(at);
}

void why_observe(struct why *why, const struct trace_event *event, const struct filter *filter)
{
    if (event->type == EVENT_PROCESS)
        note_process(why, event);
    event = exec_watch_access(&why->execs, event);
    if (!event)
        return;
    const struct trace_access *access = &event->access;
    for (const struct trace_name *name = access->name; name < access->name + 2; name++) {
        if (name_is_reached(access, name) && is_asked_for(why, name) &&
            filter_accepts(filter, event) && filter_accepts_name(filter, name))
            note_visit(why, event, name);
    }
    const struct trace_name *name = &access->name[0];
    if ((name->kinds & KIND_READ) && name->path.length && access->outcome == OUTCOME_OK &&
        !noise_of(why->run, name->path, name->kinds, name->mount)) {
        note_read(reader_of(why, event->process->id, event->tid), name->path);
        note_read(reader_of(why, event->process->id, 0), name->path);
    }
}

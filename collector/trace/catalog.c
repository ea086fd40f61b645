#include "trace/catalog.h"

#include "trace/bytes.h"
#include "trace/copy.h"
#include <search.h>
#include <stdlib.h>

struct catalog_process {
    uint64_t stored_id;
    struct trace_process process;
};

struct catalog_mount {
    uint64_t stored_id;
    struct trace_mount *mount;
};

static int compare_strings(const void *a, const void *b)
{
    return bytes_compare(*(const struct bytes *)a, *(const struct bytes *)b);
}

/* Forks repeat their parent's arguments, which may be long. */
static struct bytes shared_copy(struct catalog *catalog, struct bytes text)
{
    if (!text.data)
        return text;
    struct bytes **found = tfind(&text, &catalog->strings, compare_strings);
    if (found)
        return **found;
    struct bytes *copy = xmalloc(sizeof *copy + text.length + 1);
    *copy = (struct bytes){memcpy(copy + 1, text.data, text.length + 1), text.length};
    tsearch(copy, &catalog->strings, compare_strings);
    return *copy;
}

const struct trace_process *catalog_process(struct catalog *catalog, uint32_t stored_id)
{
    struct catalog_process **recent = &catalog->recent[stored_id % CATALOG_RECENT];
    if (!*recent || (*recent)->stored_id != stored_id)
        *recent = numbered_find(&catalog->processes, stored_id);
    return *recent ? &(*recent)->process : NULL;
}

uint32_t catalog_process_id(struct catalog *catalog, uint32_t stored_id)
{
    const struct trace_process *process = catalog_process(catalog, stored_id);
    return process ? process->id : 0;
}

void catalog_add_process(struct catalog *catalog, const struct trace_process *process)
{
    if (process->id == 0 || catalog_process(catalog, process->id))
        return;
    struct catalog_process *entry = xmalloc(sizeof *entry);
    *entry = (struct catalog_process){process->id, *process};
    entry->process.parent_id = catalog_process_id(catalog, process->parent_id);
    entry->process.exe = shared_copy(catalog, process->exe);
    entry->process.arguments = shared_copy(catalog, process->arguments);
    ARRAY_PUSH(catalog->in_order, catalog->process_count) = &entry->process;
    entry->process.id = catalog->process_count;
    numbered_add(&catalog->processes, entry);
}

const struct trace_mount *catalog_add_mount(struct catalog *catalog,
                                            const struct trace_mount *mount)
{
    struct catalog_mount *entry = numbered_find(&catalog->mounts, mount->id);
    if (!entry) {
        entry = xmalloc(sizeof *entry);
        *entry = (struct catalog_mount){mount->id, mount_copy(mount)};
        entry->mount->id = ++catalog->mount_count;
        numbered_add(&catalog->mounts, entry);
    }
    return entry->mount;
}

static void free_mount(void *item)
{
    free(((struct catalog_mount *)item)->mount);
    free(item);
}

void catalog_free(struct catalog *catalog)
{
    numbered_free(&catalog->processes, free);
    numbered_free(&catalog->mounts, free_mount);
    tdestroy(catalog->strings, free);
    free(catalog->in_order);
}

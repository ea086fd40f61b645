#include "trace/catalog.h"

#include "trace/bytes.h"
#include "trace/copy.h"
#include <stdlib.h>

struct new_number {
    uint64_t stored_id;
    uint32_t id;
};

struct catalog_mount {
    uint64_t stored_id;
    struct trace_mount *mount;
};

uint32_t catalog_process_id(const struct catalog *catalog, uint32_t stored_id)
{
    if (stored_id <= catalog->unchanged)
        return stored_id;
    const struct new_number *number = numbered_find(&catalog->renumbered, stored_id);
    return number ? number->id : 0;
}

const struct trace_process *catalog_process(const struct catalog *catalog, uint32_t id)
{
    return id > 0 && id <= catalog->process_count ? catalog->in_order[id - 1] : NULL;
}

/* Forks repeat their parent's arguments, which may be long, so recent strings are shared. */
static struct trace_process *sparing_copy(struct catalog *catalog, struct trace_process process)
{
    struct bytes *recent = &catalog->recent_strings[bytes_hash(process.arguments) % CATALOG_RECENT];
    bool is_known = process.arguments.length > 0 && bytes_equal(*recent, process.arguments);
    if (is_known)
        process.arguments = NO_BYTES;
    struct trace_process *copy = process_copy(&process);
    if (is_known)
        copy->arguments = *recent;
    *recent = copy->arguments;
    return copy;
}

void catalog_add_process(struct catalog *catalog, const struct trace_process *process)
{
    if (process->id == 0 || catalog_process_id(catalog, process->id))
        return;
    struct trace_process *copy = sparing_copy(catalog, *process);
    copy->parent_id = catalog_process_id(catalog, process->parent_id);
    ARRAY_PUSH(catalog->in_order, catalog->process_count) = copy;
    copy->id = catalog->process_count;
    if (copy->id == process->id && copy->id == catalog->unchanged + 1) {
        catalog->unchanged++;
        return;
    }
    struct new_number *number = xmalloc(sizeof *number);
    *number = (struct new_number){process->id, copy->id};
    numbered_add(&catalog->renumbered, number);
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
    for (uint32_t i = 0; i < catalog->process_count; i++)
        free(catalog->in_order[i]);
    numbered_free(&catalog->renumbered, free);
    numbered_free(&catalog->mounts, free_mount);
    free(catalog->in_order);
}

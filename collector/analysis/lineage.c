#include "analysis/lineage.h"

static struct bytes id_key(const uint32_t *id)
{
    return (struct bytes){(const char *)id, sizeof *id};
}

const struct image *lineage_image(struct lineage *lineage, const struct trace_process *process)
{
    struct image *image = table_find(&lineage->images, id_key(&process->id));
    if (image)
        return image;
    const struct image *parent = table_find(&lineage->images, id_key(&process->parent_id));
    image = table_get(&lineage->images, id_key(&process->id));
    *image = (struct image){
        .parent = parent,
        .exe = table_key(table_get(&lineage->exes, process->exe)),
        .pid = process->pid,
    };
    return image;
}

void lineage_free(struct lineage *lineage)
{
    table_free(&lineage->images);
    table_free(&lineage->exes);
}

struct witness witness_of(struct lineage *lineage, const struct trace_event *event)
{
    return (struct witness){
        .image = lineage_image(lineage, event->process),
        .time = event->time,
        .tid = event->tid,
        .call = event->access.call,
        .error = event->access.error,
        .api = event->access.api,
        .outcome = event->access.outcome,
    };
}

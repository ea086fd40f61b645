#include "analysis/inventory.h"

#include "trace/store.h"
#include "trace/stored.h"
#include <stdlib.h>
#include <unistd.h>

static void add_part(struct stored_trace *trace, struct part *part)
{
    part_survey(part, NULL);
    if (part->run && !trace->program.data) {
        trace->program = bytes_copy(part->run->program);
        trace->cwd = bytes_copy(part->run->cwd);
        trace->started_ns = part->run->started_ns;
    }
    trace->stalled |= part->stalled;
    trace->finished = part->end == PART_FINISHED;
    trace->totals = part->totals;
    if (trace->state != TRACE_DAMAGED)
        trace->state = part_state(part, part->number <= trace->parts);
}

static void add_file(struct inventory *inventory, int store, const struct stored_file *file)
{
    struct stored_trace *trace = inventory->count ? &inventory->traces[inventory->count - 1] : NULL;
    if (!trace || strcmp(trace->name, file->trace) != 0) {
        trace = &ARRAY_PUSH(inventory->traces, inventory->count);
        *trace =
            (struct stored_trace){.name = xstrdup(file->trace), .started_ns = file->changed_ns};
    }
    trace->size += file->size;
    trace->parts++;
    struct part part;
    if (stored_open(store, file, &part)) {
        add_part(trace, &part);
        part_close(&part);
    } else {
        trace->state = file->size ? TRACE_DAMAGED : TRACE_CUT;
    }
}

static int by_start(const void *left, const void *right)
{
    const struct stored_trace *a = left;
    const struct stored_trace *b = right;
    return (a->started_ns > b->started_ns) - (a->started_ns < b->started_ns);
}

bool inventory_take(struct inventory *inventory)
{
    *inventory = (struct inventory){0};
    int store = store_open();
    if (store < 0)
        return false;
    struct stored_files files = stored_list(store, NULL);
    stored_sort_by_trace(&files);
    for (size_t i = 0; i < files.count; i++) {
        if (files.items[i].trace)
            add_file(inventory, store, &files.items[i]);
    }
    if (inventory->count)
        qsort(inventory->traces, inventory->count, sizeof *inventory->traces, by_start);
    stored_files_free(&files);
    close(store);
    return true;
}

void inventory_free(struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->count; i++) {
        free(inventory->traces[i].name);
        bytes_free(inventory->traces[i].program);
        bytes_free(inventory->traces[i].cwd);
    }
    free(inventory->traces);
}

/* What the store holds, found without reading the events. */
#ifndef FSTRACE_ANALYSIS_INVENTORY_H
#define FSTRACE_ANALYSIS_INVENTORY_H

#include "trace/format.h"
#include "trace/reader.h"

struct stored_trace {
    char *name;
    struct bytes program; /* absent if the file does not say */
    struct bytes cwd;
    int64_t started_ns;
    uint64_t size;
    uint32_t parts;
    enum trace_state state; /* damage among the events shows only when they are read */
    bool stalled;
    bool finished;
    struct trace_totals totals; /* if finished */
};

struct inventory {
    struct stored_trace *traces; /* oldest first */
    size_t count;
};

/* False after saying why. */
bool inventory_take(struct inventory *inventory);
void inventory_free(struct inventory *inventory);

#endif

/* One file of a trace, as a reader sees it. */
#ifndef FSTRACE_TRACE_PART_H
#define FSTRACE_TRACE_PART_H

#include "trace/facts.h"
#include "trace/reader.h"

enum part_end {
    PART_UNENDED,
    PART_CONTINUED,
    PART_FINISHED,
    PART_DAMAGED,
};

/* Between two blocks. */
struct part_place {
    uint64_t offset;
    uint32_t check;
};

struct part {
    int fd;
    uint32_t number;
    struct trace_run *run; /* NULL if the file ends before it says */

    /* What the last survey found. */
    bool live;
    bool stalled;
    uint64_t size;
    struct part_place surveyed;
    enum part_end end;
    struct trace_totals totals; /* PART_FINISHED */

    struct part_place read;
    struct buffer window;
    uint64_t window_offset;
};

struct late_outcomes {
    struct late_outcome *items;
    size_t count;
};

/* Takes over `fd`. Returns NULL, or why the file cannot be read; the part is then closed. */
const char *part_open(struct part *part, int fd);
void part_close(struct part *part);

/* Goes over the headers of the blocks that are new, and adds to `outcomes` unless that is NULL. */
void part_survey(struct part *part, struct late_outcomes *outcomes);

/* Of a trace whose last part this is. */
enum trace_state part_state(const struct part *part, bool has_all_parts);

enum part_step {
    STEP_NONE,
    STEP_BLOCK,
    STEP_FRAGMENT, /* what is left of the block in which the file is cut; it has no check */
    STEP_DAMAGE,
};

/* The next surveyed block of events. The payload lasts until the part is next used. */
enum part_step part_next_events(struct part *part, struct cursor *payload);

#endif

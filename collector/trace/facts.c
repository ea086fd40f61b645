#include "trace/facts.h"

#include "trace/copy.h"
#include <stdlib.h>

static void put_text(struct buffer *out, struct bytes text)
{
    put_number(out, text.data ? text.length + 1 : 0);
    if (text.data)
        buffer_add_bytes(out, text);
}

static struct bytes get_text(struct cursor *in)
{
    uint64_t code = get_number(in);
    return code ? get_raw(in, code - 1) : NO_BYTES;
}

void put_run(struct buffer *out, const struct trace_run *run, uint32_t part)
{
    put_number(out, part);
    put_number(out, (uint64_t)run->started_ns & INT64_MAX);
    put_number(out, (uint64_t)storable_time(run->stall_ns));
    put_text(out, run->program);
    put_text(out, run->cwd);
    put_text(out, run->home);
    put_text(out, run->home_real);
    put_text(out, run->tmpdir);
}

struct trace_run *get_run(struct cursor *in, uint32_t *part)
{
    struct trace_run run;
    *part = (uint32_t)get_at_most(in, INT32_MAX);
    run.started_ns = (int64_t)get_at_most(in, INT64_MAX);
    run.stall_ns = get_time(in);
    run.program = get_text(in);
    run.cwd = get_text(in);
    run.home = get_text(in);
    run.home_real = get_text(in);
    run.tmpdir = get_text(in);
    return run_copy(&run);
}

void put_outcome(struct buffer *out, const struct trace_access *access)
{
    put_number(out, access->serial);
    put_number(out, access->outcome);
    put_number(out, access->error);
    put_number(out, access->flags & ~ACCESS_PROVISIONAL);
    put_number(out, (uint64_t)storable_time(access->duration));
    for (size_t i = 0; access->flags & ACCESS_RESOLVED_LATE && i < 2; i++)
        put_text(out, access->name[i].real);
}

struct late_outcome get_outcome(struct cursor *in)
{
    struct late_outcome late;
    late.serial = get_number(in);
    late.outcome = (uint8_t)get_at_most(in, OUTCOME_UNFINISHED);
    late.error = (uint16_t)get_at_most(in, UINT16_MAX);
    late.flags = (uint16_t)(get_at_most(in, UINT16_MAX) & ~(unsigned)ACCESS_PROVISIONAL);
    late.duration = get_time(in);
    if (late.outcome == OUTCOME_UNFINISHED)
        late.duration = 0;
    late.real = late.flags & ACCESS_RESOLVED_LATE ? xcalloc(2, sizeof *late.real) : NULL;
    for (size_t i = 0; late.real && i < 2; i++)
        late.real[i] = bytes_copy(get_text(in));
    return late;
}

void late_outcome_free(struct late_outcome *late)
{
    for (size_t i = 0; late->real && i < 2; i++)
        bytes_free(late->real[i]);
    free(late->real);
}

void put_totals(struct buffer *out, const struct trace_totals *totals)
{
    put_number(out, (uint64_t)storable_time(totals->time));
    put_signed(out, totals->status);
    put_number(out, totals->accesses);
    put_number(out, totals->gaps);
    put_number(out, totals->stalls);
}

struct trace_totals get_totals(struct cursor *in)
{
    struct trace_totals totals;
    totals.time = get_time(in);
    totals.status = (int)get_signed(in);
    totals.accesses = get_number(in);
    totals.gaps = get_number(in);
    totals.stalls = get_number(in);
    return totals;
}

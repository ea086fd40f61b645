#include "output/inventory.h"

#include "output/coverage.h"
#include "output/log.h"
#include "output/terminal.h"
#include "output/text.h"
#include "trace/clock.h"
#include "trace/store.h"

#define ROW "%-19s  %10s  %11s  %9s  %-*s  %s"

enum {
    RESULT_WIDTH_LIMIT = 40
};

static struct bytes path_of(const struct stored_trace *trace)
{
    return bytes_of(text_format("%s/%s", store_path(), trace->name));
}

static const char *text_start(const struct stored_trace *trace)
{
    time_t seconds = trace->started_ns / SECOND;
    struct tm local;
    char text[64] = "";
    if (localtime_r(&seconds, &local))
        strftime(text, sizeof text, "%F %T", &local);
    return text_format("%s", text);
}

static const char *text_result(const struct stored_trace *trace)
{
    const struct trace_totals *totals = &trace->totals;
    const char *result = trace->finished ? text_status(totals->status) : state_name(trace->state);
    if (trace->finished && trace->state != TRACE_WHOLE)
        result = text_format("%s, %s", result, state_name(trace->state));
    if (trace->finished && totals->gaps)
        result = text_format("%s, %s", result, text_counted(totals->gaps, "gap", "gaps"));
    return trace->stalled ? text_format("%s, stalled", result) : result;
}

static int result_width(const struct inventory *inventory)
{
    size_t widest = strlen("RESULT");
    for (size_t i = 0; i < inventory->count; i++) {
        size_t width = strlen(text_result(&inventory->traces[i]));
        if (width > widest && width <= RESULT_WIDTH_LIMIT)
            widest = width;
    }
    return (int)widest;
}

void print_inventory(FILE *out, const struct inventory *inventory)
{
    const struct palette *palette = palette_for(out);
    int width = result_width(inventory);
    fprintf(out, "%s" ROW "%s\n", palette->bold, "STARTED", "TOOK", "ACCESSES", "SIZE", width,
            "RESULT", "TRACE", palette->reset);
    for (size_t i = 0; i < inventory->count; i++) {
        const struct stored_trace *trace = &inventory->traces[i];
        fprintf(out, "%s" ROW "%s\n", trace->stalled ? palette->red : "", text_start(trace),
                trace->finished ? text_duration(trace->totals.time) : "-",
                trace->finished ? text_count(trace->totals.accesses) : "-", text_size(trace->size),
                width, text_result(trace), text_quoted(path_of(trace)),
                trace->stalled ? palette->reset : "");
    }
}

static void json_trace(struct json *json, const struct stored_trace *trace)
{
    json_begin_object(json, NULL);
    json_bytes(json, "path", path_of(trace));
    json_bytes(json, "program", trace->program);
    json_bytes(json, "cwd", trace->cwd);
    json_seconds(json, "started", trace->started_ns);
    json_integer(json, "size", (int64_t)trace->size);
    json_integer(json, "parts", trace->parts);
    json_string(json, "state", state_name(trace->state));
    json_bool(json, "complete", trace->state == TRACE_WHOLE && trace->totals.gaps == 0);
    json_bool(json, "stalled", trace->stalled);
    if (trace->finished) {
        json_seconds(json, "duration", trace->totals.time);
        json_status(json, trace->totals.status);
        json_integer(json, "accesses", (int64_t)trace->totals.accesses);
        json_integer(json, "gaps", (int64_t)trace->totals.gaps);
        json_integer(json, "stalls", (int64_t)trace->totals.stalls);
    }
    json_end_object(json);
}

void json_inventory(struct json *json, const struct inventory *inventory)
{
    json_begin_object(json, NULL);
    json_string(json, "directory", store_path());
    json_begin_array(json, "traces");
    for (size_t i = 0; i < inventory->count; i++)
        json_trace(json, &inventory->traces[i]);
    json_end_array(json);
    json_end_object(json);
}

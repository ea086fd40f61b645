#include "output/coverage.h"

#include "output/terminal.h"
#include "output/text.h"

const char *state_name(enum trace_state state)
{
    static const char *const names[] = {"whole", "live", "cut", "damaged"};
    return names[state];
}

const char *state_flaw(enum trace_state state)
{
    static const char *const flaws[] = {
        [TRACE_WHOLE] = "",
        [TRACE_LIVE] = "the trace is still being written",
        [TRACE_CUT] = "the trace is cut short",
        [TRACE_DAMAGED] = "the trace is damaged",
    };
    return flaws[state];
}

void json_gap(struct json *json, const struct trace_gap *gap)
{
    json_bytes(json, "exe", gap->exe);
    json_bytes(json, "reason", gap->reason);
    if (gap->lost)
        json_integer(json, "lost", (int64_t)gap->lost);
}

void json_coverage(struct json *json, const struct coverage *coverage)
{
    json_bool(json, "complete", coverage_is_complete(coverage));
    json_string(json, "state", state_name(coverage->state));
    json_begin_array(json, "gaps");
    for (size_t i = 0; i < coverage->gap_count; i++) {
        const struct coverage_gap *group = &coverage->gaps[i];
        json_begin_object(json, NULL);
        json_seconds(json, "time", group->time);
        if (group->pid)
            json_integer(json, "pid", group->pid);
        json_gap(json, &group->gap);
        json_integer(json, "count", (int64_t)group->count);
        json_end_object(json);
    }
    json_end_array(json);
}

const char *text_coverage(const struct coverage *coverage)
{
    if (coverage_is_complete(coverage))
        return "coverage complete";
    uint64_t gaps = 0;
    for (size_t i = 0; i < coverage->gap_count; i++)
        gaps += coverage->gaps[i].count;
    const char *flaw = state_flaw(coverage->state);
    return text_format("coverage incomplete: %s%s%s", gaps ? text_counted(gaps, "gap", "gaps") : "",
                       gaps && *flaw ? "; " : "", flaw);
}

const char *text_gap(const struct trace_run *run, const struct trace_gap *gap)
{
    return text_format("%s%s%s%s", text_path(run, gap->exe), gap->exe.length ? ": " : "",
                       text_escaped(gap->reason),
                       gap->lost ? text_format(" (%s lost)", text_count(gap->lost)) : "");
}

void print_gaps(FILE *out, const struct trace_run *run, const struct coverage *coverage,
                size_t limit)
{
    const struct palette *palette = palette_for(out);
    for (size_t i = 0; i < coverage->gap_count && i < limit; i++) {
        const struct coverage_gap *group = &coverage->gaps[i];
        fprintf(out, "  %sgap%s  %s", palette->yellow, palette->reset, text_gap(run, &group->gap));
        if (group->count > 1)
            fprintf(out, " (%s times)\n", text_count(group->count));
        else
            fputs(group->pid ? text_format(" (pid %d)\n", group->pid) : "\n", out);
    }
    if (coverage->gap_count > limit)
        fprintf(out, "  and %s\n",
                text_counted(coverage->gap_count - limit, "more gap", "more gaps"));
}

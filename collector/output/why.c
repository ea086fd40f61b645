#include "output/why.h"

#include "output/coverage.h"
#include "output/tally.h"
#include "output/terminal.h"
#include "output/text.h"
#include "output/witness.h"
#include "trace/names.h"

enum {
    VISITS_SHOWN = 10,
    GAP_LINES = 5
};

static void print_visit(FILE *out, const struct trace_run *run, const struct visit *visit)
{
    const struct palette *palette = palette_for(out);
    fprintf(out, "\n%s%s %s%s", palette->bold, kinds_name(visit->kinds),
            text_path(run, visit->path), palette->reset);
    if (!bytes_equal(visit->path, visit->real))
        fprintf(out, " -> %s", text_path(run, visit->real));
    fputs(visit->count > 1 ? text_format(" (%s)\n", text_times(visit->count)) : "\n", out);
    fprintf(out, "  by      %s%s\n", text_chain(&visit->first),
            visit->first.tid == visit->process->pid ? ", main thread" : "");
    fprintf(out, "  call    %s\n", text_call(&visit->first));
    if (visit->caller.length)
        fprintf(out, "  from    %s\n", text_path(run, visit->caller));
    for (size_t i = 0; i < visit->read_count; i++) {
        const char *reader = visit->reads_by_process ? "its process" : "this thread";
        const char *lead = i ? "and before that" : text_format("%s last read", reader);
        fprintf(out, "  %-7s %21s %s\n", i ? "" : "before", lead, text_path(run, visit->reads[i]));
    }
}

void print_why(FILE *out, const char *path, const struct why *why, const struct coverage *coverage,
               bool all)
{
    const char *asked = text_path(why->run, bytes_of(path));
    if (why->accesses)
        fprintf(out, "%s was reached %s", asked, text_times(why->accesses));
    else
        fprintf(out, "nobody reached %s", asked);
    fprintf(out, "; %s\n", text_coverage(coverage));
    print_gaps(out, why->run, coverage, GAP_LINES);
    if (why->below && !why->accesses)
        fprintf(out, "paths below it were reached; to see who did, end it with a slash\n");
    uint64_t shown = 0;
    for (size_t i = 0; i < why->visits.count && (all || i < VISITS_SHOWN); i++) {
        const struct visit *visit = why->visits.values[i];
        print_visit(out, why->run, visit);
        shown += visit->count;
    }
    if (shown < why->accesses)
        fprintf(out, "\nand %s%s\n",
                text_counted(why->accesses - shown, "more access", "more accesses"),
                all ? ", too many to list" : "; --all shows them");
}

void json_why(struct json *json, const struct why *why, const struct coverage *coverage)
{
    json_begin_object(json, NULL);
    json_coverage(json, coverage);
    json_begin_array(json, "accesses");
    for (size_t i = 0; i < why->visits.count; i++) {
        const struct visit *visit = why->visits.values[i];
        json_begin_object(json, NULL);
        json_bytes(json, "path", visit->path);
        json_bytes(json, "real", visit->real);
        json_kinds(json, "kinds", visit->kinds);
        json_integer(json, "count", (int64_t)visit->count);
        json_witness(json, &visit->first);
        json_bytes(json, "caller", visit->caller.length ? visit->caller : NO_BYTES);
        json_begin_array(json, "before");
        for (size_t k = 0; k < visit->read_count; k++) {
            json_begin_object(json, NULL);
            json_bytes(json, "path", visit->reads[k]);
            json_string(json, "by", visit->reads_by_process ? "process" : "thread");
            json_end_object(json);
        }
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
    json_integer(json, "unlisted", (int64_t)why->unlisted);
    json_end_object(json);
}

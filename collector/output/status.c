#include "output/status.h"

#include "output/hang.h"
#include "output/log.h"
#include "output/terminal.h"
#include "output/text.h"
#include "trace/clock.h"

const struct run_total_name run_total_names[RUN_TOTALS] = {
    [TOTAL_ACCESSES] = {"accesses", "File accesses recorded."},
    [TOTAL_STALLS] = {"stalls", "Calls reported as blocked."},
    [TOTAL_GAPS] = {"gaps", "Gaps in the traces."},
    [TOTAL_LOST_RECORDS] = {"lost_records", "Records that a collector could not take in time."},
    [TOTAL_DROPPED_LINES] = {"dropped_lines", "Lines that stdout could not take."},
};

void run_status_free(struct run_status *status)
{
    bytes_free(status->trace);
    bytes_free(status->program);
    bytes_free(status->arguments);
}

void json_run_status(struct json *json, const struct run_status *status)
{
    json_bytes(json, "program", status->program);
    if (status->arguments.data)
        json_arguments(json, "args", status->arguments);
    json_integer(json, "pid", status->pid);
    json_integer(json, "collector", status->collector);
    json_bytes(json, "trace", status->trace);
    json_seconds(json, "started", status->started_ns);
    json_seconds(json, "since", status->since);
    for (size_t i = 0; i < RUN_TOTALS; i++)
        json_integer(json, run_total_names[i].name, (int64_t)status->totals[i]);
}

struct run_status run_status_from(const cJSON *object)
{
    struct run_status status = {
        .program = bytes_of(text_in(object, "program")),
        .pid = (pid_t)number_in(object, "pid"),
        .collector = (pid_t)number_in(object, "collector"),
        .trace = bytes_of(text_in(object, "trace")),
        .since = seconds_in(object, "since"),
    };
    for (size_t i = 0; i < RUN_TOTALS; i++)
        status.totals[i] = (uint64_t)number_in(object, run_total_names[i].name);
    return status;
}

struct trace_event run_status_gap(const struct run_status *status, const char *reason)
{
    return (struct trace_event){
        .type = EVENT_GAP,
        .time = status->since ? clock_ns(CLOCK_MONOTONIC) - status->since : 0,
        .gap.reason = bytes_of(reason),
    };
}

static const char *timestamp(void)
{
    int64_t now = clock_ns(CLOCK_REALTIME);
    struct tm parts;
    char text[sizeof "2000-01-01T00:00:00"];
    strftime(text, sizeof text, "%FT%T", gmtime_r(&(time_t){now / SECOND}, &parts));
    return text_format("%s.%03dZ", text, (int)(now % SECOND / MILLISECOND));
}

void add_daemon_log_line(struct buffer *lines, const struct run_status *status,
                         const struct trace_event *event, bool arguments)
{
    struct json run = {0};
    json_begin_object(&run, NULL);
    json_string(&run, "timestamp", timestamp());
    json_bytes(&run, "program", status->program);
    json_bytes(&run, "trace", status->trace);
    if (arguments && event->process && event->type == EVENT_GAP)
        json_arguments(&run, "args", event->process->arguments);
    buffer_add_bytes(lines, buffer_bytes(&run.text));
    json_free(&run);

    struct json rest = {0};
    json_event(&rest, event);
    rest.text.data[0] = ','; /* in place of its opening brace */
    buffer_add_bytes(lines, buffer_bytes(&rest.text));
    json_free(&rest);
}

static void print_blocked_of_run(FILE *out, const cJSON *run, const cJSON *blocked)
{
    const char *trace = text_in(run, "trace");
    cJSON *own = cJSON_CreateArray();
    const cJSON *call;
    cJSON_ArrayForEach (call, blocked) {
        if (text_in_is(call, "trace", trace))
            cJSON_AddItemToArray(own, cJSON_Duplicate(call, true));
    }
    if (own->child) {
        print_blocked(out, "", NULL, own);
        fprintf(out, "  more     fstrace hang %s\n\n", text_quoted(bytes_of(trace)));
    }
    cJSON_Delete(own);
}

static void print_run(FILE *out, const cJSON *run)
{
    enum {
        PROGRAM_COLUMNS = 16
    };
    struct run_status status = run_status_from(run);
    const char *program = text_escaped(status.program);
    int padding = PROGRAM_COLUMNS - (int)text_width(program);
    fprintf(out, "%8d  %s%*s %12s %12s %5s  %s\n", status.pid, program, padding > 0 ? padding : 0,
            "", text_duration(seconds_in(run, "seconds")),
            text_count(status.totals[TOTAL_ACCESSES]), text_count(status.totals[TOTAL_GAPS]),
            text_escaped(status.trace));
}

void print_status(FILE *out, const cJSON *status)
{
    const cJSON *runs = member_of(status, "runs");
    const cJSON *blocked = member_of(status, "blocked");
    int blocked_count = cJSON_GetArraySize(blocked);
    fprintf(out, "%s; %s blocked\n",
            text_counted(cJSON_GetArraySize(runs), "live run", "live runs"),
            blocked_count ? text_counted(blocked_count, "call is", "calls are") : "nothing is");
    if (!cJSON_GetArraySize(runs))
        return;

    const cJSON *each;
    fputc('\n', out);
    cJSON_ArrayForEach (each, runs)
        print_blocked_of_run(out, each, blocked);
    const struct palette *colour = palette_for(out);
    fprintf(out, "%s%8s  %-16s %12s %12s %5s  %s%s\n", colour->dim, "PID", "PROGRAM", "AGE",
            "ACCESSES", "GAPS", "TRACE", colour->reset);
    cJSON_ArrayForEach (each, runs)
        print_run(out, each);
}

#include "analysis/hang.h"

#include "cli/command.h"
#include "cli/scan.h"
#include "host/task.h"
#include "output/coverage.h"
#include "output/hang.h"
#include "output/terminal.h"
#include <err.h>
#include <stdlib.h>

enum {
    GAPS_SHOWN = 5
};

static bool wants_arguments;

static bool is_blocked(const cJSON *report)
{
    return cJSON_GetArraySize(member_of(report, "blocked")) > 0;
}

static void print_json(const cJSON *report, const struct coverage *coverage)
{
    struct json json = {.out = stdout};
    json_begin_object(&json, NULL);
    if (coverage)
        json_coverage(&json, coverage);
    json_members(&json, report);
    json_end_object(&json);
    json_free(&json);
}

static bool is_blocked_to_the_end(const cJSON *report)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, member_of(report, "blocked"))
        if (!text_in_is(item, "outcome", "returned") && !text_in_is(item, "outcome", "abandoned"))
            return true;
    return false;
}

static void print_trace_report(const cJSON *report, const struct trace_run *run,
                               const struct coverage *coverage)
{
    const cJSON *waits = member_of(report, "waits");
    print_blocked(stdout, "", run, member_of(report, "blocked"));
    if (cJSON_GetArraySize(waits) > 0 && !is_blocked_to_the_end(report)) {
        printf("%sNo file call %s.\n", is_blocked(report) ? "\n" : "",
               coverage->state == TRACE_LIVE ? "is pending" : "was pending at the timeout");
        print_waits(stdout, waits);
    } else if (!is_blocked(report)) {
        puts("No file call was blocked.");
    }
    print_delays(stdout, run, report);
    if (!coverage_is_complete(coverage)) {
        printf("\n%s\n", text_coverage(coverage));
        print_gaps(stdout, run, coverage, GAPS_SHOWN);
    }
}

static int explain_trace(const char *path)
{
    struct coverage coverage = {0};
    struct scan scan;
    scan_open(&scan, path, &coverage);
    struct hang *hang = hang_open(scan.reader, scan.filter, filter_settings.slower_ns);
    for (const struct trace_event *event; (event = scan_next_unfiltered(&scan));)
        hang_observe(hang, event);
    cJSON *report = hang_report(hang);
    if (wants_arguments)
        hang_add_arguments(hang, report);
    pager_start();
    if (wants_json)
        print_json(report, &coverage);
    else
        print_trace_report(report, scan.run, &coverage);
    bool blocked = is_blocked(report);
    cJSON_Delete(report);
    hang_close(hang);
    scan_close(&scan);
    coverage_free(&coverage);
    return blocked;
}

static struct bytes arguments_in_proc(void *buffer, int32_t pid)
{
    struct buffer *words = buffer;
    words->length = 0;
    proc_read_warily(PROC_PATH(pid, "cmdline"), words);
    return buffer_bytes(words);
}

/* Whether any sleeping thread could be seen well enough to tell that it is not on a file. */
static bool saw_anything(const cJSON *report)
{
    const cJSON *wait;
    cJSON_ArrayForEach (wait, member_of(report, "waits"))
        if (text_in(wait, "wchan") || !member_of(wait, "unreadable"))
            return true;
    return is_blocked(report) || cJSON_IsTrue(member_of(report, "complete"));
}

static void print_tree_report(const cJSON *report)
{
    const cJSON *waits = member_of(report, "waits");
    print_blocked(stdout, "", NULL, member_of(report, "blocked"));
    if (is_blocked(report) && cJSON_GetArraySize(waits) > 0)
        puts("\nThe other threads:");
    else if (cJSON_IsTrue(member_of(report, "complete")) && !is_blocked(report))
        puts("No file call is pending.");
    else if (!is_blocked(report))
        puts("No file call is pending, as far as could be read.");
    print_waits(stdout, waits);
    print_unreadable(stdout, report);
}

static struct id_list chosen_processes(void)
{
    struct id_list pids = {0};
    for (size_t i = 0; i < filter_settings.pid_count; i++) {
        struct task task;
        if (!task_peek(filter_settings.pids[i], &task))
            errx(failure_status, "there is no process %d; to filter a trace by pid, name the trace",
                 filter_settings.pids[i]);
        if (!id_list_has(&pids, task.pid))
            ARRAY_PUSH(pids.ids, pids.count) = task.pid;
    }
    proc_add_descendants(&pids);
    return pids;
}

static int explain_processes(void)
{
    struct id_list pids = chosen_processes();
    filter_settings.pid_count = 0;
    struct filter *filter =
        filter_open(&filter_settings, &(struct trace_run){.home = bytes_of(getenv("HOME"))});
    if (!filter)
        exit(failure_status);
    cJSON *report = hang_of_processes(&pids, filter);
    struct buffer words = {0};
    if (wants_arguments)
        add_arguments(member_of(report, "blocked"), arguments_in_proc, &words);
    put_member(report, "gaps", cJSON_CreateArray());
    int status = saw_anything(report) ? is_blocked(report) : failure_status;
    if (wants_json) {
        print_json(report, NULL);
    } else if (status != failure_status) {
        pager_start();
        print_tree_report(report);
    }
    if (status == failure_status)
        warnx("not allowed to read what process %d waits on: run this as its user, or as root",
              pids.ids[0]);
    cJSON_Delete(report);
    filter_close(filter);
    buffer_free(&words);
    free(pids.ids);
    return status;
}

static int run_hang(int count, char **operands)
{
    return count == 0 && filter_settings.pid_count > 0 ? explain_processes()
                                                       : explain_trace(operands[0]);
}

static const struct command_option options[] = {
    {0, "args", NULL, "show the commands' arguments, not only their names", take_flag,
     &wants_arguments},
    {0},
};

COMMAND(hang) = {
    .name = "hang",
    .order = 50,
    .synopsis = "[OPTIONS] [TRACE]\n--pid N [OPTIONS]",
    .summary = "what is or was blocked, and on what",
    .help = "Without TRACE, --pid looks at a running process and its descendants, traced or not.\n"
            "Exits 1 if something is or was blocked.\n",
    .options = {options, json_option, filter_options},
    .most_operands = 1,
    .run = run_hang,
};

#include "output/hang.h"

#include "output/text.h"
#include "trace/names.h"

enum {
    ROWS_SHOWN = 10,
    PROCESSES_SHOWN = 40,
};

static const char *text_wait(const cJSON *wait)
{
    const char *on = text_in(wait, "waits_on") ? text_path_in(NULL, wait, "waits_on") : NULL;
    if (text_in_is(wait, "state", "R"))
        return "running";
    if (text_in_is(wait, "state", "T") || text_in_is(wait, "state", "t"))
        return "stopped";
    if (text_in(wait, "file"))
        return text_format("in %s on %s: descriptor %d, %s", text_path_in(NULL, wait, "syscall"),
                           bytes_start_with(bytes_of(text_in(wait, "file")), bytes_of("/")) &&
                                   !text_in_is(wait, "waits_on", "a terminal")
                               ? "a file"
                               : on,
                           (int)number_in(wait, "fd"), text_path_in(NULL, wait, "file"));
    if (on)
        return text_format("waiting for %s", on);
    if (text_in(wait, "wchan") || text_in(wait, "syscall"))
        return text_format("asleep in %s%s",
                           text_path_in(NULL, wait, text_in(wait, "wchan") ? "wchan" : "syscall"),
                           text_in_is(wait, "state", "D") ? ", uninterruptibly" : "");
    return "asleep";
}

/* Prints the threads of `left`'s first process that wait as its first does, and strikes them out.
 */
static void print_alike(FILE *out, cJSON *left)
{
    struct bytes words = bytes_copy(bytes_of(text_wait(left->child)));
    int64_t pid = number_in(left->child, "pid");
    int64_t tid = number_in(left->child, "tid");
    const cJSON *unread = cJSON_GetArrayItem(member_of(left->child, "unreadable"), 0);
    struct bytes hidden = bytes_copy(bytes_of(
        unread ? text_format(" (could not read %s: %s)", text_path_in(NULL, unread, "what"),
                             text_path_in(NULL, unread, "why"))
               : ""));
    uint64_t count = 0;
    for (cJSON *item = left->child, *next; item && number_in(item, "pid") == pid; item = next) {
        next = item->next;
        if ((count > 0 && tid == pid) || strcmp(text_wait(item), words.data) != 0)
            continue;
        count++;
        cJSON_Delete(cJSON_DetachItemViaPointer(left, item));
    }
    const char *who = tid == pid  ? "main thread"
                      : count > 1 ? text_counted(count, "thread", "threads")
                                  : text_format("thread %d", (int)tid);
    fprintf(out, "    %-14s %s%s\n", who, words.data, hidden.data);
    bytes_free(words);
    bytes_free(hidden);
}

void print_waits(FILE *out, const cJSON *waits)
{
    cJSON *left = cJSON_Duplicate(waits, true);
    for (int shown = 0; left && left->child && shown < PROCESSES_SHOWN; shown++) {
        int64_t pid = number_in(left->child, "pid");
        fprintf(out, "  %s\n", text_process(left->child));
        while (left->child && number_in(left->child, "pid") == pid)
            print_alike(out, left);
    }
    if (left && left->child)
        fprintf(out, "  and %s more\n",
                text_counted(cJSON_GetArraySize(left), "thread", "threads"));
    cJSON_Delete(left);
}

typedef void row_printer(FILE *out, const struct trace_run *run, const cJSON *item);

static void print_rows(FILE *out, const struct trace_run *run, const cJSON *rows,
                       row_printer *print)
{
    int count = 0;
    const cJSON *item;
    cJSON_ArrayForEach (item, rows)
        if (count++ < ROWS_SHOWN)
            print(out, run, item);
    if (count > ROWS_SHOWN)
        fprintf(out, "  and %s more, which --json lists\n", text_count(count - ROWS_SHOWN));
}

static void print_cost(FILE *out, const cJSON *item)
{
    fprintf(out, "  %10s %8s  ", text_duration(seconds_in(item, "seconds")),
            text_count(number_in(item, "count")));
}

static void print_slow_mount(FILE *out, const struct trace_run *run, const cJSON *item)
{
    const cJSON *mount = member_of(item, "mount");
    print_cost(out, item);
    fprintf(out, "%s\n", mount ? text_mount(run, mount) : "unknown");
}

static void print_slow_path(FILE *out, const struct trace_run *run, const cJSON *item)
{
    print_cost(out, item);
    fputs(text_path_in(run, item, "path"), out);
    if (!text_in_is(item, "real", text_in(item, "path")))
        fprintf(out, " -> %s", text_path_in(run, item, "real"));
    fprintf(out, " (%s%s)\n",
            cJSON_IsTrue(member_of(item, "loader")) ? "dynamic loader" : kinds_name(kinds_in(item)),
            number_in(item, "failed") == number_in(item, "count") ? ", failed" : "");
}

static void print_retried(FILE *out, const struct trace_run *run, const cJSON *item)
{
    print_cost(out, item);
    fprintf(out, "%s, by %s\n", text_path_in(run, item, "path"), text_process(item));
}

static void print_watcher(FILE *out, const struct trace_run *run, const cJSON *item)
{
    (void)run;
    fprintf(out, "  %10s  %s\n", text_count(number_in(item, "count")), text_process(item));
}

static void print_watch_limit(FILE *out, const struct trace_run *run, const cJSON *inotify)
{
    fprintf(out, "\nThe inotify watch limit was reached: %s could not watch %s",
            text_process(inotify), text_path_in(run, inotify, "path"));
    fprintf(out, " (ENOSPC, %s).\n", text_counted(number_in(inotify, "failures"), "time", "times"));
    fputs("No disk is full: all of a user's processes share fs.inotify.max_user_watches", out);
    if (member_of(inotify, "limit"))
        fprintf(out, ", here %s", text_count(number_in(inotify, "limit")));
    fprintf(out, ".\n  %10s  process\n", "watches");
    print_rows(out, run, member_of(inotify, "watches"), print_watcher);
}

void print_delays(FILE *out, const struct trace_run *run, const cJSON *report)
{
    if (cJSON_GetArraySize(member_of(report, "slow")) > 0) {
        fprintf(out, "\nSlow calls that returned:\n  %10s %8s  mount\n", "time lost", "calls");
        print_rows(out, run, member_of(report, "slow_mounts"), print_slow_mount);
        fprintf(out, "  %10s %8s  path\n", "time lost", "calls");
        print_rows(out, run, member_of(report, "slow"), print_slow_path);
    }
    if (cJSON_GetArraySize(member_of(report, "retried")) > 0) {
        fprintf(out, "\nLocks that were refused and tried again:\n  %10s %8s  path\n", "time lost",
                "refusals");
        print_rows(out, run, member_of(report, "retried"), print_retried);
    }
    if (member_of(report, "inotify"))
        print_watch_limit(out, run, member_of(report, "inotify"));
}

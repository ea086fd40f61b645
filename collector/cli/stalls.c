#include "cli/stalls.h"

#include "analysis/hang.h"
#include "capture/watchdog.h"
#include "cli/herald.h"
#include "cli/hook.h"
#include "output/hang.h"
#include "output/text.h"
#include "trace/clock.h"
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <unistd.h>

#define PREFIX "fstrace: "
#define SURVEY_NS (700 * MILLISECOND)
#define REPORT_NS (100 * MILLISECOND)
#define LAST_WORDS_NS (400 * MILLISECOND)
#define TERM_NS (800 * MILLISECOND)
#define KILL_NS (400 * MILLISECOND)

enum {
    LINES_SHOWN = 8
};

struct stalls {
    struct run *run;
    struct stalls_options options;
    struct watchdog *watchdog;
    struct hooks hooks;
    struct herald herald;
    bool killing;
};

static struct bytes arguments_in_run(void *run, int32_t pid)
{
    const struct trace_process *process = run_process(run, pid);
    return process ? process->arguments : NO_BYTES;
}

static void tell_blocked(void *context, const cJSON *found)
{
    struct stalls *stalls = context;
    cJSON *blocked = cJSON_Duplicate(found, true);
    if (stalls->options.arguments)
        add_arguments(blocked, arguments_in_run, stalls->run);
    if (stalls->options.print) {
        FILE *out = herald_begin(&stalls->herald);
        print_blocked(out, PREFIX, run_facts(stalls->run), blocked);
        herald_end(&stalls->herald);
    }
    if (stalls->hooks.command)
        hooks_report(&stalls->hooks, blocked);
    cJSON_Delete(blocked);
}

static void tell_ended(void *context, const cJSON *evidence)
{
    struct stalls *stalls = context;
    if (!stalls->options.print || stalls->killing || !text_in_is(evidence, "outcome", "returned"))
        return;
    const char *error = text_in(evidence, "errno");
    FILE *out = herald_begin(&stalls->herald);
    fprintf(out, PREFIX "returned after all, in %s%s%s: ",
            text_duration(seconds_in(evidence, "seconds")), error ? " with " : "",
            error ? error : "");
    print_call_briefly(out, run_facts(stalls->run), evidence);
    fputc('\n', out);
    herald_end(&stalls->herald);
}

struct stalls *stalls_open(struct run *run, const struct stalls_options *options)
{
    struct stalls *stalls = xmalloc(sizeof *stalls);
    *stalls = (struct stalls){run, *options, .hooks.command = options->on_stall};
    stalls->watchdog = watchdog_open(run, options->stall_ns,
                                     (struct watchdog_listener){tell_blocked, tell_ended, stalls});
    return stalls;
}

void stalls_observe(struct stalls *stalls, const struct trace_event *event)
{
    watchdog_observe(stalls->watchdog, event);
}

void stalls_step(struct stalls *stalls)
{
    watchdog_step(stalls->watchdog);
    herald_flush(&stalls->herald, 0);
    if (stalls->hooks.command)
        hooks_step(&stalls->hooks);
}

struct visit {
    blocked_call_visitor *visitor;
    void *context;
};

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void visit_blocked(void *context, const cJSON *evidence)
{
    const struct visit *visit = context;
    const cJSON *mount = member_of(evidence, "mount");
    char *text = evidence_print(evidence);
    struct blocked_call call = {
        .pid = (int32_t)number_in(evidence, "pid"),
        .tid = (int32_t)number_in(evidence, "tid"),
        .since = seconds_in(evidence, "time"),
        .exe = or_empty(text_in(evidence, "exe")),
        .syscall = or_empty(text_in(evidence, "syscall")),
        .path = or_empty(text_in(evidence, "path")),
        .mount_point = or_empty(text_in(mount, "point")),
        .mount_type = or_empty(text_in(mount, "type")),
        .evidence = text,
    };
    visit->visitor(visit->context, &call);
    free(text);
}

void stalls_each_blocked(const struct stalls *stalls, blocked_call_visitor *visit, void *context)
{
    watchdog_each_blocked(stalls->watchdog, visit_blocked, &(struct visit){visit, context});
}

static bool has_ended(pid_t pid)
{
    struct pollfd process = {.fd = pidfd_open(pid, 0), .events = POLLIN};
    if (process.fd < 0)
        return errno == ESRCH;
    bool ended = poll(&process, 1, 0) > 0;
    close(process.fd);
    return ended;
}

/* Listing children takes no lock that a stuck process can hold, and must work when fork does not.
 */
static struct id_list living_descendants(void)
{
    struct id_list tree = {0};
    struct id_list living = {0};
    ARRAY_PUSH(tree.ids, tree.count) = getpid();
    proc_add_descendants(&tree);
    for (size_t i = 1; i < tree.count; i++)
        if (!has_ended(tree.ids[i]))
            ARRAY_PUSH(living.ids, living.count) = tree.ids[i];
    free(tree.ids);
    return living;
}

static void copy_evidence(void *array, const cJSON *evidence)
{
    cJSON_AddItemToArray(array, cJSON_Duplicate(evidence, true));
}

static cJSON *blocked_now(const struct stalls *stalls)
{
    cJSON *blocked = cJSON_CreateArray();
    watchdog_each_blocked(stalls->watchdog, copy_evidence, blocked);
    return blocked;
}

static void report_timeout(struct stalls *stalls, const struct id_list *pids)
{
    cJSON *earlier = blocked_now(stalls);
    int count = 0;
    const cJSON *item;
    FILE *out = herald_begin(&stalls->herald);
    fprintf(out, PREFIX "timed out after %s\n", text_duration(run_now(stalls->run)));
    cJSON_ArrayForEach (item, earlier) {
        if (count++ >= LINES_SHOWN)
            continue;
        fprintf(out, "  still blocked after %s: ", text_duration(seconds_in(item, "seconds")));
        print_call_briefly(out, run_facts(stalls->run), item);
        fputc('\n', out);
    }
    if (count > LINES_SHOWN)
        fprintf(out, "  and %s more\n", text_count(count - LINES_SHOWN));
    herald_end(&stalls->herald);

    cJSON *found = watchdog_survey(stalls->watchdog, pids, SURVEY_NS);
    cJSON *blocked = blocked_now(stalls);
    out = herald_begin(&stalls->herald);
    if (!blocked->child) {
        fprintf(out, PREFIX "no file call is pending%s\n",
                cJSON_IsTrue(member_of(found, "complete")) ? "" : ", as far as could be read");
        print_waits(out, member_of(found, "waits"));
    }
    print_unreadable(out, found);
    herald_end(&stalls->herald);
    cJSON_Delete(blocked);
    cJSON_Delete(found);
    cJSON_Delete(earlier);
}

/* Signals all descendants and waits for them to end. Returns those that live on. */
static struct id_list signal_tree(struct run *run, int signal, int64_t patience_ns)
{
    int64_t deadline = run_now(run) + patience_ns;
    struct id_list signalled = {0};
    for (;;) {
        struct id_list living = living_descendants();
        /* What a handler of SIGTERM starts in order to clean up is left to do so. */
        for (size_t i = 0; i < living.count && (signal == SIGKILL || !signalled.ids); i++)
            if (kill(living.ids[i], signal) == 0 && signal != SIGKILL)
                kill(living.ids[i], SIGCONT);
        free(signalled.ids);
        signalled = living;
        if (living.count == 0 || run_now(run) >= deadline)
            return living;
        for (int64_t next = run_now(run) + 10 * MILLISECOND; run_now(run) < next;)
            run_step(run);
    }
}

static void name_survivor(FILE *out, const struct stalls *stalls, pid_t pid, const cJSON *blocked)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, blocked)
        if (number_in(item, "pid") == pid)
            break;
    cJSON *process = cJSON_CreateObject();
    const struct trace_process *traced = run_process(stalls->run, pid);
    put_number(process, "pid", pid);
    put_text(process, "exe", traced ? traced->exe.data : item ? text_in(item, "exe") : "a process");
    if (kill(pid, 0) < 0 && errno == EPERM)
        fprintf(out, PREFIX "%s lives on: not allowed to kill it\n", text_process(process));
    else if (waits_on_mount(item))
        fprintf(out, PREFIX "%s survives SIGKILL until %s answers or is aborted\n",
                text_process(process),
                text_path_in(run_facts(stalls->run), member_of(item, "mount"), "point"));
    else
        fprintf(out, PREFIX "%s survives SIGKILL for now\n", text_process(process));
    cJSON_Delete(process);
}

void stalls_time_out(struct stalls *stalls)
{
    struct id_list pids = living_descendants();
    report_timeout(stalls, &pids);
    free(pids.ids);
    cJSON *blocked = blocked_now(stalls);
    herald_flush(&stalls->herald, REPORT_NS);
    stalls->killing = true;
    free(signal_tree(stalls->run, SIGTERM, TERM_NS).ids);
    pids = signal_tree(stalls->run, SIGKILL, KILL_NS);
    run_wake();
    run_step(stalls->run);
    FILE *out = herald_begin(&stalls->herald);
    for (size_t i = 0; i < pids.count && i < LINES_SHOWN; i++)
        name_survivor(out, stalls, pids.ids[i], blocked);
    for (size_t i = LINES_SHOWN; i < pids.count; i++)
        fprintf(out, "%s %d%s", i == LINES_SHOWN ? PREFIX "and so do pids" : "", pids.ids[i],
                i + 1 == pids.count ? "\n" : "");
    herald_end(&stalls->herald);
    cJSON_Delete(blocked);
    free(pids.ids);
}

void stalls_close(struct stalls *stalls)
{
    watchdog_close(stalls->watchdog);
    hooks_close(&stalls->hooks);
    /* After a timeout, no later message may keep fstrace from ending either. */
    if (!herald_flush(&stalls->herald, stalls->killing ? LAST_WORDS_NS : INT64_MAX / 2))
        dup2(open(_PATH_DEVNULL, O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    herald_free(&stalls->herald);
    free(stalls);
}

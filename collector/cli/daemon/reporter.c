#include "cli/daemon/reporter.h"

#include "capture/socket.h"
#include "cli/daemon/address.h"
#include "cli/daemon/link.h"
#include "output/log.h"
#include "output/status.h"
#include "output/text.h"
#include "trace/clock.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define REPORT_INTERVAL (100 * MILLISECOND)
#define LAST_REPORT_TIMEOUT (2 * SECOND)

enum {
    HELD_LOG_LIMIT = 1 << 20
};

struct reporter {
    struct link link;
    struct run_status status;
    bool shows_arguments;
    int64_t next_report;
    struct buffer held_log;
    struct buffer reported_state;
};

struct reporter *reporter_open(int link_fd, const struct run *run, pid_t first, bool arguments)
{
    struct reporter *reporter = xcalloc(1, sizeof *reporter);
    reporter->link.fd = link_fd;
    reporter->shows_arguments = arguments;
    reporter->status = (struct run_status){
        .trace = bytes_copy(bytes_of(run_trace_path(run))),
        .program = bytes_copy(run_facts(run)->program),
        .pid = first,
        .collector = getpid(),
        .started_ns = run_facts(run)->started_ns,
        .since = clock_ns(CLOCK_MONOTONIC) - run_now(run),
    };
    return reporter;
}

static void hold_for_log(struct reporter *reporter, const struct trace_event *event)
{
    reporter->next_report = 0;
    if (reporter->held_log.length > HELD_LOG_LIMIT) {
        reporter->status.totals[TOTAL_DROPPED_LINES]++;
        return;
    }
    buffer_add_char(&reporter->held_log, LINE_LOG);
    add_daemon_log_line(&reporter->held_log, &reporter->status, event, reporter->shows_arguments);
}

static void observe_process(struct reporter *reporter, const struct trace_event *event)
{
    struct run_status *status = &reporter->status;
    bool is_first = event->process->pid == status->pid && event->change.change == PROCESS_EXEC;
    if (reporter->shows_arguments && is_first) {
        bytes_free(status->arguments);
        status->arguments = bytes_copy(event->process->arguments);
    }
}

void reporter_observe(struct reporter *reporter, const struct trace_event *event)
{
    uint64_t *totals = reporter->status.totals;
    switch (event->type) {
    case EVENT_ACCESS:
        totals[TOTAL_ACCESSES] += !(event->access.flags & ACCESS_PROVISIONAL);
        break;
    case EVENT_PROCESS:
        observe_process(reporter, event);
        break;
    case EVENT_GAP:
        totals[TOTAL_GAPS]++;
        totals[TOTAL_LOST_RECORDS] += event->gap.lost;
        hold_for_log(reporter, event);
        break;
    case EVENT_STALL:
        totals[TOTAL_STALLS]++;
        hold_for_log(reporter, event);
        break;
    default:
        break;
    }
}

struct state_text {
    struct json json;
    int64_t run_since;
};

static void add_blocked(void *context, const struct blocked_call *call)
{
    struct state_text *state = context;
    json_begin_object(&state->json, NULL);
    json_seconds(&state->json, "since", state->run_since + call->since);
    json_raw(&state->json, "evidence", bytes_of(call->evidence));
    json_end_object(&state->json);
}

/* The state goes first, so that whoever reads of a stall in the log finds it in `status`. */
static void queue_news(struct reporter *reporter, const struct stalls *stalls)
{
    struct state_text state = {.run_since = reporter->status.since};
    json_begin_object(&state.json, NULL);
    json_run_status(&state.json, &reporter->status);
    json_begin_array(&state.json, "blocked");
    if (stalls)
        stalls_each_blocked(stalls, add_blocked, &state);
    json_end_array(&state.json);
    json_end_object(&state.json);

    struct buffer *unsent = &reporter->link.unsent;
    if (!bytes_equal(buffer_bytes(&state.json.text), buffer_bytes(&reporter->reported_state))) {
        buffer_add_char(unsent, LINE_STATE);
        buffer_add_bytes(unsent, buffer_bytes(&state.json.text));
    }
    buffer_free(&reporter->reported_state);
    reporter->reported_state = state.json.text;
    buffer_add_bytes(unsent, buffer_bytes(&reporter->held_log));
    buffer_free(&reporter->held_log);
}

static void replace_stderr(int fd)
{
    dup2(fd, STDERR_FILENO);
    close(fd);
}

/* A daemon sends an orphan one thing, its stderr. Anything else that is readable is the end. */
static bool daemon_is_gone(const struct link *link)
{
    char byte;
    ssize_t got = recv(link->fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT);
    if (got > 0)
        replace_stderr(socket_receive_descriptor(link->fd, 0));
    return got == 0 || (got < 0 && errno != EAGAIN);
}

static bool find_daemon(struct reporter *reporter)
{
    if (reporter->link.fd >= 0 && daemon_is_gone(&reporter->link)) {
        link_close(&reporter->link);
        reporter->reported_state.length = 0;
        /* Whoever reads the dead daemon's stderr must see its end. */
        replace_stderr(open("/dev/null", O_WRONLY | O_CLOEXEC));
    }
    if (reporter->link.fd < 0)
        reporter->link.fd = daemon_greet(daemon_address(), GREETING_REPORT, NULL);
    return reporter->link.fd >= 0;
}

void reporter_step(struct reporter *reporter, const struct stalls *stalls)
{
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (now < reporter->next_report)
        return;
    reporter->next_report = now + REPORT_INTERVAL;
    if (!find_daemon(reporter))
        return;
    if (reporter->link.unsent.length == 0)
        queue_news(reporter, stalls);
    link_send(&reporter->link);
}

void reporter_close(struct reporter *reporter, int write_error)
{
    if (write_error) {
        const char *reason = text_format("the trace was cut short: %s", strerror(write_error));
        struct trace_event gap = run_status_gap(&reporter->status, reason);
        reporter_observe(reporter, &gap);
    }
    if (find_daemon(reporter)) {
        queue_news(reporter, NULL);
        buffer_printf(&reporter->link.unsent, "%c\n", LINE_END);
        link_drain(&reporter->link, LAST_REPORT_TIMEOUT);
    }
    link_close(&reporter->link);
    buffer_free(&reporter->held_log);
    buffer_free(&reporter->reported_state);
    run_status_free(&reporter->status);
    free(reporter);
}

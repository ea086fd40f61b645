#include "cli/daemon/board.h"

#include "cli/daemon/link.h"
#include "output/text.h"
#include "trace/clock.h"
#include <stdlib.h>
#include <unistd.h>

#define METRICS_INTERVAL SECOND
/* An idle daemon still writes the file this often, so that a dead one can be told from it. */
#define METRICS_HEARTBEAT (60 * SECOND)

struct live_run {
    TAILQ_ENTRY(live_run) entry;
    struct board *board;
    cJSON *state; /* NULL until its collector has opened the trace */
    bool adopted;
    bool ended;
};

void board_open(struct board *board, const char *metrics_path)
{
    *board = (struct board){.metrics_stale = true, .metrics_written = -METRICS_INTERVAL};
    TAILQ_INIT(&board->runs);
    if (metrics_path)
        outlet_open_metrics(&board->metrics, metrics_path);
}

struct live_run *board_add(struct board *board, bool adopted)
{
    struct live_run *run = xmalloc(sizeof *run);
    *run = (struct live_run){.board = board, .adopted = adopted};
    TAILQ_INSERT_TAIL(&board->runs, run, entry);
    board->run_count++;
    return run;
}

static void log_line(struct board *board, struct bytes line)
{
    board->totals.of_runs[TOTAL_DROPPED_LINES] += !outlet_add_line(&board->log, line);
}

static void log_gap(struct board *board, const struct run_status *status, const char *reason)
{
    struct trace_event gap = run_status_gap(status, reason);
    struct buffer line = {0};
    add_daemon_log_line(&line, status, &gap, false);
    log_line(board, buffer_bytes(&line));
    buffer_free(&line);
    board->totals.of_runs[TOTAL_GAPS]++;
    board->metrics_stale = true;
}

static void take_state(struct live_run *run, cJSON *state)
{
    struct daemon_totals *totals = &run->board->totals;
    struct run_status now = run_status_from(state);
    struct run_status before = run->adopted && !run->state ? now : run_status_from(run->state);
    for (size_t i = 0; i < RUN_TOTALS; i++)
        totals->of_runs[i] += now.totals[i] - before.totals[i];
    totals->runs += !run->adopted && !run->state;
    cJSON_Delete(run->state);
    run->state = state;
}

void board_hear(struct live_run *run, struct bytes line)
{
    struct bytes json = {line.data + 1, line.length - 1};
    cJSON *state = *line.data == LINE_STATE ? cJSON_ParseWithLength(json.data, json.length) : NULL;
    if (state)
        take_state(run, state);
    if (*line.data == LINE_LOG)
        log_line(run->board, json);
    run->ended |= *line.data == LINE_END;
    run->board->metrics_stale = true;
}

void board_remove(struct live_run *run)
{
    struct board *board = run->board;
    struct run_status status = run_status_from(run->state);
    if (run->state && !run->ended)
        log_gap(board, &status, "the run's collector died");
    if (!run->state && !run->adopted) {
        log_gap(board, &status, "a run is not traced: its trace could not be opened");
        board->totals.refused_runs++;
    }
    TAILQ_REMOVE(&board->runs, run, entry);
    board->run_count--;
    board->metrics_stale = true;
    cJSON_Delete(run->state);
    free(run);
}

void board_refuse(struct board *board, pid_t pid, const char *reason)
{
    log_gap(board, &(struct run_status){0}, text_format("pid %d is not traced: %s", pid, reason));
    board->totals.refused_runs++;
}

static void put_age(cJSON *object, const cJSON *began)
{
    put_seconds(object, "seconds", clock_ns(CLOCK_MONOTONIC) - seconds_in(began, "since"));
}

static void list_run(cJSON *runs, cJSON *blocked, const cJSON *state)
{
    cJSON *run = cJSON_Duplicate(state, true);
    cJSON *calls = cJSON_DetachItemFromObject(run, "blocked");
    cJSON *call;
    cJSON_ArrayForEach (call, calls) {
        cJSON *evidence = cJSON_DetachItemFromObject(call, "evidence");
        put_age(evidence, call);
        put_copy(evidence, "trace", run);
        put_copy(evidence, "trace_base64", run);
        cJSON_AddItemToArray(blocked, evidence);
    }
    put_age(run, run);
    cJSON_DeleteItemFromObject(run, "since");
    put_number(run, "blocked", cJSON_GetArraySize(calls));
    cJSON_AddItemToArray(runs, run);
    cJSON_Delete(calls);
}

cJSON *board_status(const struct board *board)
{
    cJSON *status = cJSON_CreateObject();
    put_number(status, "pid", getpid());
    cJSON *blocked = cJSON_AddArrayToObject(status, "blocked");
    cJSON *runs = cJSON_AddArrayToObject(status, "runs");
    const struct live_run *run;
    TAILQ_FOREACH (run, &board->runs, entry) {
        if (run->state && !run->ended)
            list_run(runs, blocked, run->state);
    }
    return status;
}

static void renew_metrics(struct board *board)
{
    cJSON *status = board_status(board);
    board->metrics.waiting.length = 0;
    add_metrics(&board->metrics.waiting, &board->totals, status);
    /* The age of a blocked call changes with no news. */
    board->metrics_stale = cJSON_GetArraySize(member_of(status, "blocked")) > 0;
    board->metrics_written = clock_ns(CLOCK_MONOTONIC);
    cJSON_Delete(status);
}

static int64_t metrics_due(const struct board *board)
{
    if (!board->metrics.path)
        return INT64_MAX;
    return board->metrics_written + (board->metrics_stale ? METRICS_INTERVAL : METRICS_HEARTBEAT);
}

int64_t board_step(struct board *board)
{
    if (clock_ns(CLOCK_MONOTONIC) >= metrics_due(board))
        renew_metrics(board);
    outlet_step(&board->log);
    outlet_step(&board->metrics);
    return metrics_due(board);
}

void board_close(struct board *board)
{
    if (board->metrics.path)
        renew_metrics(board);
    outlet_close(&board->log);
    outlet_close(&board->metrics);
}

#include "capture/watchdog/cases.h"

#include "capture/watchdog/refusals.h"
#include "trace/clock.h"
#include "trace/names.h"
#include <stdlib.h>
#include <sys/param.h>
#include <sys/wait.h>

enum {
    RETRIED_LIMIT = 256,
    PAUSES_TO_GIVE_UP = 4,
};

void cases_start(struct cases *cases, struct run *run, int64_t stall_ns)
{
    *cases = (struct cases){.run = run, .stall_ns = stall_ns, .reads = reads_open()};
    TAILQ_INIT(&cases->list);
}

static const struct trace_process *parent_in_run(void *run, const struct trace_process *child)
{
    return run_process(run, child->parent_pid);
}

static void describe(struct cases *cases, struct stall_case *item,
                     const struct trace_process *process, int32_t tid)
{
    cJSON_Delete(item->evidence);
    item->pid = process->pid;
    item->tid = tid;
    item->evidence = evidence_of_thread(process, tid, parent_in_run, cases->run);
}

static struct stall_case *open_case(struct cases *cases, enum case_origin origin, int64_t since)
{
    struct stall_case *item = xcalloc(1, sizeof *item);
    item->origin = origin;
    item->number = ++cases->opened;
    item->since = since;
    item->due = cases->stall_ns < INT64_MAX - since ? since + cases->stall_ns : INT64_MAX;
    cases->retried_count += origin == CASE_RETRIED;
    TAILQ_INSERT_TAIL(&cases->list, item, link);
    return item;
}

void case_free(struct cases *cases, struct stall_case *item)
{
    cases->retried_count -= item->origin == CASE_RETRIED;
    TAILQ_REMOVE(&cases->list, item, link);
    cJSON_Delete(item->evidence);
    free(item);
}

void case_update(struct stall_case *item, int64_t now)
{
    put_seconds(item->evidence, "time", item->since);
    put_seconds(item->evidence, "seconds", now - item->since);
    if (item->origin == CASE_RETRIED)
        put_number(item->evidence, "retries", (int64_t)item->retries);
}

void case_end(struct stall_case *item, const char *outcome, int64_t time)
{
    if (item->over)
        return;
    item->over = true;
    case_update(item, time);
    put_text(item->evidence, "outcome", outcome);
}

static struct stall_case *case_of_thread(const struct cases *cases, int32_t tid,
                                         enum case_origin origin)
{
    struct stall_case *item;
    TAILQ_FOREACH (item, &cases->list, link)
        if (item->tid == tid && item->origin == origin && !item->over &&
            !text_in_is(item->evidence, "api", "io_uring"))
            break;
    return item;
}

static void take_pending(void *context, const struct trace_event *event)
{
    struct cases *cases = context;
    if (event->access.serial <= cases->newest_serial)
        return;
    cases->newest_serial = event->access.serial;
    /* A thread is in one call at a time: it has left any earlier one. */
    struct stall_case *earlier = case_of_thread(cases, event->tid, CASE_PENDING);
    if (earlier && !(event->access.flags & ACCESS_ASYNCHRONOUS))
        case_end(earlier, "abandoned", event->time);
    struct stall_case *item = open_case(cases, CASE_PENDING, event->time);
    item->serial = event->access.serial;
    describe(cases, item, event->process, event->tid);
    evidence_add_access(item->evidence, &event->access);
    /* By the threshold, other threads may have read much else. */
    case_update(item, event->time);
    reads_testify(cases->reads, item->evidence);
}

void cases_take_pending(struct cases *cases)
{
    run_each_pending(cases->run, take_pending, cases);
}

static bool put_closing(struct run *run, pid_t pid, pid_t tid, cJSON *evidence)
{
    struct trace_name closed;
    bool known = run_last_closed(run, pid, tid, &closed);
    if (known)
        put_name(put_member(evidence, "closing", cJSON_CreateObject()), &closed);
    return known;
}

static void add_closings(struct run *run, pid_t pid, cJSON *records)
{
    struct id_list tids = {0};
    proc_list(PROC_PATH(pid, ".."), &tids);
    for (size_t i = 0; i < tids.count; i++) {
        cJSON *record = cJSON_CreateObject();
        put_number(record, "tid", tids.ids[i]);
        if (put_closing(run, pid, tids.ids[i], record))
            cJSON_AddItemToArray(records, record);
        else
            cJSON_Delete(record);
    }
    free(tids.ids);
}

cJSON *cases_records(const struct cases *cases, const struct id_list *pids)
{
    cJSON *records = cJSON_CreateArray();
    for (size_t i = 0; i < pids->count; i++)
        add_closings(cases->run, pids->ids[i], records);
    const struct stall_case *item;
    TAILQ_FOREACH (item, &cases->list, link)
        if (!item->over && item->origin != CASE_RETRIED &&
            (item->origin == CASE_PENDING || item->stage == CASE_BLOCKED))
            cJSON_AddItemToArray(records, cJSON_Duplicate(item->evidence, true));
    return records;
}

struct stall_case *cases_adopt(struct cases *cases, const cJSON *evidence)
{
    int64_t since = run_now(cases->run) - seconds_in(evidence, "seconds");
    struct stall_case *item = open_case(cases, CASE_SIGHTED, MAX(since, 0));
    item->pid = (int32_t)number_in(evidence, "pid");
    item->tid = (int32_t)number_in(evidence, "tid");
    return item;
}

static void add_sighted(struct cases *cases, const struct sighting *sighting, int64_t now)
{
    const struct trace_process *process = run_process(cases->run, sighting->pid);
    if (!process)
        return;
    int64_t since = now - (clock_ns(CLOCK_MONOTONIC) - sighting->since);
    struct stall_case *item = open_case(cases, CASE_SIGHTED, MAX(since, 0));
    item->due = now;
    describe(cases, item, process, sighting->tid);
    put_closing(cases->run, item->pid, item->tid, item->evidence);
}

void cases_take_sighting(struct cases *cases, const struct sighting *sighting)
{
    int64_t now = run_now(cases->run);
    struct stall_case *item = case_of_thread(cases, sighting->tid, CASE_SIGHTED);
    if (sighting->kind == SIGHTING_STILL && !item)
        add_sighted(cases, sighting, now);
    else if (item && sighting->kind == SIGHTING_MOVED)
        case_end(item, "returned", now);
    else if (item && sighting->kind == SIGHTING_GONE && sighting->tid != sighting->pid)
        case_end(item, "ended", now);
}

static void end_with_access(struct stall_case *item, const struct trace_event *event)
{
    const struct trace_access *access = &event->access;
    if (access->outcome == OUTCOME_ERROR)
        put_text(item->evidence, "errno", errno_name(access->error));
    case_end(item, access->error == ECANCELED ? "abandoned" : "returned",
             event->time + access->duration);
}

void cases_take_return(struct cases *cases, const struct trace_event *event)
{
    struct stall_case *item;
    TAILQ_FOREACH (item, &cases->list, link) {
        if (item->origin != CASE_PENDING || item->serial != event->access.serial || item->over)
            continue;
        if (event->access.outcome == OUTCOME_UNFINISHED)
            case_end(item, "ended", run_now(cases->run));
        else
            end_with_access(item, event);
    }
}

static struct stall_case *case_of_lock(const struct cases *cases, const char *real)
{
    struct stall_case *item;
    TAILQ_FOREACH (item, &cases->list, link)
        if (item->origin == CASE_RETRIED && !item->over && text_in_is(item->evidence, "real", real))
            break;
    return item;
}

void cases_take_attempt(struct cases *cases, const struct trace_event *event)
{
    const struct trace_access *access = &event->access;
    struct stall_case *item =
        cases->retried_count ? case_of_lock(cases, access->name[0].real.data) : NULL;
    if (!lock_was_refused(access)) {
        /* An attempt that waits is a pending call, and has a case of its own. */
        if (item && access->outcome == OUTCOME_UNFINISHED)
            case_end(item, "abandoned", event->time);
        else if (item)
            end_with_access(item, event);
        return;
    }
    if (item) {
        item->retries++;
        item->longest_pause = MAX(item->longest_pause, event->time - item->last_try);
    } else if (cases->retried_count < RETRIED_LIMIT) {
        item = open_case(cases, CASE_RETRIED, event->time);
    } else {
        return;
    }
    item->last_try = event->time;
    if (item->stage == CASE_WAITING && item->tid != event->tid) {
        item->serial = access->serial;
        describe(cases, item, event->process, event->tid);
        evidence_add_access(item->evidence, access);
    }
}

void cases_take_exit(struct cases *cases, const struct trace_event *event)
{
    int status = event->change.status;
    struct stall_case *item;
    TAILQ_FOREACH (item, &cases->list, link) {
        if (item->origin == CASE_RETRIED || item->pid != event->process->pid)
            continue;
        /* The scanner may not see a lone thread again between its return and its exit. */
        bool returned = item->origin == CASE_SIGHTED && number_in(item->evidence, "threads") == 1 &&
                        status != STATUS_UNKNOWN && WIFEXITED(status);
        case_end(item, returned ? "returned" : "ended", event->time);
    }
}

bool case_review(struct cases *cases, struct stall_case *item, int64_t now)
{
    if (item->origin == CASE_RETRIED) {
        int64_t silence = now - item->last_try;
        if (silence > MAX(cases->stall_ns, PAUSES_TO_GIVE_UP * item->longest_pause))
            case_end(item, "abandoned", item->last_try);
        if (item->retries == 0 || silence > item->longest_pause + 50 * MILLISECOND)
            return false;
    }
    return !item->over && item->stage == CASE_WAITING && now >= item->due;
}

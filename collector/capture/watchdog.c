#include "capture/watchdog.h"

#include "capture/watchdog/cases.h"
#include "capture/watchdog/refusals.h"
#include "host/task.h"
#include "host/view.h"
#include "trace/clock.h"
#include <stdlib.h>
#include <sys/param.h>

#define STEP_NS (2 * MILLISECOND)
#define SLOW_NS (40 * MILLISECOND)          /* under the age at which a call counts as pending */
#define SCANNER_DELAY_NS (80 * MILLISECOND) /* so that a short run never pays for one */
#define LIST_PAUSE_NS (40 * MILLISECOND)
#define EXAMINATION_NS (2 * SECOND)
#define COUNTING_NS (500 * MILLISECOND)
#define LAST_WAIT_NS (200 * MILLISECOND)

enum {
    BATCH_SIZE = 16 /* so that the first of a crowd are reported in time */
};

struct watchdog {
    struct cases cases;
    struct watchdog_listener listener;
    int64_t next_step;

    struct scanner *scanner;
    bool processes_changed;
    int64_t next_list;

    struct errand *examiner;
    int64_t examiner_deadline;

    bool watch_limit_met;
    struct errand *watch_counter;
};

struct watchdog *watchdog_open(struct run *run, int64_t stall_ns, struct watchdog_listener listener)
{
    struct watchdog *watchdog = xcalloc(1, sizeof *watchdog);
    cases_start(&watchdog->cases, run, stall_ns > 0 ? stall_ns : INT64_MAX);
    watchdog->listener = listener;
    watchdog->next_list = stall_ns > 0 ? SCANNER_DELAY_NS : INT64_MAX;
    return watchdog;
}

static __attribute__((noinline)) void observe_rare(struct watchdog *watchdog,
                                                   const struct trace_event *event)
{
    const struct trace_access *access = &event->access;
    bool ended = access->outcome == OUTCOME_UNFINISHED ? !(access->flags & ACCESS_PROVISIONAL)
                                                       : access->duration >= SLOW_NS;
    if (ended)
        cases_take_return(&watchdog->cases, event);
    if (tries_lock(access))
        cases_take_attempt(&watchdog->cases, event);
    if (hit_watch_limit(access) && !watchdog->watch_limit_met) {
        watchdog->watch_limit_met = true;
        watchdog->watch_counter = watches_start_counting();
    }
}

void watchdog_observe(struct watchdog *watchdog, const struct trace_event *event)
{
    const struct trace_access *access = &event->access;
    if (event->type == EVENT_ACCESS) {
        if (access->duration >= SLOW_NS || access->outcome == OUTCOME_UNFINISHED ||
            (access->name[0].kinds & (KIND_LOCK | KIND_WATCH)) ||
            (access->flags & ACCESS_EXCLUSIVE))
            observe_rare(watchdog, event);
        if (is_read(access))
            reads_add(watchdog->cases.reads, event);
    } else if (event->type == EVENT_PROCESS) {
        watchdog->processes_changed = true;
        if (event->change.change == PROCESS_EXIT) {
            reads_forget(watchdog->cases.reads, event->process->pid);
            cases_take_exit(&watchdog->cases, event);
        }
    }
}

static void store(struct run *run, enum event_type type, uint64_t serial, const cJSON *evidence)
{
    char *text = evidence_print(evidence);
    struct trace_event event = {
        .type = type,
        .tid = (int32_t)number_in(evidence, "tid"),
        .time = run_now(run),
        .process = run_process(run, (pid_t)number_in(evidence, "pid")),
        .stall = {serial, bytes_of(text)},
    };
    run_store(run, &event);
    free(text);
}

static void store_note(struct run *run, const char *key, cJSON *content)
{
    cJSON *note = cJSON_CreateObject();
    put_member(note, key, content);
    store(run, EVENT_NOTE, 0, note);
    cJSON_Delete(note);
}

static void finish_counting(struct watchdog *watchdog, bool last_chance)
{
    if (!watchdog->watch_counter ||
        (!errand_wait(watchdog->watch_counter, last_chance ? COUNTING_NS : 0) && !last_chance))
        return;
    store_note(watchdog->cases.run, "inotify", watches_counted(watchdog->watch_counter));
    errand_end(watchdog->watch_counter);
    watchdog->watch_counter = NULL;
}

static void list_process(void *context, const struct trace_process *process)
{
    struct id_list *pids = context;
    ARRAY_PUSH(pids->ids, pids->count) = process->pid;
}

static void follow_scanner(struct watchdog *watchdog, int64_t now)
{
    if (watchdog->processes_changed && now >= watchdog->next_list) {
        struct id_list pids = {0};
        run_each_process(watchdog->cases.run, list_process, &pids);
        if (!watchdog->scanner)
            watchdog->scanner = scanner_start(watchdog->cases.stall_ns);
        watchdog->processes_changed =
            !watchdog->scanner || !scanner_watch(watchdog->scanner, &pids);
        watchdog->next_list = now + LIST_PAUSE_NS;
        free(pids.ids);
    }
    for (struct sighting news; watchdog->scanner && scanner_next(watchdog->scanner, &news);)
        cases_take_sighting(&watchdog->cases, &news);
}

/* Reports the case, unless its thread is reported already. */
static void confirm(struct watchdog *watchdog, struct stall_case *item, cJSON *found)
{
    struct run *run = watchdog->cases.run;
    const struct stall_case *other;
    const struct stall_case *first = NULL;
    TAILQ_FOREACH (other, &watchdog->cases.list, link) {
        if (other->stage != CASE_BLOCKED || other->over)
            continue;
        if (item->origin != CASE_RETRIED && other->origin != CASE_RETRIED &&
            number_in(other->evidence, "tid") == number_in(item->evidence, "tid"))
            item->over = true;
        if (!first && wait_on_same_mount(other->evidence, item->evidence))
            first = other;
    }
    if (item->over)
        return;
    item->stage = CASE_BLOCKED;
    case_update(item, run_now(run));
    put_number(item->evidence, "id", (int64_t)item->number);
    if (first)
        put_behind(item->evidence, first->evidence);
    if (!member_of(item->evidence, "last_read"))
        reads_testify(watchdog->cases.reads, item->evidence);
    store(run, EVENT_STALL, item->serial, item->evidence);
    cJSON_AddItemToArray(found, cJSON_Duplicate(item->evidence, true));
}

/* Answers in the order of the cases: the evidence, or an empty object. */
static void examine_cases(void *context, int output)
{
    struct cases *cases = context;
    struct stall_case *item;
    views_forget();
    TAILQ_FOREACH (item, &cases->list, link) {
        if (item->stage != CASE_EXAMINED)
            continue;
        send_tree(output, examine(item->evidence) ? item->evidence : cJSON_CreateObject());
    }
}

static void start_examination(struct watchdog *watchdog, int64_t now)
{
    int count = 0;
    struct stall_case *item;
    TAILQ_FOREACH (item, &watchdog->cases.list, link) {
        if (!case_review(&watchdog->cases, item, now) || count == BATCH_SIZE)
            continue;
        item->stage = CASE_EXAMINED;
        case_update(item, now);
        count++;
    }
    if (count == 0)
        return;
    watchdog->examiner = errand_start(examine_cases, &watchdog->cases, task_call_proxy());
    watchdog->examiner_deadline = watchdog->examiner ? now + EXAMINATION_NS : now;
    if (watchdog->examiner)
        wake_run_on_input(errand_descriptor(watchdog->examiner));
}

/* `answer` is NULL if the examination came to nothing: a record is then taken at its word. */
static void judge(struct watchdog *watchdog, struct stall_case *item, const cJSON *answer,
                  cJSON *found)
{
    int64_t now = run_now(watchdog->cases.run);
    item->stage = CASE_WAITING;
    if (item->over)
        return;
    if (member_of(answer, "cause")) {
        cJSON_Delete(item->evidence);
        item->evidence = cJSON_Duplicate(answer, true);
    } else if (item->origin == CASE_SIGHTED) {
        item->over = true;
    } else if (!answer || item->origin == CASE_RETRIED) {
        explain_record(item->evidence);
    } else {
        /* It is stopped, running or elsewhere, but may yet sleep in the call. */
        item->due = now + MIN((now - item->since) / 4 + LIST_PAUSE_NS, 10 * SECOND);
        return;
    }
    confirm(watchdog, item, found);
}

static void end_examination(struct watchdog *watchdog)
{
    cJSON *found = cJSON_CreateArray();
    size_t offset = 0;
    cJSON *answer = watchdog->examiner ? receive_tree(watchdog->examiner, &offset) : NULL;
    struct stall_case *item;
    TAILQ_FOREACH (item, &watchdog->cases.list, link) {
        if (item->stage != CASE_EXAMINED)
            continue;
        judge(watchdog, item, answer, found);
        cJSON_Delete(answer);
        answer = watchdog->examiner ? receive_tree(watchdog->examiner, &offset) : NULL;
    }
    errand_end(watchdog->examiner);
    watchdog->examiner = NULL;
    watchdog->examiner_deadline = 0;
    if (found->child)
        watchdog->listener.blocked(watchdog->listener.context, found);
    cJSON_Delete(found);
}

static void close_cases(struct watchdog *watchdog)
{
    struct stall_case *item;
    struct stall_case *next;
    TAILQ_FOREACH_SAFE (item, &watchdog->cases.list, link, next) {
        if (!item->over || item->stage == CASE_EXAMINED)
            continue;
        if (item->stage == CASE_BLOCKED) {
            store_note(watchdog->cases.run, "ended", cJSON_Duplicate(item->evidence, true));
            watchdog->listener.ended(watchdog->listener.context, item->evidence);
        }
        case_free(&watchdog->cases, item);
    }
}

void watchdog_step(struct watchdog *watchdog)
{
    int64_t now = run_now(watchdog->cases.run);
    if (watchdog->examiner_deadline &&
        (now >= watchdog->examiner_deadline || errand_wait(watchdog->examiner, 0)))
        end_examination(watchdog);
    else if (now < watchdog->next_step)
        return;
    watchdog->next_step = now + STEP_NS;
    cases_take_pending(&watchdog->cases);
    follow_scanner(watchdog, now);
    if (!watchdog->examiner_deadline)
        start_examination(watchdog, now);
    close_cases(watchdog);
    finish_counting(watchdog, false);
}

void watchdog_each_blocked(struct watchdog *watchdog, evidence_visitor *visit, void *context)
{
    struct stall_case *item;
    TAILQ_FOREACH (item, &watchdog->cases.list, link) {
        if (item->stage != CASE_BLOCKED || item->over)
            continue;
        case_update(item, run_now(watchdog->cases.run));
        visit(context, item->evidence);
    }
}

static void step_run(void *run)
{
    run_step(run);
}

static void finish_examining(struct watchdog *watchdog)
{
    if (watchdog->examiner)
        errand_wait(watchdog->examiner, LAST_WAIT_NS);
    end_examination(watchdog);
}

static void adopt_finding(struct watchdog *watchdog, const cJSON *evidence, cJSON *found)
{
    struct cases *cases = &watchdog->cases;
    int32_t tid = (int32_t)number_in(evidence, "tid");
    struct stall_case *item = NULL;
    if (!member_of(evidence, "at_least"))
        TAILQ_FOREACH (item, &cases->list, link)
            if (item->origin == CASE_PENDING && item->tid == tid && !item->over)
                break;
    if (!item && member_of(evidence, "at_least"))
        item = cases_adopt(cases, evidence);
    if (item)
        judge(watchdog, item, evidence, found);
}

cJSON *watchdog_survey(struct watchdog *watchdog, const struct id_list *pids, int64_t patience_ns)
{
    struct cases *cases = &watchdog->cases;
    finish_examining(watchdog);
    cases_take_pending(cases);
    struct stall_case *item;
    TAILQ_FOREACH (item, &cases->list, link)
        item->due = item->origin == CASE_RETRIED && item->retries > 1 ? 0 : INT64_MAX;
    start_examination(watchdog, run_now(cases->run));
    finish_examining(watchdog);

    cJSON *records = cases_records(cases, pids);
    cJSON *result = survey(pids, records, patience_ns, step_run, cases->run);
    cJSON *blocked = cJSON_DetachItemFromObjectCaseSensitive(result, "blocked");
    cJSON *found = cJSON_CreateArray();
    order_by_age(blocked);
    const cJSON *evidence;
    cJSON_ArrayForEach (evidence, blocked)
        adopt_finding(watchdog, evidence, found);
    if (found->child)
        watchdog->listener.blocked(watchdog->listener.context, found);
    store_note(cases->run, "survey", cJSON_Duplicate(result, true));
    cJSON_Delete(found);
    cJSON_Delete(blocked);
    cJSON_Delete(records);
    return result;
}

void watchdog_close(struct watchdog *watchdog)
{
    if (watchdog->examiner)
        finish_examining(watchdog);
    close_cases(watchdog);
    finish_counting(watchdog, true);
    scanner_end(watchdog->scanner);
    struct stall_case *item;
    struct stall_case *next;
    TAILQ_FOREACH_SAFE (item, &watchdog->cases.list, link, next) {
        if (item->origin == CASE_RETRIED && item->stage == CASE_BLOCKED) {
            case_end(item, "unfinished", item->last_try);
            store_note(watchdog->cases.run, "ended", cJSON_Duplicate(item->evidence, true));
        }
        case_free(&watchdog->cases, item);
    }
    reads_close(watchdog->cases.reads);
    free(watchdog);
}

#include "analysis/hang.h"

#include "analysis/delays.h"
#include "capture/watchdog/reads.h"
#include "host/examine.h"
#include "trace/clock.h"
#include <bsd/sys/queue.h>
#include <search.h>
#include <stdlib.h>

/* A thread that its process's exit catches in mid-call was not blocked. */
#define LEAST_BLOCKED_NS (100 * MILLISECOND)
#define SURVEY_NS (20 * SECOND)

/* A call that the trace shows as blocked, or as unfinished. */
struct finding {
    TAILQ_ENTRY(finding) link;
    int64_t key;    /* a stall's id, or minus an unfinished call's tid */
    uint32_t image; /* 0 if the process is not known */
    cJSON *evidence;
};

struct image {
    const struct trace_process *process;
    int64_t end; /* or -1 */
};

struct hang {
    const struct trace_reader *reader;
    const struct filter *filter;
    struct delays delays;
    struct recent_reads *reads;
    TAILQ_HEAD(, finding) findings;
    void *by_key;
    size_t unfinished;
    struct image *images; /* by id */
    size_t image_count;
    cJSON *notes; /* the latest `survey` and `inotify` */
};

struct hang *hang_open(const struct trace_reader *reader, const struct filter *filter,
                       int64_t slower_ns)
{
    struct hang *hang = xmalloc(sizeof *hang);
    *hang = (struct hang){
        reader, filter, {.slower_ns = slower_ns}, reads_open(), .notes = cJSON_CreateObject()};
    TAILQ_INIT(&hang->findings);
    return hang;
}

static int compare_keys(const void *left, const void *right)
{
    int64_t a = ((const struct finding *)left)->key;
    int64_t b = ((const struct finding *)right)->key;
    return (a > b) - (a < b);
}

static struct finding *find(const struct hang *hang, int64_t key)
{
    struct finding **found = tfind(&(struct finding){.key = key}, &hang->by_key, compare_keys);
    return found ? *found : NULL;
}

static void drop(struct hang *hang, struct finding *finding)
{
    if (!finding)
        return;
    hang->unfinished -= finding->key < 0;
    tdelete(finding, &hang->by_key, compare_keys);
    TAILQ_REMOVE(&hang->findings, finding, link);
    cJSON_Delete(finding->evidence);
    free(finding);
}

static void keep(struct hang *hang, int64_t key, const struct trace_event *event, cJSON *evidence)
{
    drop(hang, find(hang, key));
    struct finding *finding = xmalloc(sizeof *finding);
    *finding = (struct finding){
        .key = key, .image = event->process ? event->process->id : 0, .evidence = evidence};
    hang->unfinished += key < 0;
    tsearch(finding, &hang->by_key, compare_keys);
    TAILQ_INSERT_TAIL(&hang->findings, finding, link);
}

static const struct trace_process *parent_in_trace(void *reader, const struct trace_process *child)
{
    return trace_reader_process(reader, child->parent_id);
}

static void observe_access(struct hang *hang, const struct trace_event *event)
{
    const struct trace_access *access = &event->access;
    bool blocks_thread = !(access->flags & ACCESS_ASYNCHRONOUS);
    /* A thread that makes another call has left the last one. */
    if (hang->unfinished > 0 && blocks_thread)
        drop(hang, find(hang, -(int64_t)event->tid));
    if (is_read(access))
        reads_add(hang->reads, event);
    if (access->outcome != OUTCOME_UNFINISHED) {
        if (filter_accepts(hang->filter, event))
            delays_observe(&hang->delays, event);
    } else if (blocks_thread && event->tid > 0) {
        cJSON *evidence =
            evidence_of_thread(event->process, event->tid, parent_in_trace, (void *)hang->reader);
        evidence_add_access(evidence, access);
        put_seconds(evidence, "time", event->time);
        reads_testify(hang->reads, evidence);
        keep(hang, -(int64_t)event->tid, event, evidence);
    }
}

static struct image *image_of(const struct hang *hang, uint32_t id)
{
    for (size_t low = 0, high = hang->image_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (hang->images[middle].process->id == id)
            return &hang->images[middle];
        if (hang->images[middle].process->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static void observe_process(struct hang *hang, const struct trace_event *event)
{
    bool exits = event->change.change == PROCESS_EXIT;
    struct image *ended = image_of(hang, exits ? event->process->id : event->change.replaces);
    if (ended && event->change.change != PROCESS_FORK)
        ended->end = event->time;
    if (exits)
        reads_forget(hang->reads, event->process->pid);
    else
        ARRAY_PUSH(hang->images, hang->image_count) = (struct image){event->process, -1};
}

/* A thread that was found asleep on something else has left its call, as by longjmp. */
static void observe_survey(struct hang *hang, const cJSON *note)
{
    const cJSON *thread;
    put_copy(hang->notes, "survey", note);
    cJSON_ArrayForEach (thread, member_of(member_of(note, "survey"), "waits"))
        if (text_in_is(thread, "state", "S") && !member_of(thread, "unreadable") &&
            number_in(thread, "tid") > 0)
            drop(hang, find(hang, -number_in(thread, "tid")));
}

static void observe_evidence(struct hang *hang, const struct trace_event *event)
{
    cJSON *tree = evidence_parse(event->stall.evidence);
    if (tree && event->type == EVENT_STALL) {
        if (!member_of(tree, "retries") && event->tid > 0)
            drop(hang, find(hang, -(int64_t)event->tid));
        keep(hang, number_in(tree, "id"), event, tree);
        return;
    }
    /* An ending repeats all of the evidence, as the stall may be in a part that is gone. */
    cJSON *ended = cJSON_Duplicate(member_of(tree, "ended"), true);
    if (cJSON_IsObject(ended))
        keep(hang, number_in(ended, "id"), event, ended);
    else
        cJSON_Delete(ended);
    if (member_of(tree, "survey"))
        observe_survey(hang, tree);
    if (member_of(tree, "inotify"))
        put_copy(hang->notes, "inotify", tree);
    cJSON_Delete(tree);
}

void hang_observe(struct hang *hang, const struct trace_event *event)
{
    if (event->type == EVENT_ACCESS)
        observe_access(hang, event);
    else if (event->type == EVENT_PROCESS)
        observe_process(hang, event);
    else if (event->type == EVENT_STALL || event->type == EVENT_NOTE)
        observe_evidence(hang, event);
}

static bool passes_filter(const struct filter *filter, const cJSON *evidence)
{
    struct trace_process process = {.pid = (int32_t)number_in(evidence, "pid")};
    struct trace_event event = {
        .type = EVENT_ACCESS, .tid = (int32_t)number_in(evidence, "tid"), .process = &process};
    unsigned kinds = kinds_in(evidence);
    event.access.name[0] = (struct trace_name){
        .path = bytes_of(text_in(evidence, "path")),
        .real = bytes_of(text_in(evidence, "real")),
        .kinds = kinds ? kinds : KIND_ANY,
    };
    event.access.duration = seconds_in(evidence, "seconds");
    event.access.outcome = member_of(evidence, "errno") ? OUTCOME_ERROR : OUTCOME_OK;
    if (!text_in_is(evidence, "outcome", "returned"))
        event.access.outcome = OUTCOME_UNFINISHED;
    return member_of(evidence, "seconds") ? filter_accepts(filter, &event)
                                          : filter_accepts_process(filter, &event);
}

/* Gives a call whose end no note tells its outcome. False if it was never blocked. */
static bool conclude(const struct hang *hang, struct finding *finding, struct trace_ending ending)
{
    cJSON *evidence = finding->evidence;
    const struct image *image = image_of(hang, finding->image);
    bool ended = image && image->end >= 0 && !member_of(evidence, "retries");
    int64_t length = (ended ? image->end : ending.time) - seconds_in(evidence, "time");
    if (member_of(evidence, "outcome"))
        return true;
    if (length > seconds_in(evidence, "seconds") || !member_of(evidence, "seconds"))
        put_seconds(evidence, "seconds", length > 0 ? length : 0);
    put_text(evidence, "outcome",
             ended                        ? "ended"
             : ending.state == TRACE_LIVE ? "blocked"
                                          : "unfinished");
    /* In a trace that was cut, nothing shows how long the last calls went on. */
    bool cut = ending.state == TRACE_CUT || ending.state == TRACE_DAMAGED;
    return finding->key >= 0 || length >= LEAST_BLOCKED_NS || (cut && !ended);
}

/* Groups what waited on one mount at one time. The array is in order of the calls' start. */
static void group_by_mount(cJSON *blocked)
{
    cJSON *firsts = cJSON_CreateArray();
    cJSON *item;
    cJSON_ArrayForEach (item, blocked) {
        const cJSON *first;
        cJSON_ArrayForEach (first, firsts)
            if (wait_on_same_mount(first, item))
                break;
        put_member(item, "behind", NULL);
        if (first &&
            seconds_in(first, "time") + seconds_in(first, "seconds") >= seconds_in(item, "time")) {
            put_behind(item, first);
        } else if (waits_on_mount(item)) {
            cJSON_Delete(cJSON_DetachItemViaPointer(firsts, (cJSON *)first));
            cJSON_AddItemToArray(firsts, cJSON_Duplicate(item, true));
        }
    }
    cJSON_Delete(firsts);
}

static int compare_starts(const void *left, const void *right)
{
    int64_t later = seconds_in(*(cJSON *const *)left, "time");
    later -= seconds_in(*(cJSON *const *)right, "time");
    return (later > 0) - (later < 0);
}

/* Replaces the calls that are pending but were not yet reported by what /proc says of them. */
static cJSON *survey_live(const struct hang *hang, cJSON *blocked, int64_t now)
{
    struct id_list pids = {0};
    for (size_t i = 0; i < hang->image_count; i++)
        if (hang->images[i].end < 0)
            ARRAY_PUSH(pids.ids, pids.count) = hang->images[i].process->pid;
    cJSON *records = cJSON_CreateArray();
    for (cJSON *item = blocked->child, *next; item; item = next) {
        next = item->next;
        if (!text_in_is(item, "outcome", "blocked") || member_of(item, "retries"))
            continue;
        cJSON_AddItemToArray(records, member_of(item, "cause")
                                          ? cJSON_Duplicate(item, true)
                                          : cJSON_DetachItemViaPointer(blocked, item));
    }
    cJSON *found = survey(&pids, records, SURVEY_NS, NULL, NULL);
    cJSON *item;
    while ((item = cJSON_DetachItemFromArray(member_of(found, "blocked"), 0))) {
        if (!member_of(item, "time")) {
            int64_t start = now - seconds_in(item, "seconds");
            put_seconds(item, "time", start > 0 ? start : 0);
            reads_testify(hang->reads, item);
        }
        put_text(item, "outcome", "blocked");
        cJSON_AddItemToArray(blocked, item);
    }
    cJSON_Delete(records);
    free(pids.ids);
    return found;
}

static void keep_filtered(const struct filter *filter, cJSON *array)
{
    for (cJSON *item = cJSON_IsArray(array) ? array->child : NULL, *next; item; item = next) {
        next = item->next;
        if (!passes_filter(filter, item))
            cJSON_Delete(cJSON_DetachItemViaPointer(array, item));
    }
}

cJSON *hang_report(struct hang *hang)
{
    struct trace_ending ending = trace_reader_ending(hang->reader);
    cJSON *report = cJSON_CreateObject();
    cJSON *blocked = put_member(report, "blocked", cJSON_CreateArray());
    struct finding *finding;
    TAILQ_FOREACH (finding, &hang->findings, link)
        if (conclude(hang, finding, ending))
            cJSON_AddItemToArray(blocked, cJSON_Duplicate(finding->evidence, true));
    if (ending.state == TRACE_LIVE)
        put_member(hang->notes, "survey", survey_live(hang, blocked, ending.time));
    cJSON *item;
    cJSON_ArrayForEach (item, blocked)
        if (!member_of(item, "cause"))
            explain_record(item);
    put_copy(report, "waits", member_of(hang->notes, "survey"));
    keep_filtered(hang->filter, blocked);
    keep_filtered(hang->filter, member_of(report, "waits"));
    sort_items(blocked, compare_starts);
    group_by_mount(blocked);
    delays_report(&hang->delays, member_of(hang->notes, "inotify"), report);
    return report;
}

static struct bytes latest_arguments(void *context, int32_t pid)
{
    const struct hang *hang = context;
    for (size_t i = hang->image_count; i-- > 0;)
        if (hang->images[i].process->pid == pid)
            return hang->images[i].process->arguments;
    return NO_BYTES;
}

void hang_add_arguments(const struct hang *hang, cJSON *report)
{
    add_arguments(member_of(report, "blocked"), latest_arguments, (void *)hang);
}

void hang_close(struct hang *hang)
{
    struct finding *finding;
    struct finding *next;
    TAILQ_FOREACH_SAFE (finding, &hang->findings, link, next)
        drop(hang, finding);
    delays_free(&hang->delays);
    reads_close(hang->reads);
    cJSON_Delete(hang->notes);
    free(hang->images);
    free(hang);
}

cJSON *hang_of_processes(const struct id_list *pids, const struct filter *filter)
{
    cJSON *report = survey(pids, NULL, SURVEY_NS, NULL, NULL);
    cJSON *item;
    keep_filtered(filter, member_of(report, "blocked"));
    order_by_age(member_of(report, "blocked"));
    group_by_mount(member_of(report, "blocked"));
    cJSON_ArrayForEach (item, member_of(report, "blocked"))
        put_text(item, "outcome", "blocked");
    return report;
}

void add_arguments(cJSON *blocked, argument_finder *find_arguments, void *context)
{
    cJSON *item;
    cJSON *link;
    cJSON_ArrayForEach (item, blocked)
        cJSON_ArrayForEach (link, member_of(item, "chain")) {
            struct bytes words = find_arguments(context, (int32_t)number_in(link, "pid"));
            for (size_t at = 0; at < words.length; at += strlen(words.data + at) + 1)
                add_item(link, "args", cJSON_CreateString(words.data + at));
        }
}

#include "host/examine/scene.h"

#include "host/view.h"
#include "trace/clock.h"
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* A thread that is in one call at both ends of this time is not merely busy with files. */
#define SETTLE_NS (150 * MILLISECOND)

enum {
    CHAIN_LIMIT = 64
};

struct suspect {
    struct task task;
    struct task_call call;
    const cJSON *record;
};

struct surveyor {
    const struct id_list *pids;
    const cJSON *records;
    int output;
    struct suspect *suspects;
    size_t count;
};

static void put_chain(const struct surveyor *surveyor, cJSON *evidence, const struct task *task)
{
    cJSON *chain = put_member(evidence, "chain", cJSON_CreateArray());
    struct task link = *task;
    for (int depth = 0; depth < CHAIN_LIMIT; depth++) {
        cJSON *item = cJSON_CreateObject();
        put_process(item, &link);
        cJSON_InsertItemInArray(chain, 0, item);
        if (!id_list_has(surveyor->pids, link.parent) || !task_peek(link.parent, &link))
            break;
    }
}

static void put_descriptor(cJSON *wait, pid_t tid, int fd)
{
    char link[PATH_MAX];
    if (!proc_target(PROC_PATH(tid, "fd/%d", fd), link))
        return;
    put_number(wait, "fd", fd);
    put_text(wait, "file", link);
    bool terminal = strstr(link, "/dev/pts/") == link || strstr(link, "/dev/tty") == link;
    put_text(wait, "waits_on",
             terminal                          ? "a terminal"
             : strstr(link, "pipe:") == link   ? "a pipe"
             : strstr(link, "socket:") == link ? "a socket"
                                               : "an event on a descriptor");
}

static void send_wait(const struct surveyor *surveyor, const struct task *task,
                      const struct task_call *call)
{
    cJSON *wait = cJSON_CreateObject();
    int fds[2];
    put_process(wait, task);
    put_number(wait, "tid", task->tid);
    put_text(wait, "thread", task->name);
    put_text(wait, "state", (char[]){task->state, '\0'});
    put_text(wait, "wchan", task->wchan);
    put_text(wait, "syscall", task_call_name(call));
    put_text(wait, "waits_on", task_sleeps(task) ? ordinary_wait(task, call) : NULL);
    if (descriptors_of(call, fds) == 1)
        put_descriptor(wait, task->tid, fds[0]);
    note_hidden_call(wait, task, call);
    send_tree(surveyor->output, wait);
    cJSON_Delete(wait);
}

/* The latest, as a thread's calls nest. */
static const cJSON *record_of(const struct surveyor *surveyor, pid_t tid)
{
    const cJSON *latest = NULL;
    const cJSON *record;
    cJSON_ArrayForEach (record, surveyor->records)
        if (number_in(record, "tid") == tid)
            latest = record;
    return latest;
}

static void glance(struct surveyor *surveyor, pid_t tid)
{
    struct suspect suspect = {.record = record_of(surveyor, tid)};
    if (member_of(suspect.record, "cause") || !task_peek(tid, &suspect.task) ||
        suspect.task.state == 'Z')
        return;
    bool ordinary = wait_class_of(&suspect.task) == WAIT_ORDINARY;
    /* Most threads need no more than their wchan, which saves a fork for each. */
    if (task_sleeps(&suspect.task) && (!ordinary || strcmp(suspect.task.wchan, "wait_woken") == 0))
        task_read_call(tid, !ordinary, &suspect.call);
    if (task_sleeps(&suspect.task) && !ordinary)
        ARRAY_PUSH(surveyor->suspects, surveyor->count) = suspect;
    else
        send_wait(surveyor, &suspect.task, &suspect.call);
}

static bool send_if_stuck(const struct surveyor *surveyor, cJSON *evidence)
{
    bool stuck = examine(evidence);
    if (stuck)
        send_tree(surveyor->output, evidence);
    cJSON_Delete(evidence);
    return stuck;
}

static bool send_untraced(const struct surveyor *surveyor, const struct suspect *suspect)
{
    cJSON *evidence = cJSON_CreateObject();
    put_process(evidence, &suspect->task);
    put_number(evidence, "tid", suspect->task.tid);
    put_chain(surveyor, evidence, &suspect->task);
    put_seconds(evidence, "seconds", suspect->call.idle_ns + SETTLE_NS);
    put_member(evidence, "at_least", cJSON_CreateTrue());
    put_copy(evidence, "closing", suspect->record);
    return send_if_stuck(surveyor, evidence);
}

static void look_again(const struct surveyor *surveyor, struct suspect *suspect)
{
    if (member_of(suspect->record, "syscall") &&
        send_if_stuck(surveyor, cJSON_Duplicate(suspect->record, true)))
        return;
    struct task_call call;
    task_read_call(suspect->task.tid, false, &call);
    if (call.mark == suspect->call.mark && send_untraced(surveyor, suspect))
        return;
    if (task_peek(suspect->task.tid, &suspect->task))
        send_wait(surveyor, &suspect->task, &call);
}

static void run_survey(void *context, int output)
{
    struct surveyor *surveyor = context;
    surveyor->output = output;
    views_forget();
    for (size_t i = 0; i < surveyor->pids->count; i++) {
        struct id_list tids = {0};
        proc_list(PROC_PATH(surveyor->pids->ids[i], ".."), &tids);
        for (size_t j = 0; j < tids.count; j++)
            glance(surveyor, tids.ids[j]);
        free(tids.ids);
    }
    if (surveyor->count > 0)
        nanosleep(&(struct timespec){.tv_nsec = SETTLE_NS}, NULL);
    for (size_t i = 0; i < surveyor->count; i++)
        look_again(surveyor, &surveyor->suspects[i]);
}

static int compare_threads(const void *left, const void *right)
{
    const cJSON *a = *(cJSON *const *)left;
    const cJSON *b = *(cJSON *const *)right;
    const char *key = number_in(a, "pid") != number_in(b, "pid") ? "pid" : "tid";
    return (int)(number_in(a, key) - number_in(b, key));
}

cJSON *survey(const struct id_list *pids, const cJSON *records, int64_t patience_ns,
              void (*idle)(void *context), void *context)
{
    struct surveyor surveyor = {.pids = pids, .records = records};
    struct errand *errand = errand_start(run_survey, &surveyor, idle ? task_call_proxy() : -1);
    int64_t deadline = clock_ns(CLOCK_MONOTONIC) + patience_ns;
    bool ended = false;
    while (errand && !(ended = errand_wait(errand, idle ? 0 : patience_ns)) && idle &&
           clock_ns(CLOCK_MONOTONIC) < deadline)
        idle(context);

    cJSON *found = cJSON_CreateObject();
    put_member(found, "blocked", cJSON_CreateArray());
    put_member(found, "waits", cJSON_CreateArray());
    bool complete = ended;
    size_t offset = 0;
    for (cJSON *item; errand && (item = receive_tree(errand, &offset));) {
        complete &= !member_of(item, "unreadable");
        add_item(found, member_of(item, "cause") ? "blocked" : "waits", item);
    }
    sort_items(member_of(found, "waits"), compare_threads);
    put_member(found, "complete", cJSON_CreateBool(complete));
    if (!ended)
        note_unreadable(found, "all of the threads", errand ? ETIME : errno);
    errand_end(errand);
    return found;
}

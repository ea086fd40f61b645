#include "host/examine/scene.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

void note_unreadable(cJSON *evidence, const char *what, int error)
{
    cJSON *item = add_item(evidence, "unreadable", NULL);
    put_text(item, "what", what);
    put_text(item, "why",
             error == EPERM || error == EACCES ? "not allowed"
             : error == ETIMEDOUT              ? "reading would block"
                                               : strerror(error));
}

void note_hidden_call(cJSON *evidence, const struct task *task, const struct task_call *call)
{
    if (!call->error)
        return;
    note_unreadable(evidence, task->wchan[0] ? "its call" : "what it waits on", call->error);
    /* Nothing else shows the wchan and hides the call. */
    if (call->error == EPERM && task->wchan[0])
        put_text(member_of(evidence, "unreadable")->child->prev, "why",
                 "not allowed by kernel.yama.ptrace_scope");
}

void put_process(cJSON *object, const struct task *task)
{
    char exe[PATH_MAX];
    put_number(object, "pid", task->pid);
    put_text(object, "exe", proc_target(PROC_PATH(task->tid, "exe"), exe) ? exe : task->name);
}

static bool is_on_file(const struct scene *scene)
{
    return scene->wait >= WAIT_FIFO_PEER;
}

/* A thread may have left a call by longjmp, or be in a signal handler above it. */
static bool is_in_recorded_call(const struct scene *scene)
{
    const char *recorded = text_in(scene->evidence, "syscall");
    if (!task_sleeps(&scene->task) || scene->call.sight == CALL_RUNNING)
        return false;
    if (scene->call.sight == CALL_HIDDEN)
        return scene->wait != WAIT_ORDINARY && scene->wait != WAIT_PIPE;
    if (text_in_is(scene->evidence, "syscall", task_call_name(&scene->call)))
        return true;
    /* Around some calls the shim makes its own; around an exec it reads and closes files too. */
    const struct call *row = table_call_of(&scene->call);
    return (is_on_file(scene) || scene->task.state == 'D') &&
           ((row && row->action <= ACTION_FCNTL) || scene->call.sight == CALL_OUTSIDE ||
            strstr(recorded, "exec"));
}

static bool can_block(const struct scene *scene)
{
    if (scene->wait == WAIT_PIPE || S_ISFIFO(scene->type))
        return S_ISFIFO(scene->type) || !scene->type;
    if (S_ISCHR(scene->type))
        return false;
    return mount_is_remote(scene->mount) || is_on_file(scene) || scene->task.state == 'D';
}

/* Of two descriptors the first is read and the second written, and a remote one is preferred. */
static bool locate_transfer(struct scene *scene, const int fds[2], int count)
{
    int chosen = -1;
    for (int i = 0; i < count; i++)
        if (locate_descriptor(scene, fds[i]) && can_block(scene) &&
            (chosen < 0 || mount_is_remote(scene->mount)))
            chosen = i;
    if (chosen < 0)
        return false;
    const char *name = task_call_name(&scene->call);
    bool writes = chosen == 1 || strstr(name, "write") || strstr(name, "sync");
    put_kinds(scene->evidence, writes ? KIND_WRITE : KIND_READ);
    return locate_descriptor(scene, fds[chosen]);
}

/* The descriptor has left /proc before its file is flushed. */
static void locate_closed(struct scene *scene, const cJSON *closing)
{
    put_copy(scene->evidence, "path", closing);
    put_copy(scene->evidence, "real", closing);
    put_copy(scene->evidence, "mount", closing);
    locate_recorded(scene);
}

static bool locate_hidden(struct scene *scene)
{
    if (scene->wait == WAIT_PIPE)
        return locate_only_fifo(scene);
    if (scene->wait == WAIT_LOCK)
        locate_awaited_lock(scene);
    return is_on_file(scene) || (scene->task.state == 'D' && !scene->task.wchan[0]);
}

static bool locate_unrecorded(struct scene *scene, const cJSON *closing)
{
    int fds[2];
    int count = descriptors_of(&scene->call, fds);
    const struct call *row = table_call_of(&scene->call);
    if (!task_sleeps(&scene->task) || scene->call.sight == CALL_RUNNING ||
        scene->wait == WAIT_ORDINARY)
        return false;
    put_text(scene->evidence, "syscall", task_call_name(&scene->call));
    if (scene->call.sight == CALL_HIDDEN)
        return locate_hidden(scene);
    if (count > 0)
        return locate_transfer(scene, fds, count);
    if (locate_operands(scene))
        return true;
    if (scene->call.sight == CALL_OUTSIDE || (row && row->action == ACTION_MEMORY) ||
        text_in_is(scene->evidence, "syscall", "msync"))
        locate_mapping(scene);
    else if (row && row->action >= ACTION_CLOSE && row->action <= ACTION_DUP && closing)
        locate_closed(scene, closing);
    return is_on_file(scene) || (scene->task.state == 'D' && !scene->task.wchan[0] && scene->mount);
}

static void put_thread(const struct scene *scene)
{
    cJSON *evidence = scene->evidence;
    const char *status = proc_text(PROC_PATH(scene->task.tid, "status"));
    put_number(evidence, "threads", proc_number(status, "Threads:"));
    put_text(evidence, "thread", scene->task.name);
    put_text(evidence, "state", (char[]){scene->task.state, '\0'});
    put_text(evidence, "wchan", scene->task.wchan);
    note_hidden_call(evidence, &scene->task, &scene->call);
}

/* Whoever retried may have ended; a parent sees the same files. */
static bool peek_at_witness(struct scene *scene)
{
    const cJSON *chain = member_of(scene->evidence, "chain");
    for (int i = cJSON_GetArraySize(chain) - 1; i >= 0; i--)
        if (task_peek((pid_t)number_in(cJSON_GetArrayItem(chain, i), "pid"), &scene->task) &&
            scene->task.state != 'Z')
            return true;
    return false;
}

/* A submitted call may be done without its record saying so; it is stuck only if a worker is. */
static bool peek_at_worker(struct scene *scene)
{
    struct id_list tids = {0};
    bool found = false;
    proc_list(PROC_PATH((pid_t)number_in(scene->evidence, "pid"), ".."), &tids);
    for (size_t i = 0; i < tids.count && !found; i++) {
        if (!task_peek(tids.ids[i], &scene->task) || !strstr(scene->task.name, "iou-wrk"))
            continue;
        scene->wait = wait_class_of(&scene->task);
        found =
            is_on_file(scene) && (!waits_on_server(scene) || names_remote_mount(scene->evidence));
    }
    free(tids.ids);
    put_number(scene->evidence, "tid", scene->task.tid);
    return found;
}

static bool peek_at_thread(struct scene *scene)
{
    if (!task_peek((pid_t)number_in(scene->evidence, "tid"), &scene->task))
        return false;
    task_read_call(scene->task.tid, false, &scene->call);
    scene->wait = wait_class_of(&scene->task);
    return !member_of(scene->evidence, "syscall") || is_in_recorded_call(scene);
}

static bool examine_scene(struct scene *scene, const cJSON *closing)
{
    cJSON *evidence = scene->evidence;
    bool retries = member_of(evidence, "retries");
    if (!(retries                                   ? peek_at_witness(scene)
          : text_in_is(evidence, "api", "io_uring") ? peek_at_worker(scene)
                                                    : peek_at_thread(scene)))
        return false;
    scene->mounts = mounts_of(scene->task.tid);
    if (!scene->mounts)
        note_unreadable(evidence, "its mounts", errno);
    if (member_of(evidence, "syscall"))
        locate_recorded(scene);
    else if (!locate_unrecorded(scene, closing))
        return false;
    locate_mount(scene);
    explain(scene);
    if (retries)
        put_member(evidence, "killable", NULL);
    else
        put_thread(scene);
    return true;
}

bool examine(cJSON *evidence)
{
    struct scene *scene = xcalloc(1, sizeof *scene);
    cJSON *closing = cJSON_DetachItemFromObjectCaseSensitive(evidence, "closing");
    scene->evidence = evidence;
    bool stuck = examine_scene(scene, closing);
    cJSON_Delete(closing);
    if (scene->mounts)
        mounts_free(scene->mounts);
    free(scene);
    return stuck;
}

void send_tree(int output, const cJSON *tree)
{
    char *text = evidence_print(tree);
    size_t length = strlen(text);
    text[length] = '\n';
    send_answer(output, text, length + 1);
    free(text);
}

cJSON *receive_tree(const struct errand *errand, size_t *offset)
{
    const char *line = errand_output(errand, NULL) + *offset;
    const char *end = strchr(line, '\n');
    if (!end)
        return NULL;
    *offset += end + 1 - line;
    return evidence_parse((struct bytes){line, end - line});
}

#include "host/examine/scene.h"

#include <stdlib.h>
#include <unistd.h>

static int64_t watches_of(pid_t pid)
{
    struct id_list fds = {0};
    int64_t count = 0;
    proc_list(PROC_PATH(pid, "fd"), &fds);
    for (size_t i = 0; i < fds.count; i++) {
        char link[PATH_MAX];
        if (!proc_target(PROC_PATH(pid, "fd/%d", fds.ids[i]), link) ||
            strcmp(link, "anon_inode:inotify") != 0)
            continue;
        const char *text = proc_text(PROC_PATH(pid, "fdinfo/%d", fds.ids[i]));
        while ((text = proc_field(text, "inotify wd:")))
            count++;
    }
    free(fds.ids);
    return count;
}

/* Each user namespace has a limit of its own, below that of the machine. */
static int64_t watch_limit(void)
{
    int64_t machine = proc_number(proc_text("/proc/sys/fs/inotify/max_user_watches"), "");
    int64_t own = proc_number(proc_text("/proc/sys/user/max_inotify_watches"), "");
    return own >= 0 && own < machine ? own : machine;
}

static void send_watcher(int output, pid_t pid)
{
    struct task task;
    if (proc_number(proc_text(PROC_PATH(pid, "status")), "Uid:") != getuid())
        return;
    int64_t count = watches_of(pid);
    if (count == 0 || !task_peek(pid, &task))
        return;
    cJSON *watcher = cJSON_CreateObject();
    put_process(watcher, &task);
    put_number(watcher, "count", count);
    send_tree(output, watcher);
    cJSON_Delete(watcher);
}

static void send_watches(void *unused, int output)
{
    cJSON *head = cJSON_CreateObject();
    struct id_list pids = {0};
    (void)unused;
    put_number(head, "limit", watch_limit());
    send_tree(output, head);
    cJSON_Delete(head);
    proc_list("/proc", &pids);
    for (size_t i = pids.count; i-- > 0;)
        send_watcher(output, pids.ids[i]);
    free(pids.ids);
}

struct errand *watches_start_counting(void)
{
    return errand_start(send_watches, NULL, -1);
}

cJSON *watches_counted(const struct errand *errand)
{
    size_t offset = 0;
    cJSON *found = receive_tree(errand, &offset);
    for (cJSON *watcher; found && (watcher = receive_tree(errand, &offset));)
        add_item(found, "watches", watcher);
    return found;
}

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

cJSON *count_watches(void)
{
    cJSON *found = cJSON_CreateObject();
    struct id_list pids = {0};
    put_number(found, "limit", watch_limit());
    proc_list("/proc", &pids);
    for (size_t i = 0; i < pids.count; i++) {
        struct task task;
        if (proc_number(proc_text(PROC_PATH(pids.ids[i], "status")), "Uid:") != getuid())
            continue;
        int64_t count = watches_of(pids.ids[i]);
        if (count == 0 || !task_peek(pids.ids[i], &task))
            continue;
        cJSON *item = add_item(found, "watches", NULL);
        put_process(item, &task);
        put_number(item, "count", count);
    }
    free(pids.ids);
    return found;
}

/* Neither `status` nor `children` takes a lock that a stuck task may hold. */
#include "capture/pids.h"
#include "trace/memory.h"
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static FILE *open_task_file(pid_t pid, pid_t tid, const char *name)
{
    char path[NAME_MAX];

    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
    return fopen(path, "re");
}

static pid_t innermost_id(pid_t pid, pid_t tid)
{
    FILE *status = open_task_file(pid, tid, "status");
    char line[LINE_MAX];
    pid_t id = 0;

    if (!status)
        return 0;
    while (!id && fgets(line, sizeof line, status))
        if (strncmp(line, "NSpid:\t", strlen("NSpid:\t")) == 0)
            id = (pid_t)strtol(strrchr(line, '\t'), NULL, 10);
    fclose(status);
    return id;
}

struct search {
    const struct images *images;
    pid_t inner;
};

/* The first id that `look` finds among the threads of `pid`, or 0. */
static pid_t search_threads(pid_t pid, pid_t (*look)(pid_t, pid_t, const struct search *),
                            const struct search *search)
{
    char path[NAME_MAX];
    const struct dirent *task;
    pid_t found = 0;
    DIR *tasks;

    snprintf(path, sizeof path, "/proc/%d/task", pid);
    tasks = opendir(path);
    if (!tasks)
        return 0;
    while (!found && (task = readdir(tasks)))
        if (task->d_name[0] != '.')
            found = look(pid, (pid_t)strtol(task->d_name, NULL, 10), search);
    closedir(tasks);
    return found;
}

static pid_t look_at_thread(pid_t pid, pid_t tid, const struct search *search)
{
    return innermost_id(pid, tid) == search->inner ? tid : 0;
}

static pid_t look_at_children(pid_t pid, pid_t tid, const struct search *search)
{
    FILE *children = open_task_file(pid, tid, "children");
    char *word = NULL;
    size_t size = 0;
    pid_t found = 0;

    if (!children)
        return 0;
    while (!found && getdelim(&word, &size, ' ', children) > 0) {
        pid_t child = (pid_t)strtol(word, NULL, 10);

        if (!images_find_pid(search->images, child))
            found = look_at_thread(child, child, search);
    }
    free(word);
    fclose(children);
    return found;
}

pid_t pid_of_child(const struct images *images, pid_t parent, pid_t inner_pid)
{
    struct search search = {images, inner_pid};
    pid_t found = search_threads(parent, look_at_children, &search);

    for (struct image *image = NULL; !found && (image = images_next(images, image));)
        found = search_threads(image->process.pid, look_at_children, &search);
    return found ? found : search_threads(getpid(), look_at_children, &search);
}

static pid_t find_thread(const struct image *image, pid_t inner_tid)
{
    return search_threads(image->process.pid, look_at_thread, &(struct search){.inner = inner_tid});
}

pid_t tid_in_foreign_image(struct image *image, pid_t inner_tid)
{
    struct thread_notes *thread;

    if (inner_tid == image->inner_pid)
        return image->process.pid;
    thread = image_thread(image, inner_tid, true);
    if (!thread->tid)
        thread->tid = find_thread(image, inner_tid);
    if (!thread->tid)
        thread->tid = image->process.pid;
    return thread->tid;
}

bool tid_is_gone(const struct image *image, pid_t tid)
{
    return tgkill(image->process.pid, tid, 0) != 0 && errno == ESRCH;
}

bool inner_tid_is_gone(const struct image *image, pid_t inner_tid)
{
    if (image->foreign_pids)
        return find_thread(image, image->inner_pid) && !find_thread(image, inner_tid);
    return tid_is_gone(image, inner_tid);
}

/*
 * Reading a thread's files in /proc. `status`, `wchan`, `schedstat`, `children`, `fdinfo` and the
 * links wait for no filesystem. `syscall`, `stat`, `io`, `mem`, `maps` and `cmdline` wait for locks
 * that a stuck process may hold: read those warily.
 */
#ifndef FSTRACE_HOST_PROC_H
#define FSTRACE_HOST_PROC_H

#include "host/errand.h"
#include "trace/bytes.h"
#include <limits.h>

enum {
    PROC_PATH_SIZE = 96
};

/* Formats the path of one of the thread's files, in storage that lasts to the end of the block. */
#define PROC_PATH(tid, ...) proc_path((char[PROC_PATH_SIZE]){0}, tid, __VA_ARGS__)
const char *proc_path(char path[PROC_PATH_SIZE], pid_t tid, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A whole file, until the next call. NULL and errno if it cannot be read. */
const char *proc_text(const char *path);

/* False and errno if it cannot be read. */
bool proc_target(const char *path, char target[PATH_MAX]);

/* What follows `key` and blanks at the start of a line of `text`. NULL if `text` is, or lacks it.
 */
const char *proc_field(const char *text, const char *key);

/* Such a field as C writes numbers, or else -1. */
long long proc_number(const char *text, const char *key);

/* Whether /proc is that of an outer pid namespace, where our numbers name other processes. */
bool proc_is_foreign(void);

/* Pids, tids or descriptors. Start with zeros; the owner frees `ids`. */
struct id_list {
    int *ids;
    size_t count;
};

/* Appends the numbered entries of a directory. False and errno if it cannot be read. */
bool proc_list(const char *path, struct id_list *list);

bool id_list_has(const struct id_list *list, int id);

/* Appends the descendants of those in the list, each after its parent, but for errands and theirs.
 */
void proc_add_descendants(struct id_list *list);

/*
 * Runs `work` in an errand and appends its output to `answer`. Gives up, returning false, as soon
 * as the errand is seen to sleep; a busy machine alone does not cause that.
 */
bool run_warily(errand_work *work, void *context, struct buffer *answer);

/* Appends a whole file. False if reading it blocks or gives nothing. */
bool proc_read_warily(const char *path, struct buffer *text);

/* For errands: writes all of it, or ends the errand. */
void send_answer(int output, const void *data, size_t size);

#endif

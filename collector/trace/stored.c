#include "trace/stored.h"

#include "trace/clock.h"
#include "trace/store.h"
#include <ctype.h>
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".fst"
#define PART_MARK ".part"

enum {
    PROGRAM_LENGTH_LIMIT = 40
};

char *stored_name(const struct trace_run *run, unsigned attempt)
{
    struct buffer name = {0};
    for (size_t i = 0; i < run->program.length && i < PROGRAM_LENGTH_LIMIT; i++) {
        unsigned char byte = (unsigned char)run->program.data[i];
        bool is_tame = isalnum(byte) || (i > 0 && byte && strchr("+-.", byte));
        buffer_add(&name, is_tame ? &run->program.data[i] : "_", 1);
    }
    time_t started = run->started_ns / SECOND;
    struct tm local;
    char stamp[sizeof "20000101-000000"] = "";
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&started, &local));
    buffer_printf(&name, "%s-%s", name.length ? "" : "run", stamp);
    if (attempt > 0)
        buffer_printf(&name, "-%d", getpid());
    if (attempt > 1)
        buffer_printf(&name, "-%u", attempt);
    buffer_add_string(&name, SUFFIX);
    return buffer_string(&name);
}

char *stored_part_name(const char *trace, uint32_t number)
{
    int stem = (int)(strlen(trace) - strlen(SUFFIX));
    return number > 1 ? xasprintf("%.*s" PART_MARK "%u" SUFFIX, stem, trace, number)
                      : xstrdup(trace);
}

static char *trace_of(const char *name, uint32_t *number)
{
    const char *suffix = strrchr(name, '.');
    if (!suffix || strcmp(suffix, SUFFIX) != 0)
        return NULL;
    const char *mark = memrchr(name, '.', (size_t)(suffix - name));
    char *end = NULL;
    if (mark && strncmp(mark, PART_MARK, strlen(PART_MARK)) == 0)
        *number = (uint32_t)strtoul(mark + strlen(PART_MARK), &end, 10);
    if (end == suffix && *number > 1)
        return xasprintf("%.*s" SUFFIX, (int)(mark - name), name);
    *number = 1;
    return xstrdup(name);
}

static void add_file(struct stored_files *files, int directory, const char *name, const char *trace)
{
    struct stored_file file = {0};
    struct stat status;
    file.trace = trace_of(name, &file.number);
    if ((trace && (!file.trace || strcmp(file.trace, trace) != 0)) ||
        fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(status.st_mode)) {
        free(file.trace);
        return;
    }
    file.name = xstrdup(name);
    file.size = (uint64_t)status.st_size;
    file.changed_ns = status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec;
    ARRAY_PUSH(files->items, files->count) = file;
}

struct stored_files stored_list(int directory, const char *trace)
{
    struct stored_files files = {0};
    struct dirent **entries = NULL;
    int count = scandirat(directory, ".", &entries, NULL, NULL);
    for (int i = 0; i < count; i++) {
        add_file(&files, directory, entries[i]->d_name, trace);
        free(entries[i]);
    }
    free(entries);
    if (trace)
        stored_sort_by_trace(&files);
    return files;
}

void stored_files_free(struct stored_files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        free(files->items[i].name);
        free(files->items[i].trace);
    }
    free(files->items);
}

static int by_trace(const void *left, const void *right)
{
    const struct stored_file *a = left;
    const struct stored_file *b = right;
    int order = bytes_compare(bytes_of(a->trace), bytes_of(b->trace));
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

static int by_age(const void *left, const void *right)
{
    int64_t a = ((const struct stored_file *)left)->changed_ns;
    int64_t b = ((const struct stored_file *)right)->changed_ns;
    return a == b ? by_trace(left, right) : (a > b) - (a < b);
}

void stored_sort_by_trace(struct stored_files *files)
{
    if (files->count)
        qsort(files->items, files->count, sizeof *files->items, by_trace);
}

void stored_sort_oldest_first(struct stored_files *files)
{
    if (files->count)
        qsort(files->items, files->count, sizeof *files->items, by_age);
}

bool stored_open(int directory, const struct stored_file *file, struct part *part)
{
    int fd = file->trace ? openat(directory, file->name, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    return fd >= 0 && !part_open(part, fd);
}

/* A file cannot have changed before its run began, so few need to be opened. */
static const char *last_begun(int directory, const struct stored_files *files)
{
    const int64_t clock_slack = 2 * SECOND;
    const char *trace = NULL;
    int64_t latest = -1;
    for (size_t i = files->count; i-- > 0;) {
        struct part part;
        if (files->items[i].changed_ns < latest - clock_slack)
            break;
        if (!stored_open(directory, &files->items[i], &part))
            continue;
        int64_t started = part.run ? part.run->started_ns : 0;
        if (started > latest) {
            latest = started;
            trace = files->items[i].trace;
        }
        part_close(&part);
    }
    return trace;
}

char *stored_newest(void)
{
    int directory = store_open();
    if (directory < 0)
        return NULL;
    struct stored_files files = stored_list(directory, NULL);
    stored_sort_oldest_first(&files);
    const char *trace = last_begun(directory, &files);
    char *path = trace ? xasprintf("%s/%s", store_path(), trace) : NULL;
    if (!path)
        warnx("no trace is stored in %s; make one with: fstrace -- CMD", store_path());
    stored_files_free(&files);
    close(directory);
    return path;
}

#include "capture/watchdog/reads.h"

#include <bsd/sys/queue.h>
#include <stdlib.h>

enum {
    READS_KEPT = 4,
    BUCKETS = 1024,
    THREAD_LIMIT = 2048, /* past it, the thread that has not read for longest is forgotten */
};

struct reading {
    int64_t time;
    struct buffer path;
};

struct reader {
    LIST_ENTRY(reader) by_tid;
    LIST_ENTRY(reader) by_pid;
    TAILQ_ENTRY(reader) by_age;
    int32_t pid;
    int32_t tid;
    unsigned latest;
    struct reading readings[READS_KEPT];
};

LIST_HEAD(readers, reader);

struct recent_reads {
    struct readers by_tid[BUCKETS];
    struct readers by_pid[BUCKETS];
    TAILQ_HEAD(, reader) by_age;
    struct reader *current;
    size_t count;
};

static unsigned bucket_of(int32_t id)
{
    return (uint32_t)id % BUCKETS;
}

struct recent_reads *reads_open(void)
{
    struct recent_reads *reads = xcalloc(1, sizeof *reads);
    TAILQ_INIT(&reads->by_age);
    return reads;
}

static void drop_reader(struct recent_reads *reads, struct reader *reader)
{
    LIST_REMOVE(reader, by_tid);
    LIST_REMOVE(reader, by_pid);
    TAILQ_REMOVE(&reads->by_age, reader, by_age);
    for (int i = 0; i < READS_KEPT; i++)
        buffer_free(&reader->readings[i].path);
    free(reader);
    reads->current = NULL;
    reads->count--;
}

void reads_close(struct recent_reads *reads)
{
    struct reader *reader;
    struct reader *next;
    TAILQ_FOREACH_SAFE (reader, &reads->by_age, by_age, next)
        drop_reader(reads, reader);
    free(reads);
}

void reads_forget(struct recent_reads *reads, int32_t pid)
{
    struct reader *reader;
    struct reader *next;
    LIST_FOREACH_SAFE (reader, &reads->by_pid[bucket_of(pid)], by_pid, next)
        if (reader->pid == pid)
            drop_reader(reads, reader);
}

static struct reader *reader_for(struct recent_reads *reads, int32_t pid, int32_t tid)
{
    struct reader *reader;
    LIST_FOREACH (reader, &reads->by_tid[bucket_of(tid)], by_tid)
        if (reader->tid == tid && reader->pid == pid)
            break;
    if (reader) {
        TAILQ_REMOVE(&reads->by_age, reader, by_age);
    } else {
        reader = xcalloc(1, sizeof *reader);
        reader->pid = pid;
        reader->tid = tid;
        LIST_INSERT_HEAD(&reads->by_tid[bucket_of(tid)], reader, by_tid);
        LIST_INSERT_HEAD(&reads->by_pid[bucket_of(pid)], reader, by_pid);
        if (reads->count++ == THREAD_LIMIT)
            drop_reader(reads, TAILQ_FIRST(&reads->by_age));
    }
    TAILQ_INSERT_TAIL(&reads->by_age, reader, by_age);
    return reader;
}

#define STARTS(path, literal) bytes_start_with(path, (struct bytes){literal, sizeof(literal) - 1})

static bool is_library(struct bytes path)
{
    size_t end = path.length;
    while (end > 0 && (path.data[end - 1] == '.' || (unsigned)(path.data[end - 1] - '0') < 10))
        end--;
    return end >= 3 && memcmp(path.data + end - 3, ".so", 3) == 0;
}

/* What nearly every program reads, and that names no path. */
static bool is_routine(struct bytes path)
{
    if (STARTS(path, "/etc/"))
        return STARTS(path, "/etc/ld.so.cache") || STARTS(path, "/etc/localtime") ||
               STARTS(path, "/etc/machine-id") || STARTS(path, "/etc/ssl/") ||
               STARTS(path, "/etc/pki/");
    if (STARTS(path, "/usr/"))
        return is_library(path) || STARTS(path, "/usr/lib/locale/") ||
               STARTS(path, "/usr/share/locale/") || STARTS(path, "/usr/share/zoneinfo/") ||
               STARTS(path, "/usr/lib/ssl/") || STARTS(path, "/usr/lib/x86_64-linux-gnu/gconv/");
    return STARTS(path, "/proc/") || STARTS(path, "/sys/") || is_library(path) ||
           (STARTS(path, "/dev/") && !STARTS(path, "/dev/shm/"));
}

void reads_add(struct recent_reads *reads, const struct trace_event *event)
{
    struct bytes path = event->access.name[0].path;
    if (!path.data || is_routine(path))
        return;
    if (!reads->current || reads->current->tid != event->tid)
        reads->current = reader_for(reads, event->process->pid, event->tid);
    struct reader *reader = reads->current;
    struct reading *reading = &reader->readings[reader->latest];
    if (!bytes_equal(path, (struct bytes){reading->path.data, reading->path.length})) {
        reader->latest = (reader->latest + 1) % READS_KEPT;
        reading = &reader->readings[reader->latest];
        reading->path.length = 0;
        buffer_add_bytes(&reading->path, path);
        buffer_string(&reading->path);
    }
    reading->time = event->time;
}

static bool is_listed(const cJSON *evidence, const char *path)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, member_of(evidence, "last_read"))
        if (text_in_is(item, "path", path))
            return true;
    return text_in_is(evidence, "path", path);
}

/* Of one thread, or of all if `tid` is 0. */
static const struct reading *latest_unlisted(const struct recent_reads *reads, int32_t pid,
                                             int32_t tid, const cJSON *evidence)
{
    int64_t began = seconds_in(evidence, "time");
    const struct reading *latest = NULL;
    const struct reader *reader;
    LIST_FOREACH (reader, &reads->by_pid[bucket_of(pid)], by_pid) {
        if (reader->pid != pid || (tid && reader->tid != tid))
            continue;
        for (const struct reading *at = reader->readings; at < reader->readings + READS_KEPT; at++)
            if (at->path.data && at->time <= began && (!latest || at->time > latest->time) &&
                !is_listed(evidence, at->path.data))
                latest = at;
    }
    return latest;
}

static void list_reads(const struct recent_reads *reads, int32_t pid, int32_t tid, const char *by,
                       cJSON *evidence)
{
    const struct reading *reading;
    for (int i = 0; i < READS_KEPT && (reading = latest_unlisted(reads, pid, tid, evidence)); i++) {
        cJSON *item = add_item(evidence, "last_read", NULL);
        put_text(item, "by", by);
        put_text(item, "path", reading->path.data);
    }
}

void reads_testify(const struct recent_reads *reads, cJSON *evidence)
{
    int32_t pid = (int32_t)number_in(evidence, "pid");
    put_member(evidence, "last_read", NULL);
    list_reads(reads, pid, (int32_t)number_in(evidence, "tid"), "thread", evidence);
    list_reads(reads, pid, 0, "process", evidence);
    const cJSON *chain = member_of(evidence, "chain");
    for (int i = cJSON_GetArraySize(chain) - 2; i >= 0 && !member_of(evidence, "last_read"); i--)
        list_reads(reads, (int32_t)number_in(cJSON_GetArrayItem(chain, i), "pid"), 0, "ancestor",
                   evidence);
}

/*
 * The cache is one file of records, each a checksum and a plan, appended with one write. There is
 * no lock: whatever a race, a crash or a full disk leaves fails its checksum, and the next reader
 * cuts the file off there.
 */
#include "sites/cache.h"
#include "sites/planner.h"
#include "trace/bytes.h"
#include <fcntl.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

struct record {
    uint64_t checksum;
    struct plan plan;
};

struct cache {
    int fd;
    size_t size;
    uint64_t seed;
};

/* A plan becomes code in the subject, so only a file that nobody else can write will do. */
static bool is_private(const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_uid == geteuid() && status->st_nlink == 1 &&
           !(status->st_mode & (S_IWGRP | S_IWOTH));
}

/* The checksums start from this program's identity, so another build's plans fail them. */
static bool cache_open(struct cache *cache, int directory, int flags)
{
    struct stat program, status;
    if (stat("/proc/self/exe", &program) != 0)
        return false;
    struct file_identity build = file_identity_of(&program);
    cache->seed = hash_bytes(&build, sizeof build, 0);
    cache->fd = openat(directory, PLAN_CACHE_NAME,
                       flags | O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (cache->fd < 0)
        return false;
    if (fstat(cache->fd, &status) != 0 || !is_private(&status)) {
        close(cache->fd);
        return false;
    }
    cache->size = status.st_size;
    return true;
}

static size_t record_size(const struct plan *plan)
{
    return offsetof(struct record, plan) + plan->size;
}

static const struct plan *plan_at(const char *records, size_t offset)
{
    return &((const struct record *)(records + offset))->plan;
}

static bool is_intact(const struct cache *cache, const struct record *record, size_t room)
{
    const struct plan *plan = &record->plan;
    return room >= sizeof *record && record_size(plan) <= room &&
           plan_is_well_formed(plan, plan->size) &&
           record->checksum == hash_bytes(plan, plan->size, cache->seed);
}

/* The records up to the first that is not intact; the caller frees them. */
static char *read_intact(const struct cache *cache, size_t *size)
{
    /* Runs that append at the same moment can pass the limit together. */
    size_t wanted = cache->size < 2 * PLAN_CACHE_LIMIT ? cache->size : 2 * PLAN_CACHE_LIMIT;
    char *records = xmalloc(wanted + 1);
    ssize_t got = pread(cache->fd, records, wanted, 0);
    *size = 0;
    while (got > 0 && is_intact(cache, (const struct record *)(records + *size), got - *size))
        *size += record_size(plan_at(records, *size));
    return records;
}

static bool cut(const struct cache *cache, size_t size)
{
    return ftruncate(cache->fd, size) == 0;
}

void plan_cache_load(int directory, void (*take)(void *context, const struct plan *plan),
                     void *context)
{
    struct cache cache;
    if (!cache_open(&cache, directory, 0))
        return;
    size_t size;
    char *records = read_intact(&cache, &size);
    if (size < cache.size)
        cut(&cache, size);
    close(cache.fd);
    for (size_t at = 0; at < size; at += record_size(plan_at(records, at)))
        take(context, plan_at(records, at));
    free(records);
}

static bool append(const struct cache *cache, const struct iovec *parts, int count)
{
    return writev(cache->fd, parts, count) >= 0;
}

static void evict_older_half(const struct cache *cache)
{
    size_t size;
    char *records = read_intact(cache, &size);
    size_t first = 0;
    while (size - first > PLAN_CACHE_LIMIT / 2)
        first += record_size(plan_at(records, first));
    if (cut(cache, 0))
        append(cache, &(struct iovec){records + first, size - first}, 1);
    free(records);
}

void plan_cache_store(int directory, const struct plan *plan)
{
    struct cache cache;
    if (plan->flags & PLAN_UNSETTLED || record_size(plan) > PLAN_CACHE_LIMIT / 2 ||
        !cache_open(&cache, directory, O_CREAT))
        return;
    if (cache.size + record_size(plan) > PLAN_CACHE_LIMIT)
        evict_older_half(&cache);
    uint64_t sum = hash_bytes(plan, plan->size, cache.seed);
    append(&cache, (struct iovec[]){{&sum, sizeof sum}, {(void *)plan, plan->size}}, 2);
    close(cache.fd);
}

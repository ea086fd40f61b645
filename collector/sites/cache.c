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

enum {
    RECORD_LIMIT = PLAN_CACHE_LIMIT / 2,
    PIECE_SIZE = 64 << 10, /* every run reads the cache, and fresh pages cost more than reads */
};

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

static const struct record *record_at(const char *records, size_t offset)
{
    return (const struct record *)(records + offset);
}

static bool is_intact(const struct cache *cache, const struct record *record, size_t room)
{
    const struct plan *plan = &record->plan;
    return room >= sizeof *record && record_size(plan) <= room &&
           plan_is_well_formed(plan, plan->size) &&
           record->checksum == hash_bytes(plan, plan->size, cache->seed);
}

typedef void record_visitor(void *context, const struct record *record);

/* Visits the records up to the first that is not intact, and returns where that one starts. */
static size_t read_intact(const struct cache *cache, record_visitor *visit, void *context)
{
    char *piece = xmalloc(RECORD_LIMIT);
    size_t offset = 0;
    for (size_t wanted = PIECE_SIZE; offset < cache->size;) {
        ssize_t got = pread(cache->fd, piece, wanted, offset);
        size_t used = 0;
        for (; got > 0 && is_intact(cache, record_at(piece, used), got - used);
             used += record_size(&record_at(piece, used)->plan))
            visit(context, record_at(piece, used));
        if (used == 0 && wanted == RECORD_LIMIT)
            break;
        wanted = used > 0 ? PIECE_SIZE : RECORD_LIMIT;
        offset += used;
    }
    free(piece);
    return offset;
}

static bool cut(const struct cache *cache, size_t size)
{
    return ftruncate(cache->fd, size) == 0;
}

struct taker {
    void (*take)(void *context, const struct plan *plan);
    void *context;
};

static void hand_over(void *context, const struct record *record)
{
    const struct taker *taker = context;
    taker->take(taker->context, &record->plan);
}

void plan_cache_load(int directory, void (*take)(void *context, const struct plan *plan),
                     void *context)
{
    struct cache cache;
    if (!cache_open(&cache, directory, 0))
        return;
    size_t size = read_intact(&cache, hand_over, &(struct taker){take, context});
    if (size < cache.size)
        cut(&cache, size);
    close(cache.fd);
}

static bool append(const struct cache *cache, const struct iovec *parts, int count)
{
    return writev(cache->fd, parts, count) >= 0;
}

static void collect(void *records, const struct record *record)
{
    buffer_add(records, record, record_size(&record->plan));
}

static void evict_older_half(const struct cache *cache)
{
    struct buffer records = {0};
    size_t size = read_intact(cache, collect, &records);
    size_t first = 0;
    while (size - first > PLAN_CACHE_LIMIT / 2)
        first += record_size(&record_at(records.data, first)->plan);
    if (cut(cache, 0) && size > 0)
        append(cache, &(struct iovec){records.data + first, size - first}, 1);
    buffer_free(&records);
}

void plan_cache_store(int directory, const struct plan *plan)
{
    struct cache cache;
    if (plan->flags & PLAN_UNSETTLED || record_size(plan) > RECORD_LIMIT ||
        !cache_open(&cache, directory, O_CREAT))
        return;
    if (cache.size + record_size(plan) > PLAN_CACHE_LIMIT)
        evict_older_half(&cache);
    uint64_t sum = hash_bytes(plan, plan->size, cache.seed);
    append(&cache, (struct iovec[]){{&sum, sizeof sum}, {(void *)plan, plan->size}}, 2);
    close(cache.fd);
}

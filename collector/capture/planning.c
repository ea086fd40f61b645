#include "capture/planning.h"
#include "capture/owner.h"
#include "capture/socket.h"
#include "host/errand.h"
#include "sites/cache.h"
#include "sites/planner.h"
#include "trace/clock.h"
#include "trace/memory.h"
#include <bsd/sys/queue.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    FIRST_PLACE = 8,
    SHELF_QUARTER = SHELF_SIZE / 4,
    JOB_LIMIT = 256,
};

struct waiter {
    uint32_t ticket;
    int64_t deadline;
};

struct job {
    LIST_ENTRY(job) link;
    struct file_identity identity;
    struct errand *errand;
    struct waiter *waiters;
    size_t waiter_count;
};

struct planning {
    struct channel *channel;
    int store;
    uint32_t next_place;
    size_t job_count;
    LIST_HEAD(, job) jobs;
};

/* What is dropped here is overwritten only a quarter later, long after its last reader is done. */
static void enter_quarter(struct planning *planning, uint32_t quarter)
{
    planning->next_place = quarter * SHELF_QUARTER + FIRST_PLACE;
    for (size_t i = 0; i < SHELF_SLOTS; i++)
        if (planning->channel->shelf_index[i] / SHELF_QUARTER == (quarter + 1) % 4)
            planning->channel->shelf_index[i] = 0;
}

static _Atomic uint32_t *slot_for(struct channel *channel, const struct file_identity *identity)
{
    for (uint32_t probe = 1; probe < SHELF_PROBES; probe++)
        if (!channel->shelf_index[shelf_slot(identity, probe - 1)])
            return &channel->shelf_index[shelf_slot(identity, probe - 1)];
    return &channel->shelf_index[shelf_slot(identity, SHELF_PROBES - 1)];
}

static void shelve(void *context, const struct plan *plan)
{
    struct planning *planning = context;
    uint32_t quarter = planning->next_place / SHELF_QUARTER;

    if (plan->size >= SHELF_QUARTER - FIRST_PLACE)
        return;
    if ((planning->next_place + plan->size) / SHELF_QUARTER != quarter)
        enter_quarter(planning, (quarter + 1) % 4);
    memcpy(planning->channel->shelf + planning->next_place, plan, plan->size);
    *slot_for(planning->channel, &plan->identity) = planning->next_place;
    planning->next_place += plan->size;
}

struct planning *planning_open(struct channel *channel, int store)
{
    struct planning *planning = xmalloc(sizeof *planning);

    *planning = (struct planning){.channel = channel, .store = store, .next_place = FIRST_PLACE};
    plan_cache_load(store, shelve, planning);
    return planning;
}

/* A link or chmod since the subject looked changes the identity but not the code. */
static int open_ordered(const char *path, const struct file_identity *identity)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    struct stat status;

    if (fd < 0 || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                   status.st_ino == identity->inode && (uint64_t)status.st_size == identity->size))
        return fd;
    close(fd);
    errno = ESTALE;
    return -1;
}

struct commission {
    const struct plan_order *order;
    int store;
};

static void make_plan(void *context, int output)
{
    const struct commission *commission = context;
    const struct plan_order *order = commission->order;
    struct plan unreadable = {.size = sizeof unreadable, .kind = PLAN_OTHER, .flags = PLAN_UNSOUND};
    struct plan *plan = &unreadable;
    FILE *out = fdopen(output, "w");
    int fd = open_ordered(xasprintf("/proc/%d/fd/%d", order->tid, order->fd), &order->identity);

    if (fd < 0 && order->path)
        fd = open_ordered(order->path, &order->identity);
    if (!out || (fd < 0 && errno != EACCES))
        return;
    if (fd >= 0)
        plan = plan_file(fd);
    if (file_identity_equal(&plan->identity, &order->identity))
        plan_cache_store(commission->store, plan);
    plan->identity = order->identity;
    fwrite(plan, plan->size, 1, out);
    fclose(out);
}

static struct job *job_for(struct planning *planning, const struct plan_order *order)
{
    struct commission commission = {order, planning->store};
    struct errand *errand;
    struct job *job;

    LIST_FOREACH (job, &planning->jobs, link)
        if (file_identity_equal(&job->identity, &order->identity))
            return job;
    errand = planning->job_count < JOB_LIMIT ? errand_start(make_plan, &commission, planning->store)
                                             : NULL;
    if (!errand)
        return NULL;
    signal_on_input(errand_descriptor(errand));
    job = xmalloc(sizeof *job);
    *job = (struct job){.identity = order->identity, .errand = errand};
    LIST_INSERT_HEAD(&planning->jobs, job, link);
    planning->job_count++;
    return job;
}

static bool is_shelved(const struct planning *planning, const struct file_identity *identity)
{
    return shelf_find(planning->channel, identity) != 0;
}

void planning_order(struct planning *planning, const struct plan_order *order)
{
    bool shelved = is_shelved(planning, &order->identity);
    struct job *job = shelved ? NULL : job_for(planning, order);

    if (job)
        ARRAY_PUSH(job->waiters, job->waiter_count) =
            (struct waiter){order->ticket, order->deadline};
    else
        channel_reply(planning->channel, order->ticket, shelved);
}

static void end_job(struct planning *planning, struct job *job, bool planned)
{
    for (size_t i = 0; i < job->waiter_count; i++)
        channel_reply(planning->channel, job->waiters[i].ticket, planned);
    errand_end(job->errand);
    LIST_REMOVE(job, link);
    planning->job_count--;
    free(job->waiters);
    free(job);
}

static void step_job(struct planning *planning, struct job *job)
{
    bool ended = errand_wait(job->errand, 0);
    size_t size;
    const struct plan *plan = (const struct plan *)errand_output(job->errand, &size);
    bool planned = size >= sizeof *plan && plan_is_well_formed(plan, size);
    int64_t now = clock_ns(CLOCK_MONOTONIC);

    if (planned)
        shelve(planning, plan);
    if (planned || ended) {
        end_job(planning, job, planned);
        return;
    }
    for (size_t i = 0; i < job->waiter_count; i++)
        if (now > job->waiters[i].deadline)
            channel_reply(planning->channel, job->waiters[i].ticket, false);
}

void planning_step(struct planning *planning)
{
    struct job *job;
    struct job *next;

    LIST_FOREACH_SAFE (job, &planning->jobs, link, next)
        step_job(planning, job);
}

void planning_close(struct planning *planning)
{
    struct job *job;
    struct job *next;

    LIST_FOREACH_SAFE (job, &planning->jobs, link, next)
        end_job(planning, job, false);
    close(planning->store);
    free(planning);
}

#include "capture/owner.h"
#include "trace/clock.h"
#include <bsd/stdlib.h>
#include <cpuid.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CLOCK_SOURCES "/sys/devices/system/clocksource/clocksource0/available_clocksource"
#define CPUID_EXTENDED_FEATURES 0x80000001
#define CPUID_RDTSCP (1U << 27)

/* The kernel withdraws the counter as a clock where CPUs disagree on it. */
static bool counter_is_reliable(void)
{
    char sources[256] = "";
    int fd = open(CLOCK_SOURCES, O_RDONLY | O_CLOEXEC);
    bool offered = read(fd, sources, sizeof sources - 1) > 0 && strstr(sources, "tsc ");
    unsigned unused;
    unsigned features = 0;

    close(fd);
    return offered && __get_cpuid(CPUID_EXTENDED_FEATURES, &unused, &unused, &unused, &features) &&
           features & CPUID_RDTSCP;
}

static void hold_life(struct channel_notice *notice)
{
    pthread_mutexattr_t attributes;

    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&notice->life.mutex, &attributes);
    pthread_mutex_lock(&notice->life.mutex);
}

static void post_notice(struct channel_notice *notice, int fd, const char *shim_path)
{
    notice->version = PROTOCOL_VERSION;
    notice->collector_pid = getpid();
    notice->collector_fd = fd;
    notice->use_counter = counter_is_reliable();
    notice->is_ancestor = true;
    notice->has_automounts = true;
    notice->heartbeat = 1;
    notice->run_id = (uint64_t)getpid() << 32 | arc4random();
    snprintf(notice->audit_variable, sizeof notice->audit_variable, VARIABLE_AUDIT "=%s",
             shim_path);
    hold_life(notice);
}

/* The limit on file sizes holds for a memfd too. The command must inherit it unchanged. */
static bool grow(int fd, off_t size)
{
    struct rlimit limit;
    bool grown;

    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    grown = ftruncate(fd, size) == 0;
    setrlimit(RLIMIT_FSIZE, &limit);
    return grown;
}

/* The seals keep a subject from shrinking the memory under the collector. */
struct channel *channel_create(const char *shim_path)
{
    int fd = memfd_create("fstrace", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    struct channel *channel = MAP_FAILED;

    if (fd >= 0 && fchmod(fd, S_IRUSR | S_IWUSR) == 0 && grow(fd, sizeof *channel) &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        channel = mmap(NULL, sizeof *channel, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (channel == MAP_FAILED) {
        warn("cannot make %zu KiB of shared memory%s", sizeof *channel / 1024 + 1,
             errno == EFBIG ? " under this hard `ulimit -f`" : "");
        close(fd);
        return NULL;
    }
    /* Errands must not keep it. */
    madvise(channel, sizeof *channel, MADV_DONTFORK);
    post_notice(&channel->notice, fd, shim_path);
    for (size_t i = 0; i < LANE_COUNT; i++)
        channel->control.lanes[i].canary = LANE_CANARY;
    return channel;
}

void channel_destroy(struct channel *channel)
{
    pthread_mutex_unlock(&channel->notice.life.mutex);
    channel_void_requests(channel);
    close(channel->notice.collector_fd);
    munmap(channel, sizeof *channel);
}

void channel_sleep(struct channel *channel, uint32_t seen, int64_t timeout_ns)
{
    struct timespec timeout = {timeout_ns / SECOND, timeout_ns % SECOND};

    syscall(SYS_futex, &channel->control.doorbell, FUTEX_WAIT, seen, &timeout);
}

void channel_beat(struct channel *channel)
{
    channel->notice.heartbeat++;
}

static void wake_all(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

bool channel_awaits(struct channel *channel, uint32_t ticket)
{
    return *channel_answer(channel, ticket) == ticket;
}

void channel_reply(struct channel *channel, uint32_t ticket, bool yes)
{
    _Atomic uint32_t *slot = channel_answer(channel, ticket);

    if (atomic_compare_exchange_strong(slot, &ticket, ticket + (yes ? ANSWER_YES : ANSWER_NO)))
        wake_all(slot);
}

void channel_void_requests(struct channel *channel)
{
    for (size_t i = 0; i < ANSWER_SLOTS; i++) {
        _Atomic uint32_t *slot = &channel->control.answers[i];
        uint32_t ticket = *slot;

        if (ticket && ticket % ANSWER_STATES == ANSWER_AWAITED &&
            atomic_compare_exchange_strong(slot, &ticket, 0))
            wake_all(slot);
    }
}

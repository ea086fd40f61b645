#include "capture/ptrace/memory.h"

#include "capture/ptrace/facts.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#define PAGEMAP_PRESENT (UINT64_C(1) << 63)

enum {
    GAVE_UP = FETCHED_LIMIT + 1,
    SHORT_STRING = 256,
};

static bool known_absent(const struct thread *thread, uint64_t page)
{
    struct tracer *tracer = thread->tracer;
    if (tracer->pagemap < 0 || tracer->pagemap_image != thread->process->image) {
        close(tracer->pagemap);
        tracer->pagemap = open(PROC_PATH(thread->tid, "pagemap"), O_RDONLY | O_CLOEXEC);
        tracer->pagemap_image = thread->process->image;
    }
    uint64_t entry;
    off_t at = page / PAGE_SIZE * sizeof entry;
    return pread(tracer->pagemap, &entry, sizeof entry, at) == sizeof entry &&
           !(entry & PAGEMAP_PRESENT);
}

/* A page that is absent after its fetch is not mapped, which a read finds out at once. */
static bool was_fetched(const struct thread *thread, uint64_t page)
{
    if (thread->fetched_count == GAVE_UP)
        return false;
    for (unsigned i = 0; i < thread->fetched_count; i++) {
        if (thread->fetched[i] == page)
            return true;
    }
    return false;
}

static bool copy_from(pid_t tid, void *to, uint64_t from, size_t size)
{
    struct iovec here = {to, size};
    struct iovec there = {(void *)from, size};
    return process_vm_readv(tid, &here, 1, &there, 1, 0) >= 0;
}

static bool read_within_page(struct thread *thread, void *to, uint64_t from, size_t size)
{
    uint64_t page = from - from % PAGE_SIZE;
    if (page && !was_fetched(thread, page) && known_absent(thread, page)) {
        thread->absent_page = page;
        return false;
    }
    if (copy_from(thread->tid, to, from, size))
        return true;
    if (errno != EFAULT && errno != ESRCH && !thread->process->unreadable) {
        thread->process->unreadable = true;
        thread_submit_gap(thread, GAP_UNREADABLE, false);
    }
    return false;
}

static size_t left_in_page(uint64_t address)
{
    return PAGE_SIZE - address % PAGE_SIZE;
}

bool memory_read(void *thread, void *to, uint64_t from, size_t size)
{
    for (size_t done = 0, step; done < size; done += step) {
        step = MIN(size - done, left_in_page(from + done));
        if (!read_within_page(thread, (char *)to + done, from + done, step))
            return false;
    }
    return true;
}

bool memory_read_string(struct thread *thread, char *to, uint64_t from, size_t limit,
                        size_t *length)
{
    for (*length = 0; *length < limit;) {
        size_t step = MIN(limit - *length, left_in_page(from + *length));
        if (*length == 0)
            step = MIN(step, SHORT_STRING);
        if (!read_within_page(thread, to + *length, from + *length, step))
            return false;
        size_t found = strnlen(to + *length, step);
        *length += found;
        if (found < step)
            break;
    }
    return true;
}

void memory_begin_call(struct thread *thread)
{
    thread->absent_page = 0;
    thread->fetched_count = 0;
}

struct fetch {
    pid_t tid;
    int memory;
    uint64_t page;
};

/*
 * Yama refuses the errand process_vm_readv. A read of `mem` keeps the tracee's memory locked while
 * it waits, which could hold up the tracer too, so the errand does not count on it for its end.
 */
static void touch_page(void *context, int output)
{
    const struct fetch *fetch = context;
    char byte;
    (void)output;
    alarm(ERRAND_LIMIT_S + 1);
    if (copy_from(fetch->tid, &byte, fetch->page, 1) || errno == EFAULT)
        return;
    (void)!pread(fetch->memory, &byte, 1, fetch->page);
}

bool memory_needs_fetch(const struct thread *thread)
{
    return thread->absent_page && thread->fetched_count < FETCHED_LIMIT;
}

bool memory_fetch(struct thread *thread, errand_sequel *again)
{
    if (!memory_needs_fetch(thread))
        return false;
    struct fetch fetch = {thread->tid, open(PROC_PATH(thread->tid, "mem"), O_RDONLY | O_CLOEXEC),
                          thread->absent_page};
    thread->fetched[thread->fetched_count++] = fetch.page;
    thread->absent_page = 0;
    thread_await_errand(thread, touch_page, &fetch, fetch.memory, again);
    close(fetch.memory);
    return true;
}

void memory_give_up(struct thread *thread)
{
    thread->fetched_count = GAVE_UP;
}

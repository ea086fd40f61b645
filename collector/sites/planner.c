#include "sites/planner.h"
#include "sites/draft.h"
#include "trace/clock.h"
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/xattr.h>

/* How long a file can go on changing with the same change time: a clock tick, or FAT's step. */
#define FINE_STAMP_NS (20 * MILLISECOND)
#define COARSE_STAMP_NS (2 * SECOND)

static struct slice mapping;
static volatile sig_atomic_t mapping_failed;

struct plan *plan_content(const uint8_t *bytes, size_t size)
{
    struct image image;
    struct draft draft = {0};
    image_read(&image, (struct slice){bytes, size});
    if (!image.is_shim)
        draft_hooks(&draft, &image);
    struct plan *plan = draft_finish(&draft, &image);
    image_free(&image);
    return plan;
}

static struct plan *plan_unreadable(void)
{
    struct image image = {.kind = PLAN_OTHER, .flags = PLAN_UNSOUND | PLAN_UNSETTLED};
    return draft_finish(&(struct draft){0}, &image);
}

/* The file has shrunk or its disk has failed. Zeros let the planner run to its end. */
static void replace_mapping(int signal_number)
{
    mapping_failed = true;
    if (mmap((void *)mapping.bytes, mapping.size, PROT_READ,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
        signal(signal_number, SIG_DFL);
}

static struct plan *plan_mapping(struct slice file)
{
    struct sigaction action;
    sigset_t bus, mask;
    mapping = file;
    mapping_failed = false;
    sigemptyset(&bus);
    sigaddset(&bus, SIGBUS);
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = replace_mapping}, &action);
    sigprocmask(SIG_UNBLOCK, &bus, &mask);
    struct plan *plan = plan_content(file.bytes, file.size);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    sigaction(SIGBUS, &action, NULL);
    if (!mapping_failed)
        return plan;
    free(plan);
    return NULL;
}

/* NULL if the file cannot be read to its end. */
static struct plan *plan_descriptor(int fd, size_t size)
{
    if (size == 0)
        return plan_content(NULL, 0);
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    struct plan *plan = plan_mapping((struct slice){bytes, size});
    munmap(bytes, size);
    return plan;
}

static bool has_just_changed(const struct stat *status)
{
    int64_t age = clock_ns(CLOCK_REALTIME) - file_identity_of(status).changed_ns;
    int64_t step = status->st_ctim.tv_nsec ? FINE_STAMP_NS : COARSE_STAMP_NS;
    return age > -step && age < step;
}

/* A new change time alone may be a new link or mode, so it does not show that content changed. */
static bool same_content(const struct stat *before, const struct stat *after)
{
    return before->st_size == after->st_size && before->st_mtim.tv_sec == after->st_mtim.tv_sec &&
           before->st_mtim.tv_nsec == after->st_mtim.tv_nsec;
}

struct plan *plan_file(int fd)
{
    struct stat before, after;
    if (fstat(fd, &before) != 0)
        return plan_unreadable();
    bool unsettled = has_just_changed(&before);
    struct plan *plan = S_ISREG(before.st_mode) ? plan_descriptor(fd, before.st_size) : NULL;
    if (!plan || fstat(fd, &after) != 0 || !same_content(&before, &after)) {
        free(plan);
        plan = plan_unreadable();
    }
    plan->identity = file_identity_of(&before);
    if (unsettled)
        plan->flags |= PLAN_UNSETTLED;
    if (fgetxattr(fd, "security.capability", NULL, 0) > 0)
        plan->flags |= PLAN_CAPABILITIES;
    return plan;
}

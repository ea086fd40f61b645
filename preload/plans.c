#include "plans.h"
#include "descriptors.h"
#include "request.h"
#include "thread.h"
#include <fcntl.h>
#include <linux/openat2.h>

long file_facts_at(int fd, const char *path, struct file_facts *facts)
{
    struct stat status = {0};
    long result = path && *path ? own(newfstatat, fd, path, &status, 0) : own(fstat, fd, &status);

    if (result != 0)
        return result;
    *facts = (struct file_facts){file_identity_of(&status), status.st_mode, status.st_uid,
                                 status.st_gid, status.st_nlink > 0};
    return S_ISREG(status.st_mode) ? 0 : -EACCES;
}

long open_if_cached(int fd, const char *path, int flags)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC | flags, .resolve = RESOLVE_CACHED};

    return own(openat2, fd, path, &how, sizeof how);
}

/* O_PATH does not reach the file's server and, unlike any other open, its close drops no lock. */
uint32_t plan_for(int fd, const char *path, const struct file_identity *identity)
{
    uint32_t place = shelf_find(shim.channel, identity);
    bool opens = path && *path;

    if (likely(place) || collector_is_stalled())
        return place;
    if (opens)
        fd = (int)own(openat, fd, path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return 0;
    /* The name is the way to the file when the collector may not look into this process. */
    if (opens || !descriptor_is_known(fd))
        descriptor_describe(current_actor(), fd);
    request_plan(current_actor(), fd, opens, identity);
    if (opens) {
        descriptor_forget(fd);
        own(close, fd);
    }
    return shelf_find(shim.channel, identity);
}

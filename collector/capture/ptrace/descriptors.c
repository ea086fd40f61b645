#include "capture/ptrace/descriptors.h"

#include "host/proc.h"
#include "operands.h"
#include <ctype.h>
#include <linux/close_range.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

static bool is_known(const struct process *process, uint32_t fd)
{
    return fd < KNOWN_DESCRIPTOR_LIMIT && isset(process->known_descriptors, fd);
}

void descriptors_set_known(struct process *process, uint32_t fd, bool known)
{
    if (fd >= KNOWN_DESCRIPTOR_LIMIT)
        return;
    if (known)
        setbit(process->known_descriptors, fd);
    else
        clrbit(process->known_descriptors, fd);
}

void descriptors_introduce(const struct thread *thread, int fd)
{
    if (fd < 0 || is_known(thread->process, fd))
        return;
    union {
        struct record_descriptor record;
        char space[sizeof(struct record_descriptor) + OPERAND_PATH_LIMIT + sizeof(uint64_t)];
    } buffer;
    struct record_descriptor *record = &buffer.record;
    *record = (struct record_descriptor){.fd = fd};
    ssize_t length =
        readlink(PROC_PATH(thread->tid, "fd/%d", fd), record->text, OPERAND_PATH_LIMIT);
    if (length < 0)
        return;
    record->length = length;
    descriptors_set_known(thread->process, fd, true);
    thread_submit(thread, &record->head, RECORD_DESCRIPTOR,
                  offsetof(struct record_descriptor, text) + length);
}

void descriptors_introduce_in(const struct thread *thread, const char *path, size_t length)
{
    const char *at = memmem(path, length, "/fd/", strlen("/fd/"));
    uint32_t fd = 0;
    if (!at)
        return;
    const char *digits = at + strlen("/fd/");
    for (at = digits; at < path + length && isdigit((unsigned char)*at); at++)
        fd = fd * 10 + (*at - '0');
    if (at > digits)
        descriptors_introduce(thread, fd);
}

static void forget_range(struct process *process, uint32_t first, uint32_t last)
{
    for (uint32_t fd = first; fd <= MIN(last, KNOWN_DESCRIPTOR_LIMIT); fd++)
        descriptors_set_known(process, fd, false);
}

void descriptors_follow(const struct thread *thread, int64_t result)
{
    struct process *process = thread->process;
    const struct call *call = thread->invocation.call;
    const uint64_t *args = thread->invocation.args;
    if (call->action == ACTION_CLOSE)
        descriptors_set_known(process, args[0], false);
    if (result < 0)
        return;
    if (call->action == ACTION_OPEN)
        descriptors_set_known(process, result, call->path[0] != 0);
    else if (call->action == ACTION_DUP ||
             (call->action == ACTION_FCNTL && fcntl_duplicates(args[1])))
        descriptors_set_known(process, result, is_known(process, args[0]));
    else if (call->action == ACTION_CLOSE_RANGE && !(args[2] & CLOSE_RANGE_CLOEXEC))
        forget_range(process, args[0], args[1]);
}

#include "descriptors.h"
#include "lane.h"
#include "operands.h"
#include "text.h"

_Atomic uint64_t known_descriptors[DESCRIPTOR_LIMIT / 64];

void descriptors_forget(uint32_t first, uint32_t last)
{
    for (uint32_t fd = first; fd <= last && fd < DESCRIPTOR_LIMIT; fd++) {
        if (known_descriptors[fd / 64])
            descriptor_forget(fd);
        else
            fd |= 63;
    }
}

/* The lane is the only buffer large enough, and reading this link touches no filesystem. */
void descriptor_describe(struct actor actor, int fd)
{
    struct draft draft =
        draft_open(actor, RECORD_DESCRIPTOR, sizeof(struct record_descriptor) + OPERAND_PATH_LIMIT);
    struct record_descriptor *record = draft.record;
    long length;

    if (!record)
        return;
    text_append_number(text_append(record->text, "/proc/thread-self/fd/"), fd);
    length = own(readlink, record->text, record->text, OPERAND_PATH_LIMIT);
    record->fd = fd;
    record->length = length > 0 ? length : 0;
    record->head.words = record_size(sizeof *record + record->length) / sizeof(uint64_t);
    draft_publish(draft);
    if (length > 0)
        descriptor_learn(actor, fd);
}

/* 0 to 2 for /dev/stdin, /dev/stdout and /dev/stderr, and otherwise -1. */
static int standard_descriptor_in(const char *path, size_t length)
{
    const char *name = length >= sizeof "/dev/stdin" - 1 ? text_after(path, "/dev/std") : NULL;

    if (!name)
        return -1;
    return *name == 'i' ? 0 : *name == 'o' ? 1 : 2;
}

void descriptor_describe_in_path(struct actor actor, const char *path, size_t length)
{
    const char *end = path + length;
    int standard = standard_descriptor_in(path, length);

    if (standard >= 0 && !descriptor_is_known(standard))
        descriptor_describe(actor, standard);
    for (const char *at = path; at + sizeof "/fd/" <= end; at++) {
        const char *digits = text_after(at, "/fd/");
        uint32_t fd = 0;

        if (!digits)
            continue;
        for (at = digits; at < end && *at >= '0' && *at <= '9'; at++)
            fd = fd * 10 + (*at - '0');
        if (at > digits && !descriptor_is_known(fd))
            descriptor_describe(actor, (int)fd);
        return;
    }
}

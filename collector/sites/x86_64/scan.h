/* Vector passes over code. They match bytes, so much of what they find is no instruction. */
#ifndef FSTRACE_SITES_SCAN_H
#define FSTRACE_SITES_SCAN_H

#include "sites/image.h"

/* `source` is any byte of the instruction that refers to `target`. */
struct reference {
    uint64_t target;
    uint64_t source;
};

struct references {
    struct reference *items;
    size_t count;
};

/* Adds the two bytes of each syscall, sysenter and int 0x80, in order. False past `limit`. */
bool scan_syscalls(const struct region *code, struct spans *found, size_t limit);

/* Adds each call and jump with a 32-bit distance that goes to one of `targets`. */
void scan_branches(const struct regions *code, const struct spans *targets,
                   struct references *found);

/* Adds each address that `lea ADDRESS(%rip)` takes, or that an indirect jump or load indexes. */
void scan_addresses(const struct region *code, struct references *found);

#endif

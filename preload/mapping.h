/* Hooking each file's code as it is mapped. */
#ifndef FSTRACE_PRELOAD_MAPPING_H
#define FSTRACE_PRELOAD_MAPPING_H

#include "shim.h"
#include <elf.h>

bool hook_memory(struct frame *frame);

/* The program or its interpreter, which the kernel has mapped. */
struct loaded_object {
    int which; /* an OBJECT_ value */
    const char *name;
    const struct plan *plan; /* NULL if none could be had */
    uintptr_t bias;
    const Elf64_Phdr *headers;
    size_t header_count;
};

void hook_loaded_object(const struct loaded_object *object);

#endif

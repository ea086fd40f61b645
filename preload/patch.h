/* Applying a plan to code in memory. */
#ifndef FSTRACE_PRELOAD_PATCH_H
#define FSTRACE_PRELOAD_PATCH_H

#include "shim.h"

struct span {
    uintptr_t start;
    uintptr_t end;
};

/* Private pages of a file, which no thread runs yet but perhaps the calling one. */
struct code {
    const struct plan *plan;
    struct span pages;
    uintptr_t bias; /* added to the plan's addresses */
    int protection;
    struct span trampolines; /* set by patch_code; empty if none were needed */
};

bool code_needs_patches(const struct code *code);

/* False if the code is not as planned or cannot be written; it still works then. */
bool patch_code(struct code *code);

#endif

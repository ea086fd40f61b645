/* Reading an object that ld.so has mapped and not yet relocated. */
#ifndef FSTRACE_PRELOAD_LOADED_H
#define FSTRACE_PRELOAD_LOADED_H

#include "shim.h"
#include <link.h>

/* An entry of its dynamic section; 0 or NULL if there is none. */
uint64_t dynamic_value(const struct link_map *object, int64_t tag);
const void *dynamic_address(const struct link_map *object, int64_t tag);

/*
 * BOLT and patchelf move a library's program headers to where only ld.so's own record finds them.
 * The program's, whose values the kernel tells, shows where in the record that is.
 */
void loaded_calibrate(const struct link_map *program, uintptr_t headers, uintptr_t entry);

/* A library's first program header of this type, or NULL. */
const Elf64_Phdr *library_header(const struct link_map *library, uint32_t type);

#endif

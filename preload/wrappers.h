/*
 * Wrappers record nothing themselves: they tell the hooks below them what was asked, and by whom.
 *
 * They are put in by pointing libc's own symbols at them, so they sit below any library that the
 * user preloads. la_symbind64 would miss calls made without a PLT, and makes ld.so call the
 * program's malloc before it is ready.
 */
#ifndef FSTRACE_PRELOAD_WRAPPERS_H
#define FSTRACE_PRELOAD_WRAPPERS_H

#include "calls.h"
#include "loaded.h"

/* Told of each object before it is relocated, under ld.so's lock. Wraps what it imports. */
void wrappers_add_object(const struct link_map *object, bool is_libc);

/* Called by the stubs. */
long wrapper(long a, long b, long c, long d, long e, enum api api);

#endif

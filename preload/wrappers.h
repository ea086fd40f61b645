/* Wrappers record nothing themselves: they tell the hooks below them what was asked, and by whom.
 */
#ifndef FSTRACE_PRELOAD_WRAPPERS_H
#define FSTRACE_PRELOAD_WRAPPERS_H

#include "calls.h"
#include "shim.h"

/* The address to bind libc's symbol `name` to. */
uintptr_t wrapper_for(const char *name, uintptr_t original);

/* Called by the stubs. */
long wrapper(long a, long b, long c, long d, long e, enum api api);

#endif

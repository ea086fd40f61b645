/* A thread has one tracer, so the collector must let go of one that the subject attaches to. */
#ifndef FSTRACE_PRELOAD_DEBUGGER_H
#define FSTRACE_PRELOAD_DEBUGGER_H

#include "shim.h"

/* Returns as any hook does. */
bool hook_ptrace(struct frame *frame);

#endif

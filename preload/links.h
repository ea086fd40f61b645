/*
 * The collector resolves symlinks a moment after each call. That is right only if no symlink has
 * changed in between, so a call that may change one first waits for the collector.
 */
#ifndef FSTRACE_PRELOAD_LINKS_H
#define FSTRACE_PRELOAD_LINKS_H

#include "calls.h"
#include "shim.h"

/* Whether this unlink, rename, link or symlink may change where some path leads. */
bool may_change_links(const struct frame *frame, const struct call *call);

#endif

/* A long-lived errand that makes the probes which may block. It holds nothing between them. */
#ifndef FSTRACE_HOST_VIEW_SCOUT_H
#define FSTRACE_HOST_VIEW_SCOUT_H

#include "host/view/probe.h"
#include <sys/types.h>

/*
 * As probe_fully, but gives SEEN_NOTHING if the answer is slow to come. The filesystem `device` is
 * then left alone for a while, and for as long as the unanswered probe is stuck on it.
 */
void scout_probe(int root, struct bytes path, struct route route, dev_t device,
                 struct sight *sight);

/* Between two calls of this, slow answers are waited for only so long in all. */
void scout_renew_patience(void);

void scout_forget(void);

#endif

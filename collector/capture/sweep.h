/* Finds processes whose end no wait reported. */
#ifndef FSTRACE_CAPTURE_SWEEP_H
#define FSTRACE_CAPTURE_SWEEP_H

#include "capture/tree.h"

struct sweep;

struct sweep *sweep_open(void);
void sweep_close(struct sweep *sweep);

/* Marks the dead among those that began before `time`. Drain their last records before burying. */
void sweep_look(struct sweep *sweep, struct tree *tree, int64_t time);

/* Ends those marked. Unless `at_once`, their parents get a few more rounds to report a status. */
void sweep_bury(struct tree *tree, bool at_once);

#endif

/*
 * A path that a call followed and that is gone when the collector looks may have been a symlink.
 * Usually the run's own delete follows, which the shim has checked. If none does, that is a gap.
 */
#ifndef FSTRACE_CAPTURE_VANISHED_H
#define FSTRACE_CAPTURE_VANISHED_H

#include "capture/files.h"

struct vanished;

struct vanished *vanished_open(void);
void vanished_close(struct vanished *vanished);

/* `began` is when the call did, and `time` is now. */
void vanished_note(struct vanished *vanished, struct spot *spot, int64_t began, int64_t time);

/* The run has renamed what may be a directory, so what was missed in it is sought at `to`. */
void vanished_rename(struct vanished *vanished, struct spot *from, struct spot *to, int64_t time);

void vanished_explain(struct vanished *vanished, const struct spot *deleted);

/* The next spot noted before `time` that nothing explains, for the caller to release; or NULL. */
struct spot *vanished_take(struct vanished *vanished, int64_t time);

#endif

/* From a call's record to the access that it is: its kinds, and where its names lead. */
#ifndef FSTRACE_CAPTURE_ACCESS_H
#define FSTRACE_CAPTURE_ACCESS_H

#include "capture/journal.h"
#include "record.h"

/* Fills in all that the record and the process's present descriptors tell. */
void access_begin(struct entry *entry, const struct record_call *record);

/*
 * Fills in the paths. `returned` says that the call has. True if the call needed its name to exist
 * and followed it to the end, yet it is missing now.
 */
bool access_resolve(struct entry *entry, const struct images *images, bool returned);

#endif

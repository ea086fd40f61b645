/* What a call's flags, as struct operands holds them, make of its first or second name. */
#ifndef FSTRACE_TRACE_MEANING_H
#define FSTRACE_TRACE_MEANING_H

#include "calls.h"

unsigned call_kinds(const struct call *call, uint64_t flags, int index);

/* Whether a symlink that is the last name is followed. */
bool call_follows(const struct call *call, uint64_t flags, int index);

#endif

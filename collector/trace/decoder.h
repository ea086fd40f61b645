/* Turns the blocks of one part back into events. It trusts nothing in them. */
#ifndef FSTRACE_TRACE_DECODER_H
#define FSTRACE_TRACE_DECODER_H

#include "trace/catalog.h"
#include "trace/format.h"

struct decoder;

struct decoder *decoder_open(struct catalog *catalog);
void decoder_close(struct decoder *decoder);

/*
 * The next event, which lasts until the next call. NULL at the end of the payload or at a fault in
 * it. `*repeated` says whether an earlier part holds the event too.
 */
struct trace_event *decode_event(struct decoder *decoder, struct cursor *in, bool *repeated);

#endif

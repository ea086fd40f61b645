/* Turns events into the payload of blocks. Each depends on those before it in its part. */
#ifndef FSTRACE_TRACE_ENCODER_H
#define FSTRACE_TRACE_ENCODER_H

#include "trace/format.h"

struct encoder;

/* Appends to `out`, which the caller may empty between events. */
struct encoder *encoder_open(struct buffer *out);
void encoder_close(struct encoder *encoder);

void encode_event(struct encoder *encoder, const struct trace_event *event);

/* For an event that an earlier part holds already. */
void encode_repeat(struct encoder *encoder, const struct trace_event *event);

#endif

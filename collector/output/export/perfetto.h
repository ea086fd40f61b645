/* Streams a trace as Trace Event JSON, for Perfetto. */
#ifndef FSTRACE_OUTPUT_EXPORT_PERFETTO_H
#define FSTRACE_OUTPUT_EXPORT_PERFETTO_H

#include "analysis/coverage.h"
#include <stdio.h>

struct perfetto;

/* Without `with_arguments`, a command is shown by its program alone. */
struct perfetto *perfetto_begin(FILE *out, const struct trace_run *run, bool with_arguments);

/* Takes a reader's events. */
void perfetto_add(struct perfetto *perfetto, const struct trace_event *event);

/* Ends the file and frees the writer. The reader must still be open. */
void perfetto_end(struct perfetto *perfetto, struct trace_ending ending,
                  const struct coverage *coverage);

#endif

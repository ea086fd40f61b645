/* Writes invented runs through the real writer, and knows what reading them must give. */
#ifndef FSTRACE_SUPPORT_STORY_H
#define FSTRACE_SUPPORT_STORY_H

#include "trace/reader.h"
#include "trace/writer.h"

/* Each event in full, as a line of text. They last until the test ends. */
struct lines {
    char **items;
    size_t count;
};

extern const struct trace_run story_run;
extern const struct trace_process story_process;

/* Every field, so that two events are equal if their lines are. For free(3). */
char *event_line(const struct trace_event *event);

/* Writes `count` random events, the same for the same seed. Returns them with final outcomes. */
struct lines story_write(struct trace_writer *writer, uint64_t seed, size_t count);

/* Reads to the end. The trace must open. */
struct lines story_read(const char *path, struct trace_ending *ending);

/* Opens a trace of story_run in which story_process has begun. */
struct trace_writer *story_begin(const char *path);

/* A successful openat for reading by story_process, at `serial` milliseconds. */
struct trace_event story_access(uint64_t serial, const char *path);

#endif

/* A daemon in the test's own store, and runs that join it. */
#ifndef FSTRACE_SUPPORT_DAEMON_H
#define FSTRACE_SUPPORT_DAEMON_H

#include "support/records.h"

/* Both return once the daemon answers. Stalls are reported after 200 ms. */
#define START_DAEMON(...) daemon_start(ARGS(__VA_ARGS__))
struct job *daemon_start(const char *const *options);
struct job *daemon_await(struct job *daemon);

const char *daemon_socket(void);

/* What `status --json` prints, and the length of one of its lists. */
cJSON *daemon_status(void);
int status_count(const char *list);

#define START_JOINED(...) START(ARGS("fstrace", "--socket", daemon_socket(), "--", __VA_ARGS__))

/* Starts a cat of a new FIFO, and returns once `status` shows it blocked. Sets job->trace. */
struct job *start_blocked_cat(const char *fifo);

/* Gives that cat a line, and asserts that it ends as it would untraced. */
void release_cat(struct job *cat, const char *fifo);

/* The stored traces, once no run is live. Asserts that there are `count`. */
char **finished_traces(size_t count);

/* Whether the trace has ended, with no gap. */
bool trace_is_complete(const char *trace);

#endif

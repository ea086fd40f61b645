/* Runs commands under fstrace. The macros take the arguments of START. */
#ifndef FSTRACE_SUPPORT_TRACED_H
#define FSTRACE_SUPPORT_TRACED_H

#include "support/records.h"

/* `fstrace -q --stall 1h -o job->trace -- CMD`, so that a loaded machine prints no stall. */
#define START_TRACED(...) traced_start((struct job_options){.argv = __VA_ARGS__})
#define TRACED(...) job_wait(START_TRACED(ARGS(__VA_ARGS__)))

/*
 * Runs the command untraced, puts the test's directory back as it was, and runs it traced. Asserts
 * that stdout, stderr and the wait status are equal, and returns the traced job. Both may have
 * failed alike, so check its code as well.
 */
#define SAME_WITH(...) same_as_untraced((struct job_options){.argv = __VA_ARGS__})
#define SAME(...) SAME_WITH(ARGS(__VA_ARGS__))

/* SAME, for a command that must also succeed and leave no gap. Returns its log. */
#define SAME_AND_COMPLETE(...) complete_log_of(SAME(__VA_ARGS__))

cJSON *complete_log_of(struct job *traced);
/* Stops the collector of a traced job, and waits until it has stopped. Leaves others alone. */
void collector_stop(const struct job *job);
void collector_continue(const struct job *job);

struct job *traced_start(struct job_options options);
struct job *same_as_untraced(struct job_options options);
void assert_same_outcome(struct job *untraced, struct job *traced);

/* The words of `first` and then those of `second`. Either may be NULL. */
const char *const *args_join(const char *const *first, const char *const *second);

#endif

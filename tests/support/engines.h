/* For tests of the ways in which a program is brought under the tracer. */
#ifndef FSTRACE_SUPPORT_ENGINES_H
#define FSTRACE_SUPPORT_ENGINES_H

#include "support/e2e.h"

#define BY_PTRACE .record_options = ARGS("--engine", "ptrace")
#define SAME_BY_PTRACE(...) SAME_WITH(ARGS(__VA_ARGS__), BY_PTRACE)

/* The log of a job that must have succeeded. Status 77 skips the test with the job's message. */
cJSON *log_of_success(struct job *job);

/* The same, and it must have no gap. */
cJSON *complete_log(struct job *job);

/* The job ran `portable tour`, and each of its calls is in the trace once. */
void assert_tour(struct job *job);

/* The job ran `portable tracer` to its end, under ptrace or not. */
void assert_ended_under_ptrace(struct job *job, bool wanted);

#endif

/* Reads a trace as `fstrace log --json` prints it, and looks for records in it. */
#ifndef FSTRACE_SUPPORT_RECORDS_H
#define FSTRACE_SUPPORT_RECORDS_H

#include "support/job.h"

#include <cjson/cJSON.h>

/* Fields that are left out match anything. Strings are fnmatch(3) patterns; `*` crosses `/`. */
struct record_pattern {
    const char *type; /* by default "access" */
    const char *syscall;
    const char *api;
    const char *caller;
    const char *exe;
    const char *arg;
    const char *path;
    const char *real;
    const char *arg2;
    const char *path2;
    const char *kind; /* one of `kinds` */
    const char *outcome;
    const char *error; /* `errno` */
    const char *reason;
    pid_t pid;
    pid_t tid;
};

/* An array with an object for each line. A trace that is still being written may be read too. */
cJSON *log_of(const char *trace);
/* The same from any job's stdout. */
cJSON *json_lines_of(const struct job *job);
/* The one object that a job printed. */
cJSON *json_of(const struct job *job);

/* A member's value: "" for a string and -1 for a number if it is absent or null. */
const char *string_at(const cJSON *object, const char *name);
double number_at(const cJSON *object, const char *name);

#define PATTERN(...) ((struct record_pattern){__VA_ARGS__})
#define COUNT_RECORDS(log, ...) records_count(log, PATTERN(__VA_ARGS__))
/* The first match, or NULL. */
#define FIND_RECORD(log, ...) records_find(log, PATTERN(__VA_ARGS__))

/* These show the log when they fail, and return the first match. */
#define ASSERT_RECORDS(log, count, ...) \
    records_assert(log, count, PATTERN(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define ASSERT_ONCE(log, ...) ASSERT_RECORDS(log, 1, __VA_ARGS__)
#define ASSERT_SOME(log, ...) ASSERT_RECORDS(log, RECORDS_SOME, __VA_ARGS__)
#define ASSERT_NONE(log, ...) ASSERT_RECORDS(log, 0, __VA_ARGS__)
#define ASSERT_NO_GAP(log) ASSERT_NONE(log, .type = "gap")

enum {
    RECORDS_SOME = -1
};

bool record_matches(const cJSON *record, struct record_pattern pattern);
int records_count(const cJSON *log, struct record_pattern pattern);
const cJSON *records_find(const cJSON *log, struct record_pattern pattern);
const cJSON *records_assert(const cJSON *log, int count, struct record_pattern pattern,
                            const char *wording, const char *file, int line);

#endif

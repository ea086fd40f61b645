/* For tests of stalls and of `fstrace hang`. */
#ifndef FSTRACE_SUPPORT_HANGS_H
#define FSTRACE_SUPPORT_HANGS_H

#include "support/e2e.h"

/* Starts `fstrace -q --stall 400ms -o job->trace WORD...`; later options win. */
#define WATCHED(...) watched_start((struct job_options){.argv = ARGS(__VA_ARGS__)})
struct job *watched_start(struct job_options options);

/* Waits until stderr holds `text`, and returns all of it. Fails if the job ends first. */
const char *await_errors(struct job *job, const char *text);

/* `fstrace hang --json WORD...`, which must exit with `code`. */
#define HANG(code, ...) json_of(job_expect(FSTRACE("hang", "--json", __VA_ARGS__), code))

/* Waits for the job's first stall report, and returns that entry of `blocked`. */
const cJSON *await_stall(struct job *job);

/* Waits until `hang --pid` finds `count` threads blocked, and returns its report. */
const cJSON *await_blocked(pid_t pid, int count);

/* Follows names and indexes, as in "blocked.0.mount.point". NULL if there is no such value. */
const cJSON *value_at(const cJSON *tree, const char *way);
int count_at(const cJSON *tree, const char *way);

/* The value, a number too, must match the fnmatch(3) pattern. */
#define ASSERT_AT(tree, way, pattern) assert_at(tree, way, pattern, __FILE__, __LINE__)
void assert_at(const cJSON *tree, const char *way, const char *pattern, const char *file, int line);

/* Makes a file that the mount shows, and returns its path there. */
const char *file_on(const struct slow_mount *mount, const char *name);

#endif

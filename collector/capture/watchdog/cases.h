/* The calls that the watchdog has its eye on, from first suspicion to their end. */
#ifndef FSTRACE_CAPTURE_WATCHDOG_CASES_H
#define FSTRACE_CAPTURE_WATCHDOG_CASES_H

#include "capture/watchdog.h"
#include "capture/watchdog/reads.h"
#include "capture/watchdog/scanner.h"
#include <bsd/sys/queue.h>

enum case_origin {
    CASE_PENDING, /* a recorded call */
    CASE_SIGHTED, /* by the scanner */
    CASE_RETRIED, /* attempts at one lock, by whatever processes */
};

enum case_stage {
    CASE_WAITING, /* until `due` */
    CASE_EXAMINED,
    CASE_BLOCKED, /* and reported */
};

struct stall_case {
    TAILQ_ENTRY(stall_case) link;
    enum case_origin origin;
    enum case_stage stage;
    bool over; /* it only waits to be told of and freed */
    uint64_t number;
    uint64_t serial;
    int32_t pid;
    int32_t tid;
    int64_t since;
    int64_t due;
    cJSON *evidence;
    /* CASE_RETRIED */
    uint64_t retries;
    int64_t last_try;
    int64_t longest_pause;
};

struct cases {
    struct run *run;
    int64_t stall_ns;
    struct recent_reads *reads;
    TAILQ_HEAD(, stall_case) list;
    uint64_t opened;
    uint64_t newest_serial;
    unsigned retried_count;
};

void cases_start(struct cases *cases, struct run *run, int64_t stall_ns);

/* Opens a case for each pending call that has none. */
void cases_take_pending(struct cases *cases);

/* For a survey: the pending and blocked calls, and what each other thread closed last. */
cJSON *cases_records(const struct cases *cases, const struct id_list *pids);

/* Opens a case for a thread that a survey found stuck, though it had no pending call. */
struct stall_case *cases_adopt(struct cases *cases, const cJSON *evidence);

void cases_take_sighting(struct cases *cases, const struct sighting *sighting);

/* These take a slow access that has ended, an attempt at a lock, and a process's exit. */
void cases_take_return(struct cases *cases, const struct trace_event *event);
void cases_take_attempt(struct cases *cases, const struct trace_event *event);
void cases_take_exit(struct cases *cases, const struct trace_event *event);

/* Ends the case of a lock that is no longer tried. True if the case is due to be examined. */
bool case_review(struct cases *cases, struct stall_case *item, int64_t now);

/* Brings `seconds` and `retries` in the evidence up to date. */
void case_update(struct stall_case *item, int64_t now);

void case_end(struct stall_case *item, const char *outcome, int64_t time);
void case_free(struct cases *cases, struct stall_case *item);

#endif

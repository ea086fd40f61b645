/* Runs commands, each in a session of its own, as the scratch user and with a time limit. */
#ifndef FSTRACE_SUPPORT_JOB_H
#define FSTRACE_SUPPORT_JOB_H

#include "support/scratch.h"

/* The limit only catches hangs, so it leaves room for a loaded machine. */
enum {
    JOB_SECONDS = 120
};

#define ARGS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct job;

struct job_options {
    const char *const *argv;
    const char *const *env;            /* ARGS("NAME=value", "NAME_TO_UNSET") */
    const char *const *record_options; /* for fstrace, where the job is traced */
    const char *input;                 /* for stdin; by default /dev/null */
    int seconds;                       /* by default JOB_SECONDS */
    bool as_root;                      /* skips the test if it was not started as root */
    uid_t as_user;                     /* likewise; another user than the scratch user */
    void (*prepare)(void);             /* runs in the child just before exec */
    void (*meanwhile)(struct job *);   /* SAME_WITH calls it once each run has started */
};

struct job {
    const char *description;
    pid_t pid;
    bool ended;
    int status; /* as from wait(2) */
    int code;   /* as a shell reports it: the exit status, or 128 plus the signal */
    char *out;  /* set when it ends; job_output gives it sooner */
    char *err;
    size_t out_length;
    const char *out_file;
    const char *err_file;
    const char *trace; /* set by the functions of traced.h */
    double deadline;
};

/* In the background: START(ARGS("cat"), .input = "text"). */
#define START(...) job_start((struct job_options){.argv = __VA_ARGS__})
/* To its end, with options: RUN_WITH(ARGS("env"), .env = ARGS("A=1")). */
#define RUN_WITH(...) job_wait(START(__VA_ARGS__))
#define RUN(...) RUN_WITH(ARGS(__VA_ARGS__))
#define FSTRACE(...) RUN(fstrace_program(), __VA_ARGS__)
/* A formatted shell command that must succeed. */
#define SH(...) job_expect(RUN("sh", "-ec", fmt(__VA_ARGS__)), 0)

struct job *job_start(struct job_options options);
/* Fails the test if the job passes its time limit. These return the job. */
struct job *job_wait(struct job *job);
struct job *job_kill(struct job *job, int signal); /* signals that one pid, and waits */
struct job *job_expect(struct job *job, int code); /* waits, and asserts its `code` */

bool job_running(struct job *job);
char *job_output(const struct job *job);
char *job_errors(const struct job *job);
/* Waits until stdout holds `text`, and returns what follows it. Fails if the job ends first. */
const char *job_await_output(struct job *job, const char *text);

/* A gate is a FIFO that a subject makes and then waits at; see subjects/scenario.h. */
void gate_await(const char *name);
void gate_open(const char *name);

/* The state letter of /proc/PID/stat, or 0 if there is no such process. */
char process_state(pid_t pid);
/* Whether the thread sleeps in that syscall. */
bool process_blocked_in(pid_t tid, long syscall_number);

double seconds_now(void);
void wait_a_little(double since, const char *condition, const char *file, int line);

/* Polls, and fails the test after JOB_SECONDS. */
#define WAIT_UNTIL(condition) \
    for (double since_ = seconds_now(); !(condition);) \
    wait_a_little(since_, #condition, __FILE__, __LINE__)

#define ASSERT_CONTAINS(text, part) assert_contains(text, part, true, __FILE__, __LINE__)
#define ASSERT_LACKS(text, part) assert_contains(text, part, false, __FILE__, __LINE__)
void assert_contains(const char *text, const char *part, bool wanted, const char *file, int line);

#endif

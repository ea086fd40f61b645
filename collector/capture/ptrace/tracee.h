/* The threads and processes that the tracer is attached to, and how they stop and go on. */
#ifndef FSTRACE_CAPTURE_PTRACE_TRACEE_H
#define FSTRACE_CAPTURE_PTRACE_TRACEE_H

#include "capture/ptrace.h"
#include "capture/ptrace/cpu.h"
#include "host/errand.h"
#include "io_rings.h"
#include <bsd/sys/queue.h>
#include <sys/ptrace.h>

/* Never PTRACE_O_EXITKILL: a tracee outlives the collector. */
enum {
    ESCORT_OPTIONS = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC,
    ENGINE_OPTIONS =
        ESCORT_OPTIONS | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE,
};

enum {
    /* Shorter than the default stall, so that the watchdog finds a thread in its own wait. */
    ERRAND_LIMIT_S = 2,
    FETCHED_LIMIT = 8,
    KNOWN_DESCRIPTOR_LIMIT = 4096,
    THREAD_BUCKETS = 1024,
};

/* A process under the engine. */
struct process {
    struct tracer *tracer;
    LIST_HEAD(, thread) threads;
    pid_t pid;
    uint32_t image;
    ino_t pid_namespace; /* 0 if unknown */
    bool leaving;        /* each thread is let go at its next stop */
    bool unreadable;     /* its memory is denied to us, and the gap is named */
    bool named_ring_gap;
    struct rings rings;
    uint8_t known_descriptors[KNOWN_DESCRIPTOR_LIMIT / 8];
};

enum phase {
    PHASE_BEFORE_EXEC,
    PHASE_WITHDRAWN, /* that exec has failed */
    PHASE_BOOTSTRAP,
    PHASE_NEWBORN, /* stopped before its parent has reported the clone */
    PHASE_ENGINE,
};

/* Goes on with a held thread. `answer` is NULL if the errand could not run or took too long. */
typedef void errand_sequel(struct thread *thread, const char *answer);

struct thread {
    struct tracer *tracer;
    struct process *process; /* NULL but in PHASE_ENGINE */
    LIST_ENTRY(thread) bucket;
    LIST_ENTRY(thread) sibling;
    LIST_ENTRY(thread) held_link;
    pid_t tid;
    enum phase phase;
    struct handover handover;

    struct invocation invocation;
    bool in_call; /* the invocation has been entered and has not returned */
    bool cloning;
    bool exiting;
    bool reports_return;
    bool job_stopped; /* since it entered the call */
    int first_status; /* of a newborn */

    /* Pages of the call's operands that were not in memory; see memory.h. */
    uint64_t absent_page;
    uint64_t fetched[FETCHED_LIMIT];
    unsigned fetched_count;

    bool held; /* stopped until its parent reports, its errand ends or `awaited` is let go */
    pid_t awaited;
    struct errand *errand;
    errand_sequel *sequel;
    int64_t deadline_ns;
};

struct tracer {
    struct tracer_host host;
    LIST_HEAD(, thread) buckets[THREAD_BUCKETS];
    LIST_HEAD(, thread) held;
    unsigned thread_count;
    unsigned cloning_count;
    bool closing;
    ino_t pid_namespace;

    /* The last process that was killed in a clone, whose child nobody will report. */
    uint32_t lost_parent;
    uint32_t lost_child;

    /* The /proc/TID/pagemap last used. */
    int pagemap;
    uint32_t pagemap_image;

    int shim_fd;
    struct bootstrap *bootstrap; /* NULL if the shim cannot be brought in */
};

struct thread *thread_find(const struct tracer *tracer, pid_t tid);

/* In no order; NULL gives the first. */
struct thread *thread_after(const struct tracer *tracer, const struct thread *thread);

struct thread *thread_add(struct tracer *tracer, pid_t tid, enum phase phase);

/* A process is freed with its last thread. */
void thread_leave_process(struct thread *thread);
void thread_remove(struct thread *thread);

/* An exec by another thread than the leader gives that thread the leader's id. */
void thread_rename(struct thread *thread, pid_t tid);

struct process *process_new(struct tracer *tracer, pid_t pid, uint32_t image);
void process_add_thread(struct process *process, struct thread *thread);

void thread_set_cloning(struct thread *thread, bool cloning);

/* Runs a stopped thread to its next stop, or lets it go if it is leaving. It may be freed. */
void thread_resume(struct thread *thread, int signal);

/* Detaches from a stopped thread and frees it. */
void thread_let_go(struct thread *thread, int signal);

bool thread_is_leaving(const struct thread *thread);

void thread_hold(struct thread *thread);
void thread_unhold(struct thread *thread);

/* Holds a stopped thread while `work` runs in an errand, for a bounded time. */
void thread_await_errand(struct thread *thread, errand_work *work, void *context, int keep,
                         errand_sequel *sequel);

/* Runs the sequel of one thread whose errand is over. False if there is none. */
bool finish_one_errand(struct tracer *tracer);

/* Fills in the head of a record of `size` bytes in a buffer of whole words, and submits it. */
void thread_submit(const struct thread *thread, struct record *record, enum record_type type,
                   size_t size);

void thread_submit_gap(const struct thread *thread, enum gap_cause cause, bool after_exec);

#endif

#include "capture/watchdog/scanner.h"

#include "host/waits.h"
#include "trace/clock.h"
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* A call's start is known to within one period, so the period bounds how late a report can be. */
#define LONGEST_PERIOD (150 * MILLISECOND)
#define SHORTEST_PERIOD (20 * MILLISECOND)

enum {
    PROCESS_LIMIT = 32768,
    SPARE_DESCRIPTORS = 32,
};

enum standing {
    THREAD_BUSY,
    THREAD_AT_EASE,
    THREAD_SUSPECT,
    THREAD_SIGHTED,
};

struct thread {
    pid_t tid;
    int counters; /* its open `schedstat`, or -1 if descriptors are short */
    enum standing standing;
    bool in_doubt; /* it was seen running once, perhaps still inside its call */
    uint64_t activity;
    uint64_t mark;
    int64_t since;
};

struct process {
    pid_t pid;
    clockid_t clock;
    int64_t cpu_ns;
    struct thread *threads; /* by tid */
    size_t count;
};

struct scan {
    int socket;
    int descriptor_limit;
    int64_t stall_ns;
    int64_t now;
    int64_t next;
    struct process *processes; /* by pid */
    size_t count;
};

struct scanner {
    struct errand *errand;
    int socket;
};

/* Also orders threads and processes, which begin with their ids. */
static int compare_ids(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static void tell(const struct scan *scan, enum sighting_kind kind, pid_t pid,
                 const struct thread *thread)
{
    struct sighting sighting = {kind, pid, thread->tid, thread->since};
    send_answer(scan->socket, &sighting, sizeof sighting);
}

static void drop_thread(const struct scan *scan, pid_t pid, const struct thread *thread)
{
    if (thread->standing == THREAD_SIGHTED)
        tell(scan, SIGHTING_GONE, pid, thread);
    if (thread->counters >= 0)
        close(thread->counters);
}

/* Changes whenever the thread runs. 0 if it is gone. */
static uint64_t activity_of(const struct scan *scan, struct thread *thread)
{
    if (thread->counters < 0)
        thread->counters = open(PROC_PATH(thread->tid, "schedstat"), O_RDONLY);
    char text[80];
    ssize_t length = pread(thread->counters, text, sizeof text, 0);
    if (thread->counters >= scan->descriptor_limit) {
        close(thread->counters);
        thread->counters = -1;
    }
    return length > 0 ? hash_bytes(text, length, 0) | 1 : 0;
}

static void list_threads(const struct scan *scan, struct process *process)
{
    struct id_list tids = {0};
    proc_list(PROC_PATH(process->pid, ".."), &tids);
    if (tids.count > 0)
        qsort(tids.ids, tids.count, sizeof *tids.ids, compare_ids);
    struct thread *threads = xcalloc(tids.count + 1, sizeof *threads);
    size_t old = 0;
    for (size_t i = 0; i < tids.count; i++) {
        while (old < process->count && process->threads[old].tid < tids.ids[i])
            drop_thread(scan, process->pid, &process->threads[old++]);
        bool known = old < process->count && process->threads[old].tid == tids.ids[i];
        threads[i] = known ? process->threads[old++] : (struct thread){tids.ids[i], .counters = -1};
    }
    while (old < process->count)
        drop_thread(scan, process->pid, &process->threads[old++]);
    free(process->threads);
    process->threads = threads;
    process->count = tids.count;
    free(tids.ids);
}

static bool may_be_stuck(const struct task *task)
{
    return task_sleeps(task) && wait_class_of(task) != WAIT_ORDINARY;
}

static uint64_t mark_of(pid_t tid)
{
    struct task_call call;
    task_read_call(tid, false, &call);
    return call.mark;
}

/* A thread also runs inside a call that stays blocked: NFS retries, signals restart a read. */
static bool stays_in_call(struct thread *thread)
{
    struct task task;
    if (thread->standing < THREAD_SUSPECT || !task_peek(thread->tid, &task))
        return false;
    bool doubted = thread->in_doubt;
    thread->in_doubt = task.state == 'R';
    if (task.state == 'R')
        return !doubted;
    if (task.state == 'T' || task.kill_pending)
        return thread->standing == THREAD_SIGHTED && task.state != 'Z';
    return may_be_stuck(&task) && mark_of(thread->tid) == thread->mark;
}

static void note_running(const struct scan *scan, pid_t pid, struct thread *thread)
{
    if (stays_in_call(thread))
        return;
    struct task task;
    if (thread->standing == THREAD_SIGHTED) {
        bool lives = task_peek(thread->tid, &task) && task.state != 'Z';
        tell(scan, lives ? SIGHTING_MOVED : SIGHTING_GONE, pid, thread);
    }
    thread->standing = THREAD_BUSY;
    thread->in_doubt = false;
    thread->since = scan->now;
}

static void note_resting(struct thread *thread)
{
    struct task task;
    if (!task_peek(thread->tid, &task) || task.state == 'R')
        return;
    thread->standing = may_be_stuck(&task) ? THREAD_SUSPECT : THREAD_AT_EASE;
    if (thread->standing != THREAD_SUSPECT)
        return;
    struct task_call call;
    task_read_call(thread->tid, true, &call);
    thread->mark = call.mark;
    /* It fell asleep between two samples; the scheduler may know when. */
    int64_t fell_asleep = clock_ns(CLOCK_MONOTONIC) - call.idle_ns;
    thread->since = MIN(thread->since, MAX(fell_asleep, thread->since - LONGEST_PERIOD));
}

/* False if the thread is gone. */
static bool sample_thread(const struct scan *scan, pid_t pid, struct thread *thread)
{
    uint64_t activity = activity_of(scan, thread);
    if (activity == 0)
        return false;
    if (activity != thread->activity || thread->in_doubt)
        note_running(scan, pid, thread);
    thread->activity = activity;
    return true;
}

static void sample_threads(const struct scan *scan, struct process *process)
{
    bool all_live = true;
    for (size_t i = 0; i < process->count; i++)
        all_live &= sample_thread(scan, process->pid, &process->threads[i]);
    /* The directory has two links of its own, and one for each thread. */
    struct stat tasks;
    if (all_live && stat(PROC_PATH(process->pid, ".."), &tasks) == 0 &&
        tasks.st_nlink == process->count + 2)
        return;
    list_threads(scan, process);
    for (size_t i = 0; i < process->count; i++)
        if (process->threads[i].activity == 0)
            sample_thread(scan, process->pid, &process->threads[i]);
}

static void judge_thread(struct scan *scan, pid_t pid, struct thread *thread)
{
    if (thread->standing == THREAD_BUSY && thread->since < scan->now)
        note_resting(thread);
    if (thread->standing != THREAD_SUSPECT || thread->in_doubt)
        return;
    int64_t due = thread->since + scan->stall_ns;
    if (due > scan->now) {
        scan->next = MIN(scan->next, due);
        return;
    }
    thread->standing = THREAD_SIGHTED;
    tell(scan, SIGHTING_STILL, pid, thread);
}

/* The process's clock tells in one call that none of its threads has run. */
static void scan_process(struct scan *scan, struct process *process)
{
    struct timespec cpu;
    int64_t cpu_ns = clock_gettime(process->clock, &cpu) ? 0 : cpu.tv_sec * SECOND + cpu.tv_nsec;
    if (cpu_ns != process->cpu_ns)
        sample_threads(scan, process);
    process->cpu_ns = cpu_ns;
    for (size_t i = 0; i < process->count; i++) {
        judge_thread(scan, process->pid, &process->threads[i]);
        if (process->threads[i].in_doubt)
            process->cpu_ns = -1;
    }
}

static void drop_process(const struct scan *scan, const struct process *process)
{
    for (size_t i = 0; i < process->count; i++)
        drop_thread(scan, process->pid, &process->threads[i]);
    free(process->threads);
}

static void take_processes(struct scan *scan, pid_t *pids, size_t count)
{
    qsort(pids, count, sizeof *pids, compare_ids);
    struct process *processes = xcalloc(count + 1, sizeof *processes);
    size_t old = 0;
    for (size_t i = 0; i < count; i++) {
        while (old < scan->count && scan->processes[old].pid < pids[i])
            drop_process(scan, &scan->processes[old++]);
        if (old < scan->count && scan->processes[old].pid == pids[i]) {
            processes[i] = scan->processes[old++];
            continue;
        }
        processes[i].pid = pids[i];
        if (clock_getcpuclockid(pids[i], &processes[i].clock) == 0)
            scan_process(scan, &processes[i]);
    }
    while (old < scan->count)
        drop_process(scan, &scan->processes[old++]);
    free(scan->processes);
    scan->processes = processes;
    scan->count = count;
}

/* A list begins with a filler, so that an empty one differs from the end of input. */
static bool receive_processes(struct scan *scan)
{
    static pid_t message[1 + PROCESS_LIMIT];
    ssize_t size = recv(scan->socket, message, sizeof message, 0);
    scan->now = clock_ns(CLOCK_MONOTONIC);
    if (size > 0)
        take_processes(scan, message + 1, size / sizeof *message - 1);
    return size > 0;
}

static void keep_scanning(void *context, int output)
{
    struct scan *scan = context;
    struct rlimit files;
    close(output);
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    scan->descriptor_limit = (int)MIN(files.rlim_max, INT_MAX) - SPARE_DESCRIPTORS;
    int64_t period = MAX(SHORTEST_PERIOD, MIN(LONGEST_PERIOD, scan->stall_ns / 2));
    for (;;) {
        while (readable_within(scan->socket, scan->next - clock_ns(CLOCK_MONOTONIC)))
            if (!receive_processes(scan))
                return;
        scan->now = clock_ns(CLOCK_MONOTONIC);
        scan->next = scan->now + period;
        for (size_t i = 0; i < scan->count; i++)
            scan_process(scan, &scan->processes[i]);
        /* However large the tree, the scan leaves time for new lists and most of a core free. */
        int64_t after = clock_ns(CLOCK_MONOTONIC);
        scan->next = MAX(scan->next, after + MIN(period, after - scan->now));
    }
}

void wake_run_on_input(int fd)
{
    fcntl(fd, F_SETOWN, getpid());
    fcntl(fd, F_SETFL, O_NONBLOCK | O_ASYNC);
}

struct scanner *scanner_start(int64_t stall_ns)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return NULL;
    struct scan scan = {.socket = ends[1], .stall_ns = stall_ns};
    struct errand *errand = errand_start(keep_scanning, &scan, ends[1]);
    close(ends[1]);
    if (!errand) {
        close(ends[0]);
        return NULL;
    }
    wake_run_on_input(ends[0]);
    struct scanner *scanner = xmalloc(sizeof *scanner);
    *scanner = (struct scanner){errand, ends[0]};
    return scanner;
}

bool scanner_watch(struct scanner *scanner, const struct id_list *pids)
{
    struct iovec parts[] = {
        {&(pid_t){0}, sizeof(pid_t)},
        {pids->ids, MIN(pids->count, PROCESS_LIMIT) * sizeof *pids->ids},
    };
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};
    return sendmsg(scanner->socket, &message, MSG_NOSIGNAL) > 0;
}

bool scanner_next(struct scanner *scanner, struct sighting *sighting)
{
    return recv(scanner->socket, sighting, sizeof *sighting, 0) == sizeof *sighting;
}

void scanner_end(struct scanner *scanner)
{
    if (!scanner)
        return;
    close(scanner->socket);
    errand_end(scanner->errand);
    free(scanner);
}

#include "host/task.h"

#include "host/proc.h"
#include "trace/clock.h"
#include <bsd/string.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    STAT_MINOR_FAULTS = 10, /* fields of `stat`, as proc(5) counts them */
    STAT_MAJOR_FAULTS = 12,
    STAT_PROCESSOR = 39,
    PROXY_STACK_SIZE = 1 << 17,
};

#define PROXY_PATIENCE_NS (150 * MILLISECOND)

static bool has_kill(const char *status, const char *key)
{
    const char *mask = proc_field(status, key);
    return mask && strtoull(mask, NULL, 16) & 1U << (SIGKILL - 1);
}

static void copy_line(char *to, size_t size, const char *from)
{
    strlcpy(to, from ? from : "", size);
    to[strcspn(to, "\n")] = '\0';
}

bool task_peek(pid_t tid, struct task *task)
{
    const char *status = proc_text(PROC_PATH(tid, "status"));
    const char *state = proc_field(status, "State:");
    if (!state)
        return false;
    *task = (struct task){
        .pid = (pid_t)proc_number(status, "Tgid:"),
        .tid = tid,
        .parent = (pid_t)proc_number(status, "PPid:"),
        .state = *state,
        .kill_pending = has_kill(status, "SigPnd:") || has_kill(status, "ShdPnd:"),
    };
    copy_line(task->name, sizeof task->name, proc_field(status, "Name:"));
    const char *wchan = task_sleeps(task) ? proc_text(PROC_PATH(tid, "wchan")) : NULL;
    if (wchan && *wchan != '0')
        copy_line(task->wchan, sizeof task->wchan, wchan);
    /* The compiler's copies of a function are named like do_poll.constprop.0. */
    task->wchan[strcspn(task->wchan, ".")] = '\0';
    return true;
}

struct call_line {
    pid_t tid;
    int error;
    char text[256];
};

/* Takes no lock of libc's, so the proxy's thread may be in it while the collector forks. */
static void read_call_line(struct call_line *line)
{
    int fd = open(PROC_PATH(line->tid, "syscall"), O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? -1 : read(fd, line->text, sizeof line->text - 1);
    line->error = got < 0 ? errno : 0;
    line->text[got < 0 ? 0 : got] = '\0';
    if (fd >= 0)
        close(fd);
}

static int proxy[2] = {-1, -1};

/* The one lock that this can meet is killable, so the thread never delays the collector's exit. */
static void *serve_calls(void *unused)
{
    for (struct call_line line = {0}; recv(proxy[1], &line.tid, sizeof line.tid, 0) > 0;) {
        read_call_line(&line);
        send(proxy[1], &line, sizeof line, MSG_NOSIGNAL);
    }
    return unused;
}

int task_call_proxy(void)
{
    if (proxy[0] >= 0 || access("/proc/sys/kernel/yama", F_OK) < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, proxy) < 0)
        return proxy[0];
    sigset_t all;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    pthread_attr_setstacksize(&attributes, PROXY_STACK_SIZE);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, serve_calls, NULL) != 0)
        close(proxy[1]);
    pthread_attr_destroy(&attributes);
    return proxy[0];
}

static void ask_proxy(struct call_line *line)
{
    if (send(proxy[0], &line->tid, sizeof line->tid, MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
        return;
    struct call_line answer;
    while (readable_within(proxy[0], PROXY_PATIENCE_NS) &&
           recv(proxy[0], &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer) {
        /* Any other is a late answer to an earlier errand. */
        if (answer.tid == line->tid) {
            *line = answer;
            return;
        }
    }
}

static long long stat_field(const char *stat, int number)
{
    const char *field = stat ? strrchr(stat, ')') : NULL;
    for (int i = 2; field && i < number; i++)
        field = strchr(field + 1, ' ');
    return field ? strtoll(field, NULL, 10) : -1;
}

static double last_ran_ms(pid_t tid)
{
    const char *field = proc_field(proc_text(PROC_PATH(tid, "sched")), "se.exec_start");
    return field ? strtod(field, NULL) : 0;
}

/* The scheduler's clocks drift apart, so ours is read on the CPU that the thread last ran on. */
static int64_t idle_time(pid_t tid, long long cpu)
{
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    double then = last_ran_ms(tid);
    if (then <= 0 || sched_setaffinity(0, sizeof only, &only) < 0)
        return 0;
    sched_yield();
    double now = last_ran_ms(getpid());
    return now > then ? (int64_t)((now - then) * MILLISECOND) : 0;
}

struct sample {
    struct call_line line;
    bool timed;
    int64_t progress[4];
    int64_t idle_ns;
};

static void take_sample(void *context, int output)
{
    struct sample *sample = context;
    pid_t tid = sample->line.tid;
    read_call_line(&sample->line);
    const char *io = proc_text(PROC_PATH(tid, "io"));
    sample->progress[0] = proc_number(io, "rchar:");
    sample->progress[1] = proc_number(io, "wchar:");
    const char *stat = proc_text(PROC_PATH(tid, "stat"));
    sample->progress[2] = stat_field(stat, STAT_MINOR_FAULTS);
    sample->progress[3] = stat_field(stat, STAT_MAJOR_FAULTS);
    if (sample->timed)
        sample->idle_ns = idle_time(tid, stat_field(stat, STAT_PROCESSOR));
    send_answer(output, sample, sizeof *sample);
}

/* "running", "-1 SP PC" or "NUMBER ARG... SP PC" */
static void parse_call(const char *text, struct task_call *call)
{
    char *next;
    call->number = strtol(text, &next, 10);
    call->sight = next == text ? CALL_RUNNING : call->number < 0 ? CALL_OUTSIDE : CALL_INSIDE;
    for (size_t i = 0; call->sight == CALL_INSIDE && i < COUNT_OF(call->args); i++)
        call->args[i] = strtoull(next, &next, 16);
    uint64_t sp = strtoull(next, &next, 16);
    call->pc = strtoull(next, &next, 16);
    call->i386 = (sp | call->pc) >> 32 == 0;
    /* A worker of io_uring shows the registers of its maker, but for these two. */
    if (call->sight != CALL_RUNNING && call->pc == 0)
        call->sight = CALL_HIDDEN;
}

void task_read_call(pid_t tid, bool timed, struct task_call *call)
{
    struct sample sample = {.line.tid = tid, .timed = timed};
    struct buffer answer = {0};
    if (run_warily(take_sample, &sample, &answer) && answer.length == sizeof sample)
        memcpy(&sample, answer.data, sizeof sample);
    else
        sample.line.error = ETIMEDOUT;
    buffer_free(&answer);

    uint64_t progress = hash_bytes(sample.progress, sizeof sample.progress, 0);
    *call = (struct task_call){
        .mark = hash_bytes(sample.line.text, strlen(sample.line.text), progress),
        .idle_ns = sample.idle_ns,
    };
    if (sample.line.error == EPERM && proxy[0] >= 0)
        ask_proxy(&sample.line);
    call->error = sample.line.error;
    if (!call->error)
        parse_call(sample.line.text, call);
}

struct span {
    pid_t tid;
    uint64_t address;
    void *bytes;
    size_t size;
};

static void send_memory(void *context, int output)
{
    const struct span *span = context;
    int fd = open(PROC_PATH(span->tid, "mem"), O_RDONLY | O_CLOEXEC);
    ssize_t got = pread(fd, span->bytes, span->size, (off_t)span->address);
    if (got > 0)
        send_answer(output, span->bytes, got);
}

size_t task_read_memory(pid_t tid, uint64_t address, void *to, size_t size)
{
    struct buffer answer = {0};
    run_warily(send_memory, &(struct span){tid, address, to, size}, &answer);
    size_t length = answer.length;
    if (length > 0)
        memcpy(to, answer.data, length);
    buffer_free(&answer);
    return length;
}

#include "capture/run.h"
#include "capture/owner.h"
#include "capture/pids.h"
#include "capture/planning.h"
#include "capture/ptrace.h"
#include "capture/shim_file.h"
#include "capture/socket.h"
#include "capture/sweep.h"
#include "capture/tree.h"
#include "host/errand.h"
#include "trace/bytes.h"
#include "trace/clock.h"
#include "trace/fingerprint.h"
#include "trace/store.h"
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Together these put an attempt in the file within 100 ms. */
#define TICK (20 * MILLISECOND)
#define SLOW_CALL (50 * MILLISECOND)

#define LOCAL_PLAN_WAIT (30 * SECOND)
#define VANISHED_WAIT (200 * MILLISECOND)
#define LAST_STEPS (20 * MILLISECOND)

struct run {
    struct tree tree;
    struct channel *channel;
    struct planning *planning;
    struct tracer *tracer;
    struct sweep *sweep;
    struct trace_run facts;
    int listener;
    int64_t began; /* on CLOCK_MONOTONIC */
    int64_t drained_until;
    int64_t last_tick;
    uint32_t doorbell;
    uint64_t lost;
    bool is_parent;
    bool has_children;
    bool first_ended;
    int first_status;
    int first_stop;
    bool said_damaged;
};

static _Atomic uint32_t *volatile doorbell;
static volatile sig_atomic_t children_changed;
static volatile sig_atomic_t input_came;

void run_wake(void)
{
    if (doorbell)
        (*doorbell)++;
}

static void on_signal(int number)
{
    *(number == SIGCHLD ? &children_changed : &input_came) = true;
    run_wake();
}

static void take_signals(void)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};

    sigaddset(&action.sa_mask, SIGCHLD);
    sigaddset(&action.sa_mask, SIGIO);
    sigaction(SIGCHLD, &action, NULL);
    sigaction(SIGIO, &action, NULL);
    sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL);
}

static int64_t elapsed(const struct run *run)
{
    return clock_ns(CLOCK_MONOTONIC) - run->began;
}

int64_t run_now(const struct run *run)
{
    return run->drained_until;
}

/* A file on a mount that may be dead is given up on early, so that the subject's own call hangs. */
static void order_plan(struct run *run, struct image *image, const struct record_request *record)
{
    struct files files = image_files(image, record->head.tid);
    const struct spot *file = record->fd >= 0 ? files_spot(files, record->fd) : NULL;
    bool remote = file && file->mount && file->mount->class != MOUNT_LOCAL;
    int64_t wait = remote && run->facts.stall_ns / 2 < LOCAL_PLAN_WAIT ? run->facts.stall_ns / 2
                                                                       : LOCAL_PLAN_WAIT;

    planning_order(run->planning,
                   &(struct plan_order){record->identity, image_tid(image, record->head.tid),
                                        record->fd, file ? file->real.data : NULL, record->ticket,
                                        clock_ns(CLOCK_MONOTONIC) + wait});
    if (record->closes_fd)
        files_close(files, record->fd, record->fd);
}

static void serve(struct run *run, const struct record_request *record)
{
    struct image *image = tree_image(&run->tree, &record->head);
    pid_t tid = image_tid(image, record->head.tid);
    bool awaited = channel_awaits(run->channel, record->ticket);
    bool yes = true;

    if (record->request == REQUEST_SYNC) {
        pending_resolve_all(&run->tree, image, record->head.tid);
    } else if (record->request == REQUEST_WITHDRAW) {
        tracer_withdraw(run->tracer, tid);
    } else if (!awaited) {
        return;
    } else if (record->request == REQUEST_PLAN) {
        order_plan(run, image, record);
        return;
    } else if (record->request == REQUEST_RELEASE) {
        yes = tracer_release(run->tracer, tid, record->fd);
    } else if (record->request == REQUEST_ESCORT) {
        yes = tracer_escort(run->tracer, tid, &record->handover);
    } else {
        yes = tracer_take_over(run->tracer, image->process.pid, image->key);
    }
    channel_reply(run->channel, record->ticket, yes);
}

static void take_record(void *context, const union any_record *record, int64_t time)
{
    struct run *run = context;
    struct tree *tree = &run->tree;

    tree->time = time > run->began ? time - run->began : 0;
    if (record->head.type == RECORD_REQUEST)
        serve(run, &record->request);
    else
        tree_take(tree, record);
}

static void drain(struct run *run)
{
    bool intact;

    channel_beat(run->channel);
    views_refresh();
    run->drained_until = elapsed(run);
    intact = drain_records(run->tree.drain, take_record, run);
    run->tree.time = run->drained_until;
    if (intact)
        return;
    channel_void_requests(run->channel);
    if (!run->said_damaged)
        journal_gap(&run->tree.journal, NULL, run->tree.time,
                    "a process overwrote fstrace's shared memory", 0);
    run->said_damaged = true;
}

static void submit(void *context, struct record *record)
{
    struct run *run = context;

    run->tree.from_tracer = true;
    take_record(run, (const union any_record *)record, clock_ns(CLOCK_MONOTONIC));
    run->tree.from_tracer = false;
}

static uint32_t new_image(void *context)
{
    const struct run *run = context;

    return channel_new_image(run->channel);
}

static bool open_socket(struct run *run)
{
    struct run_address address;

    run_address_of(run->channel->notice.run_id, &address);
    run->listener = socket_listen(&address, sizeof address);
    if (run->listener < 0)
        warn("cannot listen on a Unix socket");
    else
        signal_on_input(run->listener);
    return run->listener >= 0;
}

static struct bytes real_path(struct bytes path)
{
    struct view *view = view_open(0);
    struct resolution resolution = {.real = path};

    if (path.length > 0 && path.data[0] == '/')
        view_resolve(view, &(struct lookup){.name = path, .follow = true}, &resolution);
    path = bytes_copy(resolution.real);
    view_release(view);
    return path;
}

static void note_automounts(struct run *run)
{
    run->channel->notice.has_automounts = views_have_automounts();
}

static void free_run(struct run *run)
{
    doorbell = NULL;
    if (run->channel)
        channel_destroy(run->channel);
    close(run->listener);
    bytes_free(run->facts.home_real);
    bytes_free(run->facts.tmpdir);
    free(run);
}

struct run *run_open(const struct run_options *options)
{
    const char *shim = shim_file();
    int store = shim ? store_open() : -1;
    struct trace_writer *writer = NULL;
    struct bytes tmpdir;
    struct run *run;

    if (store < 0)
        return NULL;
    run = xcalloc(1, sizeof *run);
    run->listener = -1;
    run->began = clock_ns(CLOCK_MONOTONIC);
    run->facts = options->facts;
    run->facts.started_ns = clock_ns(CLOCK_REALTIME);
    run->facts.home_real = real_path(options->facts.home);
    tmpdir = real_path(options->facts.tmpdir);
    run->facts.tmpdir = fingerprint_text(tmpdir);
    bytes_free(tmpdir);
    take_signals();
    run->channel = channel_create(shim);
    if (run->channel && open_socket(run))
        writer = trace_writer_open(options->output, &run->facts);
    if (!writer) {
        close(store);
        free_run(run);
        return NULL;
    }
    run->channel->notice.ptrace_only = options->ptrace_only;
    doorbell = &run->channel->control.doorbell;
    tree_init(&run->tree, writer, options, drain_open(run->channel));
    run->planning = planning_open(run->channel, store);
    run->sweep = sweep_open();
    run->tracer = tracer_open(&(struct tracer_host){run, submit, new_image, run_channel(run), shim,
                                                    options->ptrace_only});
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return run;
}

const struct trace_run *run_facts(const struct run *run)
{
    return &run->facts;
}

const char *run_trace_path(const struct run *run)
{
    return trace_writer_path(run->tree.journal.writer);
}

int run_channel(const struct run *run)
{
    return run->channel->notice.collector_fd;
}

/* A child still has what this process has; it would be too late to look at its own. */
void run_expect(struct run *run, pid_t pid)
{
    struct rlimit descriptors;
    siginfo_t unused;

    run->is_parent = run->has_children =
        waitid(P_PID, pid, &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
    run->channel->notice.is_ancestor = run->is_parent;
    run->tree.first_pid = pid;
    run->tree.first_files = files_of_process(run->is_parent ? getpid() : pid);
    run->first_status = STATUS_UNKNOWN;
    note_automounts(run);
    getrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors.rlim_cur = descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptors);
}

/* A process of the run may have become another user. Unread input would reset the connection. */
static void admit_peers(struct run *run)
{
    struct greeting greeting;
    struct ucred peer;
    int fd;

    for (int count = 0; count < SOMAXCONN && (fd = socket_accept(run->listener, &peer)) >= 0;
         count++) {
        if (peer.uid != geteuid())
            drain(run);
        shutdown(fd, SHUT_RD);
        recv(fd, &greeting, sizeof greeting, 0);
        if (peer.uid == geteuid() || images_find_pid(&run->tree.images, peer.pid))
            socket_send_descriptor(fd, run_channel(run));
        close(fd);
    }
}

static void child_changed(struct run *run, pid_t pid, int status)
{
    struct image *image;

    drain(run);
    if (tracer_handle(run->tracer, pid, status))
        return;
    if (WIFSTOPPED(status)) {
        if (pid == run->tree.first_pid)
            run->first_stop = WSTOPSIG(status);
        return;
    }
    image = images_find_pid(&run->tree.images, pid);
    if (image)
        tree_process_ended(&run->tree, image, status);
    if (pid == run->tree.first_pid && !run->first_ended) {
        run->first_ended = true;
        run->first_status = status;
    }
}

static void reap_children(struct run *run)
{
    int64_t until = elapsed(run) + TICK;
    int status;
    pid_t pid;

    children_changed = false;
    while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0) {
        child_changed(run, pid, status);
        if (run->tree.time > until) {
            on_signal(SIGCHLD);
            break;
        }
    }
    run->has_children = run->is_parent && pid >= 0;
}

static void notice_first_ended(struct run *run)
{
    struct tree *tree = &run->tree;

    if (run->is_parent || run->first_ended || images_find_pid(&tree->images, tree->first_pid))
        return;
    run->first_ended =
        tree->images.last_id > 0 || (kill(tree->first_pid, 0) != 0 && errno == ESRCH);
    run->first_status = tree->first_status;
}

static void report_losses(struct run *run, int64_t vanished_before)
{
    uint64_t lost = run->channel->control.lost;
    struct spot *spot;

    if (lost != run->lost)
        journal_gap(&run->tree.journal, NULL, run->tree.time,
                    "records were lost while the collector was held up", lost - run->lost);
    run->lost = lost;
    while ((spot = vanished_take(run->tree.vanished, vanished_before))) {
        char *reason =
            xasprintf("%s was removed from outside before fstrace could see where it led",
                      spot->place.path.data);

        journal_gap(&run->tree.journal, NULL, run->tree.time, reason, 0);
        free(reason);
        spot_release(spot);
    }
}

static void tick(struct run *run)
{
    run->last_tick = run->tree.time;
    sweep_look(run->sweep, &run->tree, run->tree.time - TICK);
    drain(run);
    sweep_bury(&run->tree, false);
    report_losses(run, run->tree.time - VANISHED_WAIT);
    pending_store_older(&run->tree, run->tree.time - SLOW_CALL);
    trace_writer_flush(run->tree.journal.writer, false);
    errands_reap();
    note_automounts(run);
}

void run_step(struct run *run)
{
    int64_t wait = run->last_tick + TICK - elapsed(run);

    if (wait > 0)
        channel_sleep(run->channel, run->doorbell, wait);
    run->doorbell = run->channel->control.doorbell;
    drain(run);
    if (children_changed)
        reap_children(run);
    if (input_came) {
        input_came = false;
        admit_peers(run);
    }
    planning_step(run->planning);
    tracer_step(run->tracer);
    if (run->tree.time - run->last_tick >= TICK)
        tick(run);
    notice_first_ended(run);
}

bool run_first_ended(const struct run *run, int *status)
{
    *status = run->first_status;
    return run->first_ended;
}

int run_first_stop(struct run *run)
{
    int number = run->first_stop;

    run->first_stop = 0;
    return number;
}

bool run_has_processes(const struct run *run)
{
    if (run->is_parent)
        return run->has_children;
    return !run->first_ended || images_next(&run->tree.images, NULL);
}

/* Processes that were killed along with the first one need a moment to die. */
static void await_stragglers(struct run *run)
{
    int64_t until = elapsed(run) + LAST_STEPS;

    reap_children(run);
    while (run->has_children && elapsed(run) < until)
        run_step(run);
}

int run_close(struct run *run)
{
    struct tree *tree = &run->tree;
    struct trace_writer *writer = tree->journal.writer;
    int error;

    await_stragglers(run);
    tracer_close(run->tracer);
    sweep_look(run->sweep, tree, INT64_MAX);
    drain(run);
    sweep_bury(tree, true);
    tree_leave_processes(tree, run->has_children,
                         run->is_parent ? "it outlives the command"
                                        : "the daemon was stopped while it ran");
    report_losses(run, INT64_MAX);
    error = trace_writer_close(writer, tree->time, run->first_status);
    tree_free(tree);
    sweep_close(run->sweep);
    planning_close(run->planning);
    free_run(run);
    return error;
}

/* Its evidence must not wait in the queue behind a call that has only just begun. */
void run_store(struct run *run, const struct trace_event *event)
{
    struct image *image =
        event->process ? images_find_pid(&run->tree.images, event->process->pid) : NULL;

    journal_add(&run->tree.journal, image, event);
    pending_store_older(&run->tree, INT64_MAX);
}

const struct trace_process *run_process(const struct run *run, pid_t pid)
{
    const struct image *image = images_find_pid(&run->tree.images, pid);

    return image ? &image->process : NULL;
}

void run_each_process(const struct run *run, run_process_visitor *visit, void *context)
{
    for (struct image *image = NULL; (image = images_next(&run->tree.images, image));)
        visit(context, &image->process);
}

void run_each_pending(const struct run *run, run_access_visitor *visit, void *context)
{
    const struct entry *entry;

    TAILQ_FOREACH (entry, &run->tree.journal.slow, link)
        visit(context, &entry->event);
}

bool run_last_closed(const struct run *run, pid_t pid, pid_t tid, struct trace_name *name)
{
    struct image *image = images_find_pid(&run->tree.images, pid);
    const struct thread_notes *thread = NULL;

    if (image)
        LIST_FOREACH (thread, &image->threads, link)
            if ((thread->tid ? thread->tid : thread->inner_tid) == tid ||
                (thread->inner_tid == image->inner_pid && tid == pid))
                break;
    if (!thread || !thread->last_closed)
        return false;
    *name = (struct trace_name){.path = thread->last_closed->place.path,
                                .real = thread->last_closed->real,
                                .mount = thread->last_closed->mount};
    return true;
}

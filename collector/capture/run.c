#include "capture/run.h"
#include "capture/owner.h"
#include "capture/run_state.h"
#include "capture/shim_file.h"
#include "capture/socket.h"
#include "host/proc.h"
#include "trace/bytes.h"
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

#define VANISHED_WAIT (200 * MILLISECOND)
#define LAST_STEPS (20 * MILLISECOND)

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

int64_t run_now(const struct run *run)
{
    return run->drained_until;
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

static bool proc_is_usable(void)
{
    bool foreign = proc_is_foreign();

    if (foreign)
        warnx("/proc is that of another pid namespace; mount this one's, as unshare --mount-proc "
              "does");
    return !foreign;
}

struct run *run_open(const struct run_options *options)
{
    const char *shim = shim_file();
    int store = shim && proc_is_usable() ? store_open() : -1;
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
    run->tracer = tracer_open(&(struct tracer_host){run, intake_submit, intake_new_image,
                                                    run_channel(run), shim, options->ptrace_only});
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

static void child_changed(struct run *run, pid_t pid, int status)
{
    struct image *image;

    intake_drain(run);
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
    int64_t until = run_elapsed(run) + TICK;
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

static void tick(struct run *run)
{
    run->last_tick = run->tree.time;
    views_refresh();
    sweep_look(run->sweep, &run->tree, run->tree.time - TICK);
    intake_drain(run);
    sweep_bury(&run->tree, false);
    intake_losses(run, run->tree.time - VANISHED_WAIT);
    pending_store_older(&run->tree, run->tree.time - SLOW_CALL);
    trace_writer_flush(run->tree.journal.writer, false);
    errands_reap();
    note_automounts(run);
}

void run_step(struct run *run)
{
    int64_t wait = run->last_tick + TICK - run_elapsed(run);

    if (wait > 0)
        channel_sleep(run->channel, run->doorbell, wait);
    run->doorbell = run->channel->control.doorbell;
    intake_drain(run);
    if (children_changed)
        reap_children(run);
    if (input_came) {
        input_came = false;
        intake_peers(run);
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
    int64_t until = run_elapsed(run) + LAST_STEPS;

    reap_children(run);
    while (run->has_children && run_elapsed(run) < until)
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
    intake_drain(run);
    sweep_bury(tree, true);
    tree_leave_processes(tree, run->has_children,
                         run->is_parent ? "it outlives the command"
                                        : "the daemon was stopped while it ran");
    intake_losses(run, INT64_MAX);
    error = trace_writer_close(writer, tree->time, run->first_status);
    tree_free(tree);
    sweep_close(run->sweep);
    planning_close(run->planning);
    free_run(run);
    return error;
}

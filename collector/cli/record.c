/* fstrace record: runs a command and is its collector. */
#include "capture/run.h"
#include "cli/command.h"
#include "cli/join.h"
#include "cli/launch.h"
#include "cli/relay.h"
#include "cli/rules.h"
#include "cli/stalls.h"
#include "output/check.h"
#include "output/log.h"
#include "output/summary.h"
#include "output/text.h"
#include "trace/clock.h"
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <paths.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_RULES = 123,
    EXIT_TIMED_OUT = 124,
};

#define STALL_NOT_GIVEN (-1)
#define DEFAULT_STALL (5 * SECOND)

static struct {
    const char *output;
    const char *socket;
    const char *on_stall;
    int64_t stall;
    int64_t timeout;
    bool quiet;
    bool verbose;
    bool wait;
    bool arguments;
    bool ptrace_only;
} settings = {.stall = STALL_NOT_GIVEN};

static const char *take_engine(void *target, const char *text)
{
    *(bool *)target = strcmp(text, "ptrace") == 0;
    return *(bool *)target || strcmp(text, "auto") == 0 ? NULL : "the engines are auto and ptrace";
}

static const struct command_option options[] = {
    {'o', "output", "FILE", "write the trace here, not to $FSTRACE_DIR", take_string,
     &settings.output},
    {'q', "quiet", NULL, "print nothing but failures and stalls", take_flag, &settings.quiet},
    {'v', "verbose", NULL, "print each access as it happens", take_flag, &settings.verbose},
    {0, "wait", NULL, "wait for CMD's descendants too", take_flag, &settings.wait},
    {0, "stall", "DUR", "report a call that is pending this long (5s)", take_duration,
     &settings.stall},
    {0, "timeout", "DUR", "then report, end the whole tree and exit 124", take_duration,
     &settings.timeout},
    {0, "on-stall", "CMD", "run CMD with each stall report as JSON on stdin", take_string,
     &settings.on_stall},
    {0, "args", NULL, "show commands' arguments in stall reports", take_flag, &settings.arguments},
    {0, "engine", "NAME", "auto, or ptrace for every process", take_engine, &settings.ptrace_only},
    {0, "socket", "PATH", "let the daemon at this socket record the run", take_string,
     &settings.socket},
    {0},
};

struct recording {
    struct run *run;
    struct trace_run facts; /* outlives the run */
    struct stalls *stalls;
    struct summary *summary; /* NULL if quiet */
    struct check *check;     /* NULL without rules */
    bool command_started;
};

static void observe(void *context, const struct trace_event *event)
{
    struct recording *recording = context;

    if (recording->stalls)
        stalls_observe(recording->stalls, event);
    if (recording->summary)
        summary_observe(recording->summary, event);
    if (recording->check)
        check_observe(recording->check, event);
    if (event->type == EVENT_PROCESS && event->change.change == PROCESS_EXEC)
        recording->command_started = true;
    if (settings.verbose)
        print_event(stderr, &recording->facts, event);
}

/* So that none of fstrace's own descriptors takes a number that CMD must find closed. */
static void fill_closed_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open(_PATH_DEVNULL, O_RDWR | O_CLOEXEC) < 0)
            err(failure_status, _PATH_DEVNULL);
}

/* When CMD closes a pipe, its other end must see that. fstrace's own descriptors close on exec. */
static void leave_descriptors_to_command(void)
{
    DIR *descriptors = opendir("/proc/self/fd");
    int nothing = open(_PATH_DEVNULL, O_RDWR | O_CLOEXEC);
    const struct dirent *entry;

    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    close(nothing);
    if (!descriptors)
        return;
    while ((entry = readdir(descriptors))) {
        int fd = (int)strtol(entry->d_name, NULL, 10);

        if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
            close(fd);
    }
    closedir(descriptors);
}

static struct run *open_run(struct recording *recording, char **command)
{
    static char cwd[PATH_MAX];
    const char *tmpdir = getenv("TMPDIR");

    return run_open(&(struct run_options){
        .output = settings.output,
        .facts = {.program = path_base(bytes_of(command[0])),
                  .cwd = bytes_of(readlink("/proc/self/cwd", cwd, sizeof cwd - 1) > 0 ? cwd : NULL),
                  .home = bytes_of(getenv("HOME")),
                  .tmpdir = bytes_of(tmpdir && *tmpdir ? tmpdir : P_tmpdir),
                  .stall_ns = settings.stall},
        .ptrace_only = settings.ptrace_only,
        .observe = observe,
        .context = recording,
    });
}

static void start_command(struct run *run, char **command)
{
    int channel = run_channel(run);
    pid_t child = relay_fork();

    if (child < 0)
        err(failure_status, "cannot start a process");
    if (child == 0)
        _exit(launch(channel, command));
    run_expect(run, child);
    leave_descriptors_to_command();
}

static bool told_to_end(void)
{
    for (int number; (number = relay_next());)
        if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT)
            return true;
    return false;
}

/* False if the time ran out first. */
static bool follow_command(struct recording *recording)
{
    struct run *run = recording->run;
    int status;

    for (;;) {
        run_step(run);
        stalls_step(recording->stalls);
        if (!run_first_ended(run, &status)) {
            relay_forward();
            relay_child_stopped(run_first_stop(run));
        } else if (!settings.wait || !run_has_processes(run) || told_to_end()) {
            return true;
        }
        if (settings.timeout && run_now(run) >= settings.timeout)
            return false;
    }
}

static void start_audit(struct recording *recording)
{
    recording->facts = *run_facts(recording->run);
    recording->facts.home_real = bytes_copy(recording->facts.home_real);
    recording->facts.tmpdir = bytes_copy(recording->facts.tmpdir);
    if (!settings.quiet)
        recording->summary = summary_open(&recording->facts);
    if (rules_given())
        recording->check = rules_start(&recording->facts);
}

static void tell_of_trace(const char *path, int error)
{
    const char *shown = text_escaped(bytes_of(path));

    if (error)
        warnx("the trace %s is incomplete: %s", shown, strerror(error));
    else if (!settings.quiet && settings.output)
        warnx("trace %s; next: fstrace report %s", shown, text_quoted(bytes_of(path)));
    else if (!settings.quiet)
        warnx("trace %s; next: fstrace report", shown);
}

/* The summary and the rules have seen every event, also if the trace could not hold them all. */
static bool conclude(struct recording *recording)
{
    char *path = xstrdup(run_trace_path(recording->run));
    int64_t duration = run_now(recording->run);
    int error = run_close(recording->run);
    bool passed = true;

    if (recording->command_started && recording->summary) {
        coverage_end(&recording->summary->coverage, error ? TRACE_CUT : TRACE_WHOLE);
        print_summary(stderr, recording->summary, duration);
    }
    if (recording->command_started && recording->check) {
        check_end(recording->check, TRACE_WHOLE);
        passed = check_verdict(recording->check) == VERDICT_PASS;
        if (!passed || !settings.quiet)
            print_check(stderr, "fstrace: ", recording->check, false);
    }
    if (recording->command_started || error)
        tell_of_trace(path, error);
    free(path);
    return passed;
}

static int record_here(char **command)
{
    static struct recording recording;
    struct stalls_options on_stalls = {settings.stall, true, settings.arguments, settings.on_stall};
    bool in_time;
    bool passed;
    int status;

    fill_closed_standard_descriptors();
    relay_open();
    recording.run = open_run(&recording, command);
    if (!recording.run)
        return failure_status;
    start_audit(&recording);
    if (rules_given() && !recording.check) {
        run_close(recording.run);
        return failure_status;
    }
    start_command(recording.run, command);
    recording.stalls = stalls_open(recording.run, &on_stalls);
    in_time = follow_command(&recording);
    relay_close();
    if (!in_time)
        stalls_time_out(recording.stalls);
    stalls_close(recording.stalls);
    recording.stalls = NULL;
    run_first_ended(recording.run, &status);
    passed = conclude(&recording);
    relay_reap();
    if (!in_time)
        return EXIT_TIMED_OUT;
    return passed ? relay_status(status) : EXIT_RULES;
}

static int run_record(int count, char **command)
{
    (void)count;
    if (settings.quiet && settings.verbose)
        usage_error("--quiet and --verbose exclude each other");
    if (settings.stall == 0)
        usage_error("--stall must be longer than 0");
    if (!settings.socket) {
        settings.stall = settings.stall == STALL_NOT_GIVEN ? DEFAULT_STALL : settings.stall;
        return record_here(command);
    }
    if (settings.output || settings.verbose || settings.wait || settings.timeout ||
        settings.on_stall || settings.arguments || settings.ptrace_only ||
        settings.stall != STALL_NOT_GIVEN || rules_given())
        usage_error(
            "with --socket the daemon records the run, so the only other option is --quiet");
    return record_through_daemon(settings.socket, settings.quiet, command);
}

COMMAND(record) = {
    .name = "record",
    .order = 10,
    .synopsis = "[OPTIONS] -- CMD [ARG...]",
    .summary = "run a command and record what it reaches (the default)",
    .help = "Exits as CMD does; 123 if rules fail or are inconclusive, 124 on timeout, 125 if\n"
            "fstrace fails, 126 if CMD cannot run and 127 if it is not found.\n",
    .options = {options, rule_options},
    .least_operands = 1,
    .most_operands = ANY_OPERANDS,
    .runs_operands = true,
    .run = run_record,
};

#include "support/job.h"

#include <criterion/criterion.h>
#include <err.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    HARNESS_FAILED = 99
};

double seconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void wait_a_little(double since, const char *condition, const char *file, int line)
{
    double waited = seconds_now() - since;

    if (waited > JOB_SECONDS)
        cr_assert_fail("%s:%d: waited in vain until %s", file, line, condition);
    usleep(waited > 2 ? 200000 : 2000 + (useconds_t)(waited * 1e5));
}

void assert_contains(const char *text, const char *part, bool wanted, const char *file, int line)
{
    cr_assert((strstr(text, part) != NULL) == wanted, "%s:%d: expected %s\"%s\" in:\n%.6000s", file,
              line, wanted ? "" : "no ", part, text);
}

static void redirect(int fd, const char *path, int flags)
{
    int opened = open(path, flags, 0644);

    if (opened < 0 || dup2(opened, fd) < 0)
        _exit(HARNESS_FAILED);
}

static void become(const struct job_options *options)
{
    uid_t user = options->as_user ? options->as_user : scratch_user();

    if (options->as_root) {
        scratch_files_as_root(true);
    } else if (geteuid() == 0) {
        if (setgroups(0, NULL) || setresgid(user, user, user) || setresuid(user, user, user))
            _exit(HARNESS_FAILED);
    }
}

static void reset_signals(void)
{
    sigset_t none;

    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void execute(const struct job *job, const struct job_options *options, const char *input)
{
    setsid();
    reset_signals();
    redirect(STDIN_FILENO, input, O_RDONLY);
    redirect(STDOUT_FILENO, job->out_file, O_WRONLY | O_CREAT | O_APPEND);
    redirect(STDERR_FILENO, job->err_file, O_WRONLY | O_CREAT | O_APPEND);
    closefrom(STDERR_FILENO + 1);
    become(options);
    /* For a test that crashes before it can clean up. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (const char *const *entry = options->env; entry && *entry; entry++)
        (void)(strchr(*entry, '=') ? putenv((char *)*entry) : unsetenv(*entry));
    if (options->prepare)
        options->prepare();
    execvp(options->argv[0], (char *const *)options->argv);
    warn("cannot run %s", options->argv[0]);
    _exit(HARNESS_FAILED);
}

static const char *describe(const char *const *argv)
{
    const char *text = argv[0];

    for (int i = 1; argv[i] && i < 40; i++)
        text = fmt("%s %.300s", text, argv[i]);
    return text;
}

struct job *job_start(struct job_options options)
{
    struct job *job = scratch_defer(free, calloc(1, sizeof *job));
    const char *input = options.input ? scratch_aside(".in") : "/dev/null";

    if (options.as_root || options.as_user)
        require_root("to run a command as another user");
    if (options.input)
        scratch_write(input, options.input);
    job->description = describe(options.argv);
    job->out_file = scratch_aside(".out");
    job->err_file = scratch_aside(".err");
    job->deadline = seconds_now() + (options.seconds ? options.seconds : JOB_SECONDS);
    job->pid = fork();
    if (job->pid == 0)
        execute(job, &options, input);
    cr_assert(job->pid > 0, "cannot fork");
    return job;
}

char *job_output(const struct job *job)
{
    return scratch_read(job->out_file, NULL);
}

char *job_errors(const struct job *job)
{
    return scratch_read(job->err_file, NULL);
}

bool job_running(struct job *job)
{
    if (!job->ended && waitpid(job->pid, &job->status, WNOHANG) == job->pid) {
        job->ended = true;
        job->code = WIFEXITED(job->status) ? WEXITSTATUS(job->status) : 128 + WTERMSIG(job->status);
        job->out = scratch_read(job->out_file, &job->out_length);
        job->err = job_errors(job);
    }
    return !job->ended;
}

struct job *job_wait(struct job *job)
{
    if (job->ended)
        return job;

    struct pollfd end = {.fd = (int)syscall(SYS_pidfd_open, job->pid, 0), .events = POLLIN};
    while (job_running(job) && seconds_now() < job->deadline)
        poll(&end, 1, 100);
    close(end.fd);
    cr_assert(job->ended, "timed out: %s\nstdout: %.2000s\nstderr: %.2000s", job->description,
              job_output(job), job_errors(job));
    return job;
}

struct job *job_kill(struct job *job, int signal)
{
    if (job_running(job))
        kill(job->pid, signal);
    return job_wait(job);
}

struct job *job_expect(struct job *job, int code)
{
    job_wait(job);
    cr_assert(job->code == code, "%s\nended with %d, not %d\nstdout: %.3000s\nstderr: %.3000s",
              job->description, job->code, code, job->out, job->err);
    return job;
}

const char *job_await_output(struct job *job, const char *text)
{
    WAIT_UNTIL(!job_running(job) || strstr(job_output(job), text));

    const char *found = strstr(job_output(job), text);
    cr_assert(found, "%s\nended with %d before it printed \"%s\"\nstdout: %.2000s\nstderr: %.2000s",
              job->description, job->code, text, job->out, job->err);
    return found + strlen(text);
}

void gate_await(const char *name)
{
    WAIT_UNTIL(access(name, F_OK) == 0);
}

void gate_open(const char *name)
{
    int fd;

    WAIT_UNTIL((fd = open(name, O_WRONLY | O_NONBLOCK | O_CLOEXEC)) >= 0);
    close(fd);
}

char process_state(pid_t pid)
{
    const char *name_end = strrchr(scratch_read(fmt("/proc/%d/stat", pid), NULL), ')');

    return name_end ? name_end[2] : 0;
}

bool process_blocked_in(pid_t tid, long syscall_number)
{
    scratch_files_as_root(true);
    const char *line = scratch_read(fmt("/proc/%d/syscall", tid), NULL);
    scratch_files_as_root(false);

    const char *wanted = fmt("%ld ", syscall_number);
    char state = process_state(tid);
    return strncmp(line, wanted, strlen(wanted)) == 0 && (state == 'S' || state == 'D');
}

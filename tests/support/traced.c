#include "support/traced.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static size_t args_count(const char *const *args)
{
    size_t count = 0;

    while (args && args[count])
        count++;
    return count;
}

const char *const *args_join(const char *const *first, const char *const *second)
{
    size_t head = args_count(first), tail = args_count(second);
    const char **joined = scratch_defer(free, calloc(head + tail + 1, sizeof *joined));

    for (size_t i = 0; i < head + tail; i++)
        joined[i] = i < head ? first[i] : second[i - head];
    return joined;
}

struct job *traced_start(struct job_options options)
{
    const char *trace = scratch_aside(".fst");

    options.argv = args_join(args_join(ARGS(fstrace_program(), "-q", "--stall", "1h", "-o", trace),
                                       options.record_options),
                             args_join(ARGS("--"), options.argv));

    struct job *job = job_start(options);
    job->trace = trace;
    return job;
}

/* From the start of the first line in which the texts differ. */
static size_t first_difference(const char *one, const char *other)
{
    size_t line = 0;

    for (size_t i = 0; one[i] && one[i] == other[i]; i++)
        if (one[i] == '\n')
            line = i + 1;
    return line;
}

void assert_same_outcome(struct job *untraced, struct job *traced)
{
    job_wait(untraced);
    job_wait(traced);

    size_t out = first_difference(untraced->out, traced->out);
    size_t err = first_difference(untraced->err, traced->err);
    bool same = untraced->status == traced->status && untraced->out_length == traced->out_length &&
                memcmp(untraced->out, traced->out, traced->out_length) == 0 &&
                strcmp(untraced->err, traced->err) == 0;

    cr_assert(same,
              "tracing changed %s\nuntraced: status %#x\nstdout: %.1500s\nstderr: %.1500s\n"
              "traced: status %#x\nstdout: %.1500s\nstderr: %.1500s",
              untraced->description, untraced->status, untraced->out + out, untraced->err + err,
              traced->status, traced->out + out, traced->err + err);
}

/* As root where possible, to keep owners and set-id bits. */
static void manage_files(const char *script, const char *saved)
{
    job_expect(START(ARGS("sh", "-ec", script, scratch_path(""), saved), .as_root = geteuid() == 0),
               0);
}

static struct job *accompany(struct job *job, struct job_options options)
{
    if (options.meanwhile)
        options.meanwhile(job);
    return job_wait(job);
}

struct job *same_as_untraced(struct job_options options)
{
    const char *saved = scratch_aside(".saved");

    manage_files("cp -a \"$0\" \"$1\"", saved);
    struct job *untraced = accompany(job_start(options), options);
    manage_files("mv \"$0\" \"$1.untraced\"; mv \"$1\" \"$0\"", saved);
    cr_assert(chdir(scratch_path("")) == 0);

    struct job *traced = accompany(traced_start(options), options);
    assert_same_outcome(untraced, traced);
    return traced;
}

cJSON *complete_log_of(struct job *traced)
{
    cJSON *log = log_of(job_expect(traced, 0)->trace);

    ASSERT_NO_GAP(log);
    return log;
}

void collector_stop(const struct job *job)
{
    if (!job->trace)
        return;
    kill(job->pid, SIGSTOP);
    WAIT_UNTIL(process_state(job->pid) == 'T');
}

void collector_continue(const struct job *job)
{
    if (job->trace)
        kill(job->pid, SIGCONT);
}

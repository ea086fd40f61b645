#include "support/hangs.h"

#include <fnmatch.h>

struct job *watched_start(struct job_options options)
{
    const char *trace = scratch_aside(".fst");

    options.argv =
        args_join(ARGS(fstrace_program(), "-q", "--stall", "400ms", "-o", trace), options.argv);
    struct job *job = job_start(options);
    job->trace = trace;
    return job;
}

const char *await_errors(struct job *job, const char *text)
{
    WAIT_UNTIL(!job_running(job) || strstr(job_errors(job), text));
    ASSERT_CONTAINS(job_errors(job), text);
    return job_errors(job);
}

const cJSON *await_stall(struct job *job)
{
    await_errors(job, "BLOCKED");
    return value_at(HANG(1, job->trace), "blocked.0");
}

const cJSON *await_blocked(pid_t pid, int count)
{
    const cJSON *report;

    WAIT_UNTIL(count_at(report = json_of(FSTRACE("hang", "--json", "--pid", fmt("%d", pid))),
                        "blocked") == count);
    return report;
}

const cJSON *value_at(const cJSON *tree, const char *way)
{
    char *rest = fmt("%s", way);

    for (const char *step; tree && (step = strsep(&rest, "."));)
        tree = cJSON_IsArray(tree) ? cJSON_GetArrayItem(tree, (int)strtol(step, NULL, 10))
                                   : cJSON_GetObjectItemCaseSensitive(tree, step);
    return tree;
}

int count_at(const cJSON *tree, const char *way)
{
    return cJSON_GetArraySize(value_at(tree, way));
}

void assert_at(const cJSON *tree, const char *way, const char *pattern, const char *file, int line)
{
    const cJSON *value = value_at(tree, way);
    const char *text = cJSON_IsString(value) ? value->valuestring
                       : value               ? scratch_defer(free, cJSON_PrintUnformatted(value))
                                             : "absent";

    cr_assert(fnmatch(pattern, text, 0) == 0, "%s:%d: %s is %s, not %s, in\n%s", file, line, way,
              text, pattern, (char *)scratch_defer(free, cJSON_PrintUnformatted(tree)));
}

const char *file_on(const struct slow_mount *mount, const char *name)
{
    scratch_write(fmt("%s/%s", mount->backing, name), "text\n");
    return fmt("%s/%s", mount->point, name);
}

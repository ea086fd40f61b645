#include "support/daemon.h"

#include "support/traced.h"
#include <glob.h>
#include <stdlib.h>
#include <string.h>

struct job *daemon_await(struct job *daemon)
{
    WAIT_UNTIL(!job_running(daemon) || FSTRACE("status")->code < 2);
    cr_assert(job_running(daemon), "the daemon ended: %s", job_errors(daemon));
    return daemon;
}

struct job *daemon_start(const char *const *options)
{
    return daemon_await(START(args_join(ARGS("fstrace", "daemon", "--stall", "200ms"), options)));
}

const char *daemon_socket(void)
{
    return fmt("%s/daemon.sock", getenv("FSTRACE_DIR"));
}

cJSON *daemon_status(void)
{
    return json_of(FSTRACE("status", "--json"));
}

int status_count(const char *list)
{
    return cJSON_GetArraySize(cJSON_GetObjectItem(daemon_status(), list));
}

static const char *trace_blocked_on(const char *path)
{
    const cJSON *call;
    const cJSON *blocked = cJSON_GetObjectItem(daemon_status(), "blocked");
    cJSON_ArrayForEach (call, blocked) {
        if (strcmp(string_at(call, "path"), path) == 0)
            return string_at(call, "trace");
    }
    return NULL;
}

struct job *start_blocked_cat(const char *fifo)
{
    job_expect(RUN("mkfifo", fifo), 0);
    struct job *cat = START_JOINED("cat", fifo);
    WAIT_UNTIL((cat->trace = trace_blocked_on(scratch_path(fifo))));
    return cat;
}

void release_cat(struct job *cat, const char *fifo)
{
    scratch_write(fifo, "released\n");
    cr_assert_str_eq(job_expect(cat, 0)->out, "released\n");
    cr_assert_str_empty(cat->err);
}

static void free_glob(void *found)
{
    globfree(found);
    free(found);
}

char **finished_traces(size_t count)
{
    WAIT_UNTIL(status_count("runs") == 0);
    glob_t *found = scratch_defer(free_glob, calloc(1, sizeof *found));
    glob(fmt("%s/*.fst", getenv("FSTRACE_DIR")), 0, NULL, found);
    cr_assert_eq(found->gl_pathc, count, "%zu traces, not %zu", found->gl_pathc, count);
    return found->gl_pathv;
}

bool trace_is_complete(const char *trace)
{
    return cJSON_IsTrue(cJSON_GetObjectItem(json_of(FSTRACE("hang", "--json", trace)), "complete"));
}

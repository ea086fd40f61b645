/* Under load no record is lost, and the collector does not grow. */
#include "support/e2e.h"

#include <glob.h>

enum {
    PID_LIMIT = 1 << 22,
    GROWTH_LIMIT_KIB = 1024,
};

#ifdef __SANITIZE_ADDRESS__
static const bool memory_is_reused = false;
#else
static const bool memory_is_reused = true;
#endif

E2E_SUITE(load);

/*
 * Counts, for each thread, its returned calls on `prefix` and its id. The only gap that may appear
 * is of a process killed in an exec, when nobody can tell whether the new program ran.
 */
static int *count_calls(const char *trace, const char *prefix)
{
    char *rest = SH("fstrace log --json %s | grep -F -e '%s' -e '\"gap\"'", trace, prefix)->out;
    int *counts = scratch_defer(free, calloc(PID_LIMIT, sizeof *counts));

    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        cJSON *record = cJSON_Parse(line);
        int tid = (int)number_at(record, "tid");
        char own_path[64];

        snprintf(own_path, sizeof own_path, "%s%d", prefix, tid);
        if (record_matches(record, PATTERN(.arg = own_path)))
            counts[tid] += record_matches(record, PATTERN(.error = "ENOENT"));
        else if (!record_matches(record, PATTERN(.type = "gap", .reason = "*during an exec*")))
            cr_assert_fail("%s", line);
        cJSON_Delete(record);
    }
    return counts;
}

Test(load, sixty_four_threads)
{
    struct job *job = job_expect(TRACED(subject("crowd"), "threads", "3000"), 0);
    const int *counts = count_calls(job->trace, "thread-");
    int complete = 0;

    for (int tid = 0; tid < PID_LIMIT; tid++)
        complete += counts[tid] == 3000;
    cr_assert_eq(complete, 64, "%d threads have all their calls", complete);
}

struct footprint {
    long memory_kib;
    size_t descriptors;
};

static long status_value(pid_t pid, const char *name)
{
    return strtol(strstr(scratch_read(fmt("/proc/%d/status", pid), NULL), name) + strlen(name),
                  NULL, 10);
}

static struct footprint footprint_at_gate(struct job *job, const char *gate)
{
    glob_t descriptors;

    gate_await(gate);
    WAIT_UNTIL(RUN("fstrace", "log", "--path", scratch_path(gate), "--kind", "read", job->trace)
                   ->out_length > 0);
    cr_assert(glob(fmt("/proc/%d/fd/*", job->pid), 0, NULL, &descriptors) == 0);

    struct footprint footprint = {status_value(job->pid, "RssAnon:"), descriptors.gl_pathc};
    globfree(&descriptors);
    return footprint;
}

static void assert_flat(struct job *job)
{
    struct footprint before = footprint_at_gate(job, "before");

    gate_open("before");

    struct footprint after = footprint_at_gate(job, "after");
    /* An errand may be under way at one of the two moments. */
    cr_expect_leq(after.descriptors, before.descriptors + 4, "descriptors grew from %zu to %zu",
                  before.descriptors, after.descriptors);
    cr_expect(!memory_is_reused || after.memory_kib <= before.memory_kib + GROWTH_LIMIT_KIB,
              "memory grew from %ld to %ld KiB", before.memory_kib, after.memory_kib);
    gate_open("after");
    job_expect(job, 0);
}

Test(load, ten_thousand_processes_with_random_kills)
{
    struct job *job =
        START_TRACED(ARGS(subject("crowd"), "processes", "3000", "7000"), .seconds = 600);

    assert_flat(job);

    int *recorded = count_calls(job->trace, "child-");
    int processes = 0, killed = 0;
    for (char *rest = scratch_read("notes", NULL); *rest; rest++, processes++) {
        long pid = strtol(rest, &rest, 10);

        recorded[pid] -= strtol(rest, &rest, 10);
        killed += strtol(rest, &rest, 10);
        if (recorded[pid] < 0)
            cr_assert_fail("process %ld lacks %d calls that returned", pid, -recorded[pid]);
    }
    cr_assert_eq(processes, 10000);
    cr_assert_gt(killed, 1000);
}

Test(load, millions_of_calls_on_a_few_paths)
{
    struct job *job = START_TRACED(ARGS(subject("crowd"), "calls", "2000000", "8"), .seconds = 600);

    gate_open("before");
    gate_await("after");
    cr_expect(!memory_is_reused || status_value(job->pid, "VmHWM:") < 64L * 1024);
    gate_open("after");
    job_expect(job, 0);

    cJSON *report = json_of(FSTRACE("report", "--json", "--path", "**/call-0", job->trace));
    cr_assert(cJSON_IsTrue(cJSON_GetObjectItem(report, "complete")));
    cr_assert_eq(number_at(cJSON_GetArrayItem(cJSON_GetObjectItem(report, "paths"), 0), "count"),
                 250000);
}

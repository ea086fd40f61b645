#include "support/e2e.h"

E2E_SUITE(export);

static char *export_of(const char *format, const char *trace, const char *option)
{
    job_expect(FSTRACE("export", format, "-o", "exported", trace, option), 0);
    return scratch_read("exported", NULL);
}

/* Runs one of the checks in export_page.js. */
static void check_in_browser(const char *trace, const char *check)
{
    const char *chromium = require_program("chromium");
    const char *checks = scratch_read(checkout_file("tests/e2e/export_page.js"), NULL);
    scratch_write("page.html", fmt("%s<script>%s\nrun('%s');</script>",
                                   export_of("--html", trace, NULL), checks, check));
    struct job *job =
        RUN(chromium, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
            "--disable-background-networking", "--disable-component-update", "--disable-sync",
            "--enable-logging=stderr", "--window-size=1280,1000", "--virtual-time-budget=60000",
            fmt("--user-data-dir=%s", scratch_aside("profile")), "--dump-dom",
            scratch_path("page.html"));
    if (strstr(job->err, "No usable sandbox"))
        cr_skip_test("Chromium's sandbox does not work here");
    cr_assert_null(strstr(job->err, "Uncaught"), "%.400s", strstr(job->err, "Uncaught"));
    ASSERT_CONTAINS(job->out, fmt(">%s: passed<", check));
}

static const char *trace_odd_names(void)
{
    const char *const names[] = {"odd/<img src=x onerror=alert(1)>&amp;", "odd/<!--<script>",
                                 "odd/@script@", "odd/a\nb\xff",
                                 fmt("%s/.profile", getenv("HOME"))};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        scratch_write(names[i], "");
    return TRACED("cat", names[0], names[1], names[2], names[3], names[4], "odd/</script>")->trace;
}

static const char *trace_blocked_call(void)
{
    SH("mkfifo fifo");
    struct job *job =
        START(ARGS(fstrace_program(), "--stall", "1", "-o", "blocked.fst", "--", "cat", "fifo"));
    WAIT_UNTIL(strstr(job_errors(job), "BLOCKED"));
    job_kill(job, SIGTERM);
    return "blocked.fst";
}

Test(export, names_stay_text_in_a_tree_that_searches_and_filters)
{
    check_in_browser(trace_odd_names(), "markup");
}

Test(export, a_blocked_call_leads_the_page_and_stands_out)
{
    check_in_browser(trace_blocked_call(), "blocked");
}

Test(export, a_large_tree_draws_only_what_is_in_sight)
{
    const char *script = "i=100000; while [ $i -lt 250000 ]; do [ -e many/$i ]; i=$((i + 1)); done";
    check_in_browser(TRACED("sh", "-c", script)->trace, "large");
}

static cJSON *perfetto_of(const char *trace)
{
    return json_of(job_expect(FSTRACE("export", "--perfetto", "-o", "-", trace), 0));
}

/* The events of one phase whose name starts so; `found` gets the last. */
static int count_events(const cJSON *file, const char *phase, const char *name, const cJSON **found)
{
    int count = 0;
    const cJSON *event;
    cJSON_ArrayForEach (event, cJSON_GetObjectItem(file, "traceEvents")) {
        if (strcmp(string_at(event, "ph"), phase) == 0 &&
            strncmp(string_at(event, "name"), name, strlen(name)) == 0) {
            *found = event;
            count++;
        }
    }
    return count;
}

Test(export, perfetto_has_a_slice_for_each_call)
{
    const char *trace = TRACED("sh", "-c", "cat /dev/null; rmdir '<\"none'")->trace;
    cJSON *log = log_of(trace);
    cJSON *file = perfetto_of(trace);
    const cJSON *slice = NULL;
    cr_assert_eq(count_events(file, "X", "", &slice),
                 records_count(log, (struct record_pattern){0}));
    cr_assert_geq(count_events(file, "b", "", &slice), 3);
    cr_assert_eq(count_events(file, "b", "", &slice), count_events(file, "e", "", &slice));
    cr_assert_eq(count_events(file, "X", "rmdir", &slice), 1);
    const cJSON *record = ASSERT_ONCE(log, .syscall = "rmdir");
    const cJSON *arguments = cJSON_GetObjectItem(slice, "args");
    cr_assert_str_eq(string_at(arguments, "path"), scratch_path("<\"none"));
    cr_assert_str_eq(string_at(arguments, "errno"), "ENOENT");
    cr_assert_eq(number_at(slice, "tid"), number_at(record, "tid"));
    cr_assert_float_eq(number_at(slice, "ts"), number_at(record, "time") * 1e6, 0.01);
    cr_assert(cJSON_IsTrue(cJSON_GetObjectItem(cJSON_GetObjectItem(file, "metadata"), "complete")));
}

Test(export, perfetto_shows_a_blocked_call_for_as_long_as_it_lasted)
{
    cJSON *file = perfetto_of(trace_blocked_call());
    const cJSON *event = NULL;
    cr_assert_eq(count_events(file, "i", "STALL", &event), 1);
    cr_assert_eq(count_events(file, "B", "UNFINISHED openat", &event), 1);
    double start = number_at(event, "ts");
    cr_assert_eq(count_events(file, "E", "", &event), 1);
    cr_assert_geq(number_at(event, "ts") - start, 1e6);
}

static const char *const formats[] = {"--html", "--perfetto", NULL};

Test(export, arguments_are_shown_only_on_request)
{
    SH("mkfifo fifo");
    struct job *job = FSTRACE("--stall", "0.1", "--timeout", "2", "-o", "run.fst", "--", "sh", "-c",
                              "cat fifo; true", "s3cret");
    job_expect(job, 124);
    for (const char *const *format = formats; *format; format++) {
        ASSERT_LACKS(export_of(*format, "run.fst", NULL), "s3cret");
        ASSERT_CONTAINS(export_of(*format, "run.fst", "--args"), "s3cret");
    }
}

Test(export, filters_leave_out_other_paths)
{
    const char *trace = TRACED("sh", "-c", "[ -e wanted/a ] || [ -e private-name ]")->trace;
    for (const char *const *format = formats; *format; format++) {
        ASSERT_CONTAINS(export_of(*format, trace, NULL), "private-name");
        const char *filtered = export_of(*format, trace, "--under=wanted");
        ASSERT_CONTAINS(filtered, "wanted/a");
        ASSERT_LACKS(filtered, "private-name");
    }
}

Test(export, a_cut_trace_is_not_called_complete)
{
    SH("head -c -5 %s > cut.fst", TRACED("true")->trace);
    ASSERT_CONTAINS(export_of("--html", "cut.fst", NULL),
                    "\"findings\":[{\"tone\":\"doubt\",\"text\":\"coverage incomplete");
    ASSERT_CONTAINS(export_of("--perfetto", "cut.fst", NULL), "\"complete\":false");
}

Test(export, the_verdict_of_rules_comes_first)
{
    const char *trace = TRACED("cat", "secret")->trace;
    ASSERT_CONTAINS(export_of("--html", trace, "--deny=secret"),
                    "\"findings\":[{\"tone\":\"bad\",\"text\":\"fail: ");
    ASSERT_CONTAINS(export_of("--html", trace, "--deny=other"),
                    "\"findings\":[{\"tone\":\"good\",\"text\":\"pass: ");
}

Test(export, the_file_is_private_even_if_it_existed)
{
    SH("head -c 1000000 /dev/zero > exported; chmod 644 exported");
    export_of("--perfetto", TRACED("true")->trace, NULL);
    struct stat status;
    cr_assert_eq(stat("exported", &status), 0);
    cr_assert_eq(status.st_mode & ALLPERMS, 0600);
    cr_assert_lt(status.st_size, 1000000);
}

Test(export, never_overwrites_a_trace)
{
    const char *trace = TRACED("true")->trace;
    SH("cp %s copy; ln -s %s soft; ln %s hard", trace, trace, trace);
    for (const char *const *name = ARGS(trace, "soft", "hard", "copy"); *name; name++)
        ASSERT_CONTAINS(job_expect(FSTRACE("export", "--html", "-o", *name, trace), 2)->err,
                        "is a trace");
    job_expect(RUN("sh", "-c", "fstrace export --html -o - hard >> hard"), 2);
    SH("cmp copy %s", trace);
}

Test(export, says_why_it_fails)
{
    const char *trace = TRACED("true")->trace;
    ASSERT_CONTAINS(job_expect(FSTRACE("export", "-o", "x", trace), 2)->err,
                    "--html or --perfetto");
    ASSERT_CONTAINS(job_expect(FSTRACE("export", "--html", trace), 2)->err, "-o FILE");
    for (const char *const *format = formats; *format; format++)
        ASSERT_CONTAINS(job_expect(FSTRACE("export", *format, "-o", "/dev/full", trace), 2)->err,
                        "No space left");
    scratch_write("earlier", "kept");
    job_expect(FSTRACE("export", "--html", "-o", "earlier", "no-such-trace"), 2);
    cr_assert_str_eq(scratch_read("earlier", NULL), "kept");
}

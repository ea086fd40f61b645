#include "support/e2e.h"
#include "support/story.h"
#include "trace/bytes.h"
#include "trace/clock.h"

E2E_SUITE(log);

static void write_calls(struct trace_writer *writer)
{
    struct trace_event calls[] = {
        story_access(1, "/home/u/notes"), story_access(2, "/work/link/a"),
        story_access(3, "/work/[x]/old"), story_access(4, "/odd/\033[2J\n\xff"),
        story_access(5, "/net/dead"),
    };
    calls[1].access.name[0].arg = bytes_of("link/a");
    calls[1].access.name[0].real = bytes_of("/data/a");
    calls[1].access.api = API_fopen;
    calls[1].access.outcome = OUTCOME_ERROR;
    calls[1].access.error = 2;
    calls[2].tid = 73;
    calls[2].access.call = CALL_rename;
    calls[2].access.duration = 2 * SECOND;
    calls[2].access.name[0].kinds = KIND_DELETE;
    calls[2].access.name[1] = story_access(0, "/srv/new").access.name[0];
    calls[2].access.name[1].kinds = KIND_WRITE;
    calls[4].access.outcome = OUTCOME_UNFINISHED;
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        trace_write(writer, &calls[i]);
}

static void write_sample(void)
{
    struct trace_writer *writer = story_begin("t");
    write_calls(writer);
    struct trace_event event = {EVENT_STALL, 71, 6 * SECOND, &story_process, .stall.serial = 5};
    event.stall.evidence = bytes_of("{\"pid\":71, \"syscall\":\"openat\", \"path\":\"/net/dead\",\n"
                                    "\"cause\":\"no answer\", \"mount\":{\"point\":\"/net\"}}");
    trace_write(writer, &event);
    event.type = EVENT_NOTE;
    trace_write(writer, &event);
    event.type = EVENT_GAP;
    event.gap = (struct trace_gap){bytes_of("set-id program"), bytes_of("/bin/sudo"), 0};
    trace_write(writer, &event);
    event.type = EVENT_PROCESS;
    event.change = (struct trace_process_change){PROCESS_EXIT, 0, SIGKILL};
    trace_write(writer, &event);
    cr_assert_eq(trace_writer_close(writer, 7 * SECOND, SIGKILL), 0);
}

static void assert_refused(struct job *job, const char *cause)
{
    ASSERT_CONTAINS(job_expect(job, 2)->err, cause);
    cr_assert_str_empty(job->out);
}

Test(log, text_has_a_line_for_each_record)
{
    write_sample();
    cr_assert_str_eq(SH("fstrace log t | tr -s ' '")->out,
                     "0.000000 71 cat process runs cat 'a b'\n"
                     "0.001000 71 cat read openat ~/notes\n"
                     "0.002000 71 cat read openat /work/link/a -> /data/a ENOENT\n"
                     "0.003000 71/73 cat write,delete rename /work/[x]/old, /srv/new took 2.0 s\n"
                     "0.004000 71 cat read openat /odd/\\x1b[2J\\n\\xff\n"
                     "0.005000 71 cat read openat /net/dead unfinished\n"
                     "6.000000 71 cat stall openat /net/dead: no answer\n"
                     "6.000000 71 cat gap /bin/sudo: set-id program\n"
                     "6.000000 71 cat process ends: killed by SIGKILL\n");
}

Test(log, json_has_the_documented_fields)
{
    write_sample();
    cJSON *log = log_of("t");
    cr_assert_eq(cJSON_GetArraySize(log), 9);
    const cJSON *failed = ASSERT_ONCE(log, .syscall = "openat", .api = "fopen", .exe = "/bin/cat",
                                      .arg = "link/a", .path = "/work/link/a", .real = "/data/a",
                                      .kind = "read", .outcome = "error", .error = "ENOENT");
    cr_assert_float_eq(number_at(failed, "time"), 0.002, 1e-12);
    cr_assert_float_eq(number_at(failed, "duration"), 0.000004, 1e-12);
    ASSERT_ONCE(log, .pid = 71, .tid = 73, .kind = "delete", .path2 = "/srv/new");
    cr_assert_str_eq(string_at(ASSERT_ONCE(log, .path = "/odd/*"), "path_base64"),
                     "L29kZC8bWzJKCv8=");
    const cJSON *stuck = ASSERT_ONCE(log, .outcome = "unfinished");
    cr_assert(cJSON_IsNull(cJSON_GetObjectItem(stuck, "duration")));
    const cJSON *stall = ASSERT_ONCE(log, .type = "stall", .path = "/net/dead", .exe = "/bin/cat");
    cr_assert_str_eq(string_at(cJSON_GetObjectItem(stall, "mount"), "point"), "/net");
    ASSERT_ONCE(log, .type = "gap", .exe = "/bin/sudo", .reason = "set-id program");
    cr_assert_eq(number_at(cJSON_GetArrayItem(log, 8), "signal"), SIGKILL);
}

Test(log, filters_choose_accesses_and_their_stalls_and_keep_gaps)
{
    static const char *const cases[][2] = {
        {"--under '~'", "1g"},
        {"--under /home/u/notes/", "1g"},
        {"--under /data --under /srv", "23g"},
        {"--under /wor", "g"},
        {"--under '/work/[x]'", "3g"},
        {"--under data/../net", "55g"},
        {"--path 'link/*'", "2g"},
        {"--path '/**/new' --kind write", "3g"},
        {"--path '/**/new' --kind delete", "g"},
        {"--kind Delete,list", "3g"},
        {"--failed", "255g"},
        {"--slower 2s", "355g"},
        {"--slower 2001ms", "55g"},
        {"--pid 73", "3g"},
        {"--pid 71", "p123455gp"},
    };
    write_sample();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer shown = {0};
        const cJSON *record;
        cJSON *log = json_lines_of(SH("t=$PWD/t; cd /; fstrace log $t --json %s", cases[i][0]));
        cJSON_ArrayForEach (record, log) {
            int serial = (int)number_at(record, "serial");
            buffer_printf(&shown, "%c", serial > 0 ? '0' + serial : *string_at(record, "type"));
        }
        cr_expect_str_eq(buffer_string(&shown), cases[i][1], "%s: %s", cases[i][0], shown.data);
        buffer_free(&shown);
    }
}

Test(log, each_bad_file_gets_its_own_message)
{
    write_sample();
    SH("echo some text >text; : >empty; cp t newer; cp t bad; cp t worse;"
       "printf '\\2' | dd of=newer bs=1 seek=8 conv=notrunc;"
       "printf x | dd of=worse bs=1 seek=30 conv=notrunc;"
       "printf xx | dd of=bad bs=1 seek=200 conv=notrunc");
    assert_refused(FSTRACE("log", "text"), "text: not a trace");
    assert_refused(FSTRACE("log", "/dev/zero"), "not a trace");
    assert_refused(FSTRACE("log", "empty"), "is empty");
    assert_refused(FSTRACE("log", "newer"), "newer version");
    assert_refused(FSTRACE("log", "worse"), "damaged");
    assert_refused(FSTRACE("log", "none"), "No such file");
    assert_refused(FSTRACE("log", "."), "Is a directory");
    assert_refused(FSTRACE("log"), "no trace is stored");
    ASSERT_CONTAINS(job_expect(FSTRACE("log", "bad"), 2)->err, "damaged near byte");
}

Test(log, a_cut_trace_reads_from_a_pipe_and_ends_in_a_gap)
{
    write_sample();
    struct job *job = SH("head -c 250 t | fstrace log --json -");
    ASSERT_CONTAINS(job->err, "incomplete");
    ASSERT_ONCE(json_lines_of(job), .path = "/home/u/notes");
    ASSERT_ONCE(json_lines_of(job), .type = "gap", .reason = "*cut short");
}

Test(log, output_that_cannot_be_written_is_an_error)
{
    write_sample();
    assert_refused(RUN("sh", "-c", "fstrace log t >/dev/full"), "No space left");
}

Test(log, wrong_command_lines_name_the_cause)
{
    assert_refused(FSTRACE("lgo"), "did you mean log?");
    assert_refused(FSTRACE("python3"), "fstrace -- python3");
    assert_refused(FSTRACE("log", "--colour"), "unknown option --colour");
    assert_refused(FSTRACE("log", "-fz"), "unknown option -z");
    assert_refused(FSTRACE("log", "--json=1"), "takes no value");
    assert_refused(FSTRACE("log", "--under"), "--under needs a value");
    assert_refused(FSTRACE("log", "--kind", "open"), "a kind is probe, read");
    assert_refused(FSTRACE("log", "--slower", "soon"), "a duration is");
    assert_refused(FSTRACE("log", "--pid", "0"), "a process id is");
    assert_refused(FSTRACE("log", "a", "b"), "too many: b");
}

Test(log, help_and_version_go_to_stdout)
{
    ASSERT_CONTAINS(SH("fstrace --help")->out, "\n  traces ");
    ASSERT_CONTAINS(SH("fstrace log t --help")->out, "--slower DUR");
    cr_assert_str_eq(SH("fstrace help log")->out, SH("fstrace log -h")->out);
    cr_assert_str_eq(SH("fstrace --version")->out, "fstrace " FSTRACE_VERSION "\n");
}

static const char *on_terminal(const char *command)
{
    return SH("TERM=xterm %s -qec '%s' /dev/null", require_program("script"), command)->out;
}

Test(log, colour_and_the_pager_are_for_terminals)
{
    write_sample();
    const char *paged = on_terminal("PAGER=\"sed s/^/paged:/\" fstrace log t");
    ASSERT_CONTAINS(paged, "paged:");
    ASSERT_CONTAINS(paged, "\033[31mENOENT");
    ASSERT_LACKS(on_terminal("NO_COLOR=1 PAGER= fstrace log t"), "\033");
    ASSERT_CONTAINS(on_terminal("PAGER=/none fstrace log t; echo status $?"), "status 2");
    ASSERT_CONTAINS(SH("PAGER=false fstrace log t")->out, "ENOENT");
}

Test(log, leaving_the_pager_early_is_no_error)
{
    struct trace_writer *writer = story_begin("t");
    story_write(writer, 1, 10000);
    trace_writer_close(writer, SECOND, 0);
    cr_assert_str_eq(on_terminal("PAGER=true fstrace log t; echo status $?"), "status 0\r\n");
}

Test(log, following_shows_a_call_while_it_waits_and_ends_with_the_run)
{
    SH("mkfifo fifo");
    struct job *run = START_TRACED(ARGS("sh", "-c", "echo begun; cat fifo"));
    job_await_output(run, "begun");
    struct job *follower = START(ARGS(fstrace_program(), "log", "-f", run->trace));
    job_await_output(follower, "/fifo  pending");
    SH("echo >fifo");
    job_expect(run, 0);
    ASSERT_CONTAINS(job_expect(follower, 0)->out, "/fifo  took");
    cr_assert_str_empty(follower->err);
}

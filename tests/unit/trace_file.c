#include "support/e2e.h"
#include "support/story.h"
#include "trace/clock.h"
#include "trace/format.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

enum {
    SAMPLE_SEED = 1,
    SAMPLE_EVENTS = 60
};

E2E_SUITE(trace_file);

static struct lines write_story(const char *path, uint64_t seed, size_t count)
{
    struct trace_writer *writer = trace_writer_open(path, &story_run);
    cr_assert_not_null(writer);
    struct lines told = story_write(writer, seed, count);
    cr_assert_eq(trace_writer_close(writer, 7 * SECOND, 256), 0);
    return told;
}

static void assert_reads_as(const char *path, struct lines told)
{
    struct trace_ending ending;
    struct lines read = story_read(path, &ending);
    for (size_t i = 0; i < read.count && i < told.count; i++) {
        if (strcmp(read.items[i], told.items[i]) != 0)
            cr_assert_str_eq(read.items[i], told.items[i]);
    }
    cr_assert_eq(read.count, told.count);
    cr_assert(ending.state == TRACE_WHOLE && ending.time == 7 * SECOND && ending.status == 256);
}

/* An access whose outcome lay past the cut reads as unfinished, so that part is left out. */
static bool is_same_attempt(const char *read, const char *told)
{
    const char *serial = strstr(told, " #");
    if (strcmp(read, told) == 0 || !serial)
        return strcmp(read, told) == 0;
    size_t head = (size_t)(serial - told);
    return strncmp(read, told, head) == 0 &&
           strcmp(strpbrk(read + head, "<n"), strpbrk(serial, "<n")) == 0;
}

static void assert_is_start(struct lines read, struct lines told, size_t at)
{
    bool same = read.count <= told.count;
    for (size_t i = 0; same && i < read.count; i++)
        same = is_same_attempt(read.items[i], told.items[i]);
    if (!same)
        cr_assert_fail("wrong events with a fault at byte %zu", at);
}

static void put_file(const char *path, const char *data, size_t size)
{
    int fd = open(path, O_WRONLY | O_CREAT, 0600);
    if (pwrite(fd, data, size, 0) != (ssize_t)size || ftruncate(fd, (off_t)size) < 0)
        cr_assert_fail("cannot write %s", path);
    close(fd);
}

static size_t size_of(const char *path)
{
    struct stat status;
    cr_assert_eq(stat(path, &status), 0);
    return (size_t)status.st_size;
}

Test(trace_file, random_runs_read_back_as_written)
{
    for (uint64_t seed = 0; seed < 40; seed++)
        assert_reads_as("t", write_story("t", seed, seed * seed));
}

Test(trace_file, a_run_that_outgrows_every_table_reads_back)
{
    assert_reads_as("t", write_story("t", 99, 100000));
}

Test(trace_file, the_facts_of_the_run_read_back)
{
    write_story("t", 0, 0);
    struct trace_reader *reader = trace_reader_open("t", false);
    const struct trace_run *run = trace_reader_run(reader);
    cr_assert(run->started_ns == story_run.started_ns && run->stall_ns == story_run.stall_ns);
    cr_assert_str_eq(
        fmt("%s %s %s %s", run->program.data, run->cwd.data, run->home.data, run->home_real.data),
        "cat /work /home/u /disk/u");
    cr_assert_null(run->tmpdir.data);
    trace_reader_close(reader);
}

Test(trace_file, processes_are_numbered_afresh_where_some_are_missing)
{
    struct trace_process late = {.id = 900, .parent_id = 800};
    struct trace_process child = {.id = 2, .parent_id = 900};
    struct trace_writer *writer = story_begin("t");
    trace_write(writer, &(struct trace_event){.type = EVENT_PROCESS, .process = &late});
    trace_write(writer, &(struct trace_event){.type = EVENT_PROCESS, .process = &child});
    trace_writer_close(writer, SECOND, 0);
    struct trace_ending ending;
    struct lines read = story_read("t", &ending);
    ASSERT_CONTAINS(read.items[1], ": 2 0 ");
    ASSERT_CONTAINS(read.items[2], ": 3 2 ");
}

Test(trace_file, the_sample_of_version_1_still_reads)
{
    assert_reads_as(checkout_file("tests/fuzz/trace.seeds/version-1.fst"),
                    write_story("t", SAMPLE_SEED, SAMPLE_EVENTS));
}

Test(trace_file, a_cut_at_any_byte_reads_up_to_it)
{
    struct lines told = write_story("t", 2, 40);
    size_t size;
    size_t most = 0;
    const char *whole = scratch_read("t", &size);
    for (size_t cut = 1; cut < size; cut++) {
        struct trace_ending ending;
        put_file("cut", whole, cut);
        struct lines read = story_read("cut", &ending);
        assert_is_start(read, told, cut);
        cr_assert(ending.state == TRACE_CUT && read.count - most <= 1, "at byte %zu", cut);
        most = read.count;
    }
    cr_assert_eq(most, told.count);
}

Test(trace_file, damage_at_any_byte_is_noticed_and_gives_no_wrong_event)
{
    struct lines told = write_story("t", 3, 40);
    size_t size;
    char *bytes = scratch_read("t", &size);
    cr_assert_not_null(freopen("messages", "w", stderr));
    for (size_t at = 0; at < size; at++) {
        bytes[at] ^= (char)(1 << at % 8);
        put_file("bad", bytes, size);
        bytes[at] ^= (char)(1 << at % 8);
        struct trace_reader *reader = trace_reader_open("bad", false);
        if (!reader)
            continue;
        trace_reader_close(reader);
        struct trace_ending ending;
        assert_is_start(story_read("bad", &ending), told, at);
        cr_assert_eq(ending.state, TRACE_DAMAGED, "at byte %zu", at);
    }
}

Test(trace_file, a_missing_block_is_damage)
{
    size_t ends[3];
    struct trace_writer *writer = story_begin("t");
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        struct trace_event event = story_access(i + 1, "/a");
        trace_write(writer, &event);
        trace_writer_flush(writer, false);
        ends[i] = size_of("t");
    }
    trace_writer_close(writer, SECOND, 0);
    size_t size;
    char *bytes = scratch_read("t", &size);
    memmove(bytes + ends[0], bytes + ends[1], size - ends[1]);
    put_file("t", bytes, size - (ends[1] - ends[0]));
    struct trace_ending ending;
    cr_assert_not_null(freopen("messages", "w", stderr));
    cr_assert_eq(story_read("t", &ending).count, 2);
    cr_assert_eq(ending.state, TRACE_DAMAGED);
}

Test(trace_file, a_trace_is_live_while_its_writer_is)
{
    struct trace_ending ending;
    struct trace_writer *writer = story_begin("t");
    trace_writer_flush(writer, true);
    cr_assert_eq(story_read("t", &ending).count, 1);
    cr_assert_eq(ending.state, TRACE_LIVE);
    SH("cp t copy");
    story_read("copy", &ending);
    cr_assert_eq(ending.state, TRACE_CUT);
    trace_writer_close(writer, SECOND, 0);
}

static void assert_next(struct trace_reader *reader, uint64_t serial, enum outcome outcome,
                        unsigned flags)
{
    const struct trace_event *event = trace_read(reader);
    cr_assert(event && event->type == EVENT_ACCESS);
    cr_assert_eq(event->access.serial, serial);
    cr_assert_eq(event->access.outcome, outcome);
    cr_assert_eq(event->access.flags, flags);
    cr_assert_str_eq(event->access.name[0].path.data, "/slow");
}

Test(trace_file, a_follower_sees_a_pending_call_and_then_its_end)
{
    struct trace_writer *writer = story_begin("t");
    struct trace_event calls[] = {story_access(1, "/slow"), story_access(2, "/slow")};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        calls[i].access.outcome = OUTCOME_UNFINISHED;
        trace_write(writer, &calls[i]);
    }
    trace_writer_flush(writer, false);
    struct trace_reader *reader = trace_reader_open("t", true);
    cr_assert_eq(trace_read(reader)->type, EVENT_PROCESS);
    assert_next(reader, 1, OUTCOME_UNFINISHED, ACCESS_PROVISIONAL);
    assert_next(reader, 2, OUTCOME_UNFINISHED, ACCESS_PROVISIONAL);
    calls[1].access.outcome = OUTCOME_OK;
    trace_write_outcome(writer, &calls[1]);
    trace_writer_flush(writer, false);
    assert_next(reader, 2, OUTCOME_OK, 0);
    trace_writer_close(writer, SECOND, 0);
    assert_next(reader, 1, OUTCOME_UNFINISHED, 0);
    cr_assert_null(trace_read(reader));
    cr_assert_eq(trace_reader_ending(reader).state, TRACE_WHOLE);
    trace_reader_close(reader);
}

Test(trace_file, a_loop_takes_few_bytes_a_call_and_an_empty_flush_none)
{
    const size_t calls = 10000;
    struct trace_writer *writer = story_begin("t");
    for (size_t i = 1; i <= calls; i++) {
        struct trace_event event = story_access(i, i % 2 ? "/etc/passwd" : "/usr/lib/os-release");
        trace_write(writer, &event);
    }
    trace_writer_flush(writer, false);
    size_t size = size_of("t");
    cr_assert_lt(size, calls * 8);
    trace_writer_flush(writer, false);
    cr_assert_eq(size_of("t"), size);
    trace_writer_close(writer, SECOND, 0);
}

Test(trace_file, the_file_size_limit_is_an_error_and_leaves_a_cut_trace)
{
    struct trace_writer *writer = trace_writer_open("t", &story_run);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){5000, before.rlim_max});
    struct lines told = story_write(writer, 4, 1000);
    setrlimit(RLIMIT_FSIZE, &before);
    cr_assert_eq(trace_writer_close(writer, SECOND, 0), EFBIG);
    struct trace_ending ending;
    struct lines read = story_read("t", &ending);
    assert_is_start(read, told, 5000);
    cr_assert(ending.state == TRACE_CUT && read.count > 20);
}

Test(trace_file, a_closed_pipe_is_an_error_and_no_signal)
{
    cr_assert_eq(mkfifo("pipe", 0600), 0);
    int far_end = open("pipe", O_RDONLY | O_NONBLOCK);
    struct trace_writer *writer = story_begin("pipe");
    signal(SIGPIPE, SIG_DFL);
    close(far_end);
    trace_writer_flush(writer, true);
    cr_assert_eq(trace_writer_error(writer), EPIPE);
    cr_assert_eq(trace_writer_close(writer, SECOND, 0), EPIPE);
}

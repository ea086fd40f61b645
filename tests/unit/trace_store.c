#include "support/e2e.h"
#include "support/story.h"
#include "trace/clock.h"
#include "trace/quota.h"
#include "trace/store.h"
#include "trace/stored.h"
#include <utime.h>

enum {
    LIMIT = 1 << 20
};

static void enter_small_store(void)
{
    scratch_enter();
    scratch_files_as_root(true);
    setenv("FSTRACE_DIR", scratch_path("store"), 1);
    setenv("FSTRACE_LIMIT", "1M", 1);
}

TestSuite(trace_store, .init = enter_small_store, .fini = scratch_leave);

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static uint64_t stored_units(void)
{
    int store = store_open();
    struct stored_files files = stored_list(store, NULL);
    uint64_t units = 0;
    for (size_t i = 0; i < files.count; i++)
        units += files.items[i].trace ? (files.items[i].size + QUOTA_UNIT - 1) / QUOTA_UNIT : 0;
    stored_files_free(&files);
    close(store);
    return units;
}

static const char *finish(struct trace_writer *writer)
{
    const char *path = fmt("%s", trace_writer_path(writer));
    cr_assert_eq(trace_writer_close(writer, SECOND, 0), 0);
    return path;
}

/* About 70 bytes each. */
static void write_calls(struct trace_writer *writer, uint64_t first, uint64_t count)
{
    for (uint64_t serial = first; serial < first + count; serial++) {
        char path[80];
        snprintf(path, sizeof path, "/%-60lx", (unsigned long)hash_mix(serial, 0));
        struct trace_event event = story_access(serial, path);
        trace_write(writer, &event);
    }
    trace_writer_flush(writer, false);
}

static void write_stall(struct trace_writer *writer)
{
    trace_write(writer, &(struct trace_event){.type = EVENT_STALL, .stall.evidence = {"{}", 2}});
}

static const char *part_path(const char *trace, uint32_t number)
{
    return scratch_defer(free, stored_part_name(trace, number));
}

Test(trace_store, parts_read_as_one_trace)
{
    struct trace_writer *writer = trace_writer_open(NULL, &story_run);
    struct lines told = story_write(writer, 5, 5500);
    const char *path = finish(writer);
    cr_assert(exists(part_path(path, 3)));
    struct trace_ending ending;
    struct lines read = story_read(path, &ending);
    cr_assert_eq(ending.state, TRACE_WHOLE);
    cr_assert_eq(read.count, told.count);
    for (size_t i = 0; i < told.count; i++)
        cr_assert_str_eq(read.items[i], told.items[i]);
}

Test(trace_store, a_part_alone_has_the_live_processes_and_pending_calls)
{
    struct trace_writer *writer = story_begin(NULL);
    struct trace_event stuck = story_access(1, "/stuck");
    struct trace_event slow = story_access(2, "/slow");
    stuck.access.outcome = slow.access.outcome = OUTCOME_UNFINISHED;
    trace_write(writer, &stuck);
    trace_write(writer, &slow);
    slow.access.outcome = OUTCOME_OK;
    trace_write_outcome(writer, &slow);
    write_calls(writer, 3, 5000);
    cr_assert_eq(rename(part_path(finish(writer), 2), "alone"), 0);

    struct trace_ending ending;
    struct lines read = story_read("alone", &ending);
    cr_assert_eq(ending.state, TRACE_CUT);
    ASSERT_CONTAINS(read.items[0], "</bin/cat>");
    ASSERT_CONTAINS(read.items[1], "</stuck>");
    ASSERT_LACKS(read.items[2], "</slow>");
}

Test(trace_store, a_trace_with_a_part_missing_is_never_whole)
{
    for (uint32_t missing = 1; missing <= 3; missing++) {
        struct trace_ending ending;
        struct trace_writer *writer = story_begin(NULL);
        write_calls(writer, 1, 5000);
        const char *path = finish(writer);
        size_t all = story_read(path, &ending).count;
        cr_assert_eq(ending.state, TRACE_WHOLE);
        cr_assert_eq(unlink(part_path(path, missing)), 0);
        size_t left = story_read(path, &ending).count;
        cr_assert(ending.state == TRACE_CUT && left < all && left > all / 2);
        cr_assert_eq(rename("store", fmt("store%u", missing)), 0);
    }
}

Test(trace_store, a_follower_goes_on_into_new_parts)
{
    struct trace_writer *writer = story_begin(NULL);
    trace_writer_flush(writer, false);
    struct trace_reader *reader = trace_reader_open(NULL, true);
    cr_assert_not_null(trace_read(reader));
    write_calls(writer, 1, 5000);
    finish(writer);
    uint64_t serial = 0;
    for (const struct trace_event *event; (event = trace_read(reader));)
        cr_assert_eq(event->access.serial, ++serial);
    cr_assert_eq(serial, 5000);
    cr_assert_eq(trace_reader_ending(reader).state, TRACE_WHOLE);
    trace_reader_close(reader);
}

Test(trace_store, an_endless_trace_keeps_its_end_and_its_stall)
{
    struct trace_writer *writer = story_begin(NULL);
    write_calls(writer, 1, 3000);
    write_stall(writer);
    for (uint64_t round = 1; round <= 20; round++) {
        write_calls(writer, round * 3000 + 1, 3000);
        cr_assert_leq(stored_units(), LIMIT / QUOTA_UNIT);
    }
    const char *path = finish(writer);
    cr_assert(!exists(path) && exists(part_path(path, 2)) && !exists(part_path(path, 3)));
    struct trace_ending ending;
    struct lines read = story_read(NULL, &ending);
    ASSERT_CONTAINS(read.items[read.count - 1], "#63000 ");
    cr_assert_eq(ending.state, TRACE_CUT);
}

Test(trace_store, the_oldest_go_first_but_not_stalled_live_or_named_ones)
{
    struct trace_writer *live = story_begin(NULL);
    const char *named = finish(story_begin(fmt("%s/cat-20200101-000000.fst", store_path())));
    const char *foreign = fmt("%s/notes.fst", store_path());
    scratch_write(foreign, "mine");
    struct trace_writer *writer = story_begin(NULL);
    write_stall(writer);
    const char *stalled = finish(writer);
    const char *oldest = finish(story_begin(NULL));
    cr_assert_eq(rename(oldest, "store/old.fst"), 0);
    const char *aged[] = {trace_writer_path(live), named, foreign, stalled, "store/old.fst"};
    for (time_t i = 0; i < (time_t)COUNT_OF(aged); i++)
        cr_assert_eq(utime(aged[i], &(struct utimbuf){i, i}), 0);
    const char *newest = NULL;
    for (int i = 0; i < 2 * LIMIT / QUOTA_UNIT; i++)
        newest = finish(story_begin(NULL));
    cr_assert(exists(trace_writer_path(live)) && exists(named) && exists(foreign));
    cr_assert(exists(stalled) && exists(newest));
    cr_assert_not(exists("store/old.fst"));
    finish(live);
}

Test(trace_store, traces_with_stalls_go_when_nothing_else_is_left)
{
    for (int i = 0; i < 3 * LIMIT / QUOTA_UNIT; i++) {
        struct trace_writer *writer = story_begin(NULL);
        write_stall(writer);
        finish(writer);
    }
    cr_assert_leq(stored_units(), LIMIT / QUOTA_UNIT);
}

Test(trace_store, the_newest_is_the_one_that_began_last)
{
    struct trace_run later = story_run;
    later.started_ns += MILLISECOND;
    struct trace_writer *long_run = story_begin(NULL);
    const char *short_run = finish(trace_writer_open(NULL, &later));
    finish(long_run);
    cr_assert_str_eq(scratch_defer(free, stored_newest()), short_run);
}

Test(trace_store, any_program_gives_a_tame_name)
{
    struct trace_run run = story_run;
    run.program = bytes_of("-a b\n/\xff.part2");
    ASSERT_CONTAINS(finish(trace_writer_open(NULL, &run)), "/_a_b___.part2-2023111");
    struct trace_ending ending;
    story_read(NULL, &ending);
    cr_assert_eq(ending.state, TRACE_WHOLE);
}

Test(trace_store, the_limit_is_read_as_people_write_it)
{
    static const struct {
        const char *text;
        uint64_t size;
    } cases[] = {
        {"", 1 << 30},        {"2097152", 2 << 20},
        {"1.5g", 3 << 29},    {"500 MB", 500 << 20},
        {"2048KiB", 2 << 20}, {"12", 0},
        {"lots", 0},          {"-1G", 0},
        {"1Gx", 0},           {"nan", 0},
    };
    cr_assert_not_null(freopen("messages", "w", stderr));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        setenv("FSTRACE_LIMIT", cases[i].text, 1);
        cr_assert_eq(quota_limit(), cases[i].size, "%s", cases[i].text);
    }
}

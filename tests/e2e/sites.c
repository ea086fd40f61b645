/* Each kind of patch, in a running program. */
#include "support/e2e.h"
#include "support/samples.h"

E2E_SUITE(sites);

static void assert_each_probe_is_recorded(const char *program)
{
    static const char *const names[] = {
        "one_instruction",    "moved_store",   "moved_branch", "keeps_flags_and_red_zone",
        "short_instructions", "in_place",      "shared_first", "shared_second",
        "switch_first",       "switch_second", "around",       "packed",
    };
    cJSON *log = log_of(job_expect(SAME(program), 0)->trace);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        ASSERT_ONCE(log, .syscall = "access", .arg = fmt("missing/%s", names[i]),
                    .error = "ENOENT");
    ASSERT_RECORDS(log, 2, .syscall = "access", .arg = "missing/retry_twice");
    ASSERT_NONE(log, .arg = "missing/skipped");
    ASSERT_NO_GAP(log);
}

static bool is_sound(const char *program)
{
    return !(sample_plan(program)->flags & PLAN_UNSOUND);
}

Test(sites, in_a_dynamic_program)
{
    cr_assert(is_sound(subject("site_kinds")));
    assert_each_probe_is_recorded(subject("site_kinds"));
}

Test(sites, in_a_static_program)
{
    cr_assert(is_sound(subject("site_kinds.static")));
    assert_each_probe_is_recorded(subject("site_kinds.static"));
}

/* Without its symbol, nothing says whether the constant that imitates a site is one. */
Test(sites, in_doubt_nothing_is_missed_and_no_constant_changes)
{
    SH("%s -o stripped %s", require_program("strip"), subject("site_kinds"));
    cr_assert_not(is_sound("stripped"));
    assert_each_probe_is_recorded(scratch_path("stripped"));
}

static off_t cache_size(void)
{
    return strtol(SH("cat \"$FSTRACE_DIR/plans\" 2>/dev/null | wc -c")->out, NULL, 10);
}

Test(sites, plans_are_kept_for_the_build_that_made_them)
{
    job_expect(TRACED("true"), 0);
    off_t size = cache_size();
    cr_assert_gt(size, 0);
    job_expect(TRACED("true"), 0);
    cr_assert_eq(cache_size(), size);

    SH("cp \"$FSTRACE_DIR/plans\" first; mkdir -p other/bin other/lib/fstrace;"
       "cp %s other/bin; cp %s other/lib/fstrace; other/bin/fstrace -q -- true",
       fstrace_program(), fstrace_shim());
    job_expect(RUN("sh", "-c", "cmp -s -n 8 first \"$FSTRACE_DIR/plans\""), 1);
}

Test(sites, a_program_that_is_rewritten_in_place_is_planned_again)
{
    SH("cp /bin/true program");
    job_expect(TRACED("./program"), 0);
    SH("cat %s >program", subject("site_kinds"));
    assert_each_probe_is_recorded(scratch_path("program"));
}

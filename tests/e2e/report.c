#include "support/audit.h"

E2E_SUITE(report);

static int lines_in(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

Test(report, loaded_stands_beside_reached)
{
    SH("mkdir ~/skills; cd ~/skills; touch a b c");
    const char *trace = trace_of("cd ~/skills; test -e a; test -e a; cat b; cat absent || :");
    const cJSON *report = json_of(FSTRACE("report", "--json", "--under", "~/skills", trace));
    cr_expect_eq(number_at(report, "loaded"), 1);
    cr_expect_eq(number_at(report, "reached"), 4);
    cr_expect_eq(number_at(listed(report, "paths", "*/a"), "count"), 2);
    cr_expect_eq(number_at(listed(report, "paths", "*/b"), "count"), 1, "an fstat reaches no path");
    cr_expect_eq(number_at(listed(report, "paths", "*/absent"), "failed"), 1);
    cr_expect_null(listed(report, "paths", "*/c"));
    ASSERT_CONTAINS(FSTRACE("report", "--path", "~/*/a", trace)->out, "loaded 0, reached 1");
}

Test(report, temporary_files_and_noise_are_folded_and_counted)
{
    const char *trace = trace_of("for i in 1 2 3; do echo >~/rc.new$i; mv ~/rc.new$i ~/rc; done");
    const char *folded = FSTRACE("report", trace)->out;
    ASSERT_CONTAINS(folded, "~/rc  (replaced 3 times)");
    ASSERT_CONTAINS(folded, " loader");
    ASSERT_CONTAINS(folded, "3 temporary");
    ASSERT_LACKS(folded, "rc.new");
    ASSERT_LACKS(folded, "libc.so");
    const char *all = FSTRACE("report", "--all", trace)->out;
    ASSERT_CONTAINS(all, "~/rc.new1  (renamed to ~/rc)");
    cr_expect_eq(lines_in(all) - 2,
                 number_at(json_of(FSTRACE("report", "--json", trace)), "reached"));
}

Test(report, views_by_directory_mount_and_process)
{
    SH("for d in $(seq 40); do mkdir -p ~/t/$d; touch ~/t/$d/a ~/t/$d/b; done; touch ~/t/7/c");
    const char *trace = trace_of("cat ~/t/*/*; :");
    const char *tree = FSTRACE("report", "--by", "dir", trace)->out;
    cr_expect_leq(lines_in(tree), 24, "%s", tree);
    ASSERT_CONTAINS(tree, " 81 ");
    ASSERT_CONTAINS(tree, " 7/");
    cr_expect_gt(lines_in(FSTRACE("report", "--by", "dir", "--all", trace)->out), 120);
    const char *views[][2] = {{"mount", "mounts"}, {"process", "processes"}};
    for (size_t i = 0; i < 2; i++) {
        const cJSON *report = json_of(FSTRACE("report", "--json", "--kind", "read", "--under", "~",
                                              "--by", views[i][0], trace));
        const cJSON *groups = cJSON_GetObjectItem(report, views[i][1]);
        cr_assert_eq(cJSON_GetArraySize(groups), 1);
        cr_expect_eq(number_at(groups->child, "loaded"), 81);
    }
    ASSERT_CONTAINS(FSTRACE("report", "--by", "process", trace)->out, "/cat[");
}

Test(report, the_summary_leads_with_mounts_and_home)
{
    const char *point = SLOW_MOUNT(.delay_ms = 1)->point;
    SH("mkdir -p ~/.tool/memory; touch ~/.tool/memory/notes here");
    const char *script =
        fmt("cat here ~/.tool/memory/notes; test -e %s/x; echo >~/rc.1; mv ~/rc.1 ~/rc", point);
    const char *summary = job_expect(FSTRACE("--", "sh", "-c", script), 0)->err;
    const char *expected[] = {"coverage complete", "(fuse",         "~/.tool/memory",
                              "read notes",        "replaced once", "the cwd"};
    const char *at = summary;
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++)
        cr_assert_not_null(at = strstr(at, expected[i]), "%s in\n%s", expected[i], summary);
    const cJSON *report = json_of(FSTRACE("report", "--json"));
    ASSERT_CONTAINS(summary, fmt(" %.0f accesses to %.0f paths ", number_at(report, "accesses"),
                                 number_at(report, "reached")));
}

Test(report, why_tells_who_and_after_what)
{
    SH("touch config target later; ln -s target link");
    const char *trace = trace_of("cat config link later; :");
    const char *text = job_expect(FSTRACE("why", "target", trace), 0)->out;
    ASSERT_CONTAINS(text, "] > cat[");
    ASSERT_CONTAINS(text, "openat in open()");
    ASSERT_CONTAINS(text, fmt("last read %s", scratch_path("config")));
    ASSERT_LACKS(text, "later");
    const cJSON *access =
        listed(json_of(FSTRACE("why", "--json", "link", trace)), "accesses", "*/link");
    ASSERT_CONTAINS(string_at(access, "caller"), "/cat");
    cr_expect_eq(cJSON_GetArraySize(cJSON_GetObjectItem(access, "chain")), 2);
    job_expect(FSTRACE("why", "other", trace), 1);
}

Test(report, hostile_names_stay_text)
{
    const char *name = "\033[2J\n\a\xff\xc2\x9b";
    SH("mkdir -p ~/d; cp /bin/cat ~/d/'%s'", name);
    const char *work =
        "f=$(echo ~/d/*); \"$f\" \"$f\" \"$f\" >/dev/null; echo >\"$f.1\"; mv \"$f.1\" \"$f.2\"";
    struct job *recorded =
        job_expect(FSTRACE("-o", "t", "--deny", "~/d/*", "--", "sh", "-c", work), 123);
    const char *other = trace_of(":");
    const char *texts[] = {
        recorded->err,
        FSTRACE("report", "--all", "t")->out,
        FSTRACE("report", "--by", "dir", "t")->out,
        FSTRACE("report", "--by", "process", "t")->out,
        FSTRACE("why", fmt("~/d/%s", name), "t")->out,
        FSTRACE("check", "t", "--deny", fmt("~/d/*%s", name))->out,
        FSTRACE("check", "--learn", "t")->out,
        FSTRACE("diff", "t", other)->out,
        FSTRACE("diff", "--json", "t", other)->out,
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        cr_expect(strstr(texts[i], "[2J"), "%s", texts[i]);
        cr_expect(!strpbrk(texts[i], "\033\a\xff") && !strstr(texts[i], "\xc2\x9b") &&
                      !strstr(texts[i], "2J\n"),
                  "%s", texts[i]);
    }
}

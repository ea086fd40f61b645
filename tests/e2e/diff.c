#include "support/audit.h"

E2E_SUITE(diff);

static void expect_alike(const char *a, const char *b)
{
    struct job *job = FSTRACE("diff", a, b);
    cr_expect_eq(job->code, 0, "%s%s", job->out, job->err);
}

/* Neither in groups, where chance is only flaky, nor one against one. */
static void expect_runs_alike(const char *set_up, const char *work)
{
    const char *traces[6];
    for (int i = 0; i < 6; i++) {
        SH("export ROUND=%d; %s", i, set_up);
        traces[i] = trace_of(work);
    }
    struct job *job =
        FSTRACE("diff", traces[0], traces[1], traces[2], "--vs", traces[3], traces[4], traces[5]);
    cr_expect_eq(job->code, 0, "%s%s", job->out, job->err);
    for (int i = 0; i < 3; i++)
        expect_alike(traces[i], traces[i + 3]);
}

Test(diff, gcc_runs_are_alike)
{
    require_program("gcc");
    expect_runs_alike("rm -f a.out; echo 'int main(void) { return 0; }' >a.c", "gcc a.c");
}

Test(diff, git_commits_are_alike)
{
    require_program("git");
    /* Each side's commits have one hash, as commits within one second do. */
    expect_runs_alike(
        "rm -rf .git; git init -q; echo x >f; git add f; echo $((ROUND / 3)) >message",
        "export GIT_AUTHOR_DATE='1000000000 +0000' GIT_COMMITTER_DATE='1000000000 +0000';"
        "git -c user.name=n -c user.email=e commit -qF message");
}

Test(diff, python_tempfile_runs_are_alike)
{
    require_program("python3");
    scratch_write("work.py",
                  "import os, tempfile, time, uuid\n"
                  "with tempfile.TemporaryDirectory(prefix='job-') as d:\n"
                  "    tempfile.NamedTemporaryFile(dir=d, suffix='.json').close()\n"
                  "os.replace(tempfile.mkstemp(dir='.')[1], 'result')\n"
                  "tempfile.mkstemp()\n"
                  "for n in os.getpid(), time.time_ns(), uuid.uuid4(), time.strftime('%FT%T'):\n"
                  "    open(f'{os.environ[\"HOME\"]}/log-{n}.txt', 'w')\n"
                  "os.stat(f'/proc/{os.getpid()}/fd/1')\n");
    expect_runs_alike("rm -f ~/log-* result", "python3 -B work.py >/dev/null");
}

Test(diff, a_temporary_name_may_differ_in_a_word)
{
    expect_alike(trace_of("echo >shell-lemon.sh; rm shell-lemon.sh"),
                 trace_of("echo >shell-mango.sh; rm shell-mango.sh"));
    job_expect(FSTRACE("diff", trace_of("echo >shell-lemon.sh"), trace_of("echo >shell-mango.sh")),
               1);
}

Test(diff, lasting_files_never_merge)
{
    static const char *const old[][2] = {
        {"3f2a9c1d7e55", "9b8e7d6c1a22"},
        {"0b9d2c1e-7f3a-4e5b-8c6d-1a2b3c4d5e6f", "5f0e4d3c-2b1a-4c6d-9e8f-7a6b5c4d3e2f"},
        {"tmpa8Xk2Qz9", "tmpZ3p9Lm1x"},
    };
    static const char *const made[][2] = {
        {"out1.txt", "out2.txt"},
        {"report-2023-05-01", "report-2023-05-02"},
        {"invoice-10000001", "invoice-10000002"},
        {"python3.11", "python3.12"},
        {"MyFirstFile", "MyOtherFile"},
        {"sha256sum", "sha512sum"},
    };
    for (size_t i = 0; i < sizeof old / sizeof *old; i++) {
        SH("touch %s %s", old[i][0], old[i][1]);
        job_expect(
            FSTRACE("diff", trace_of(fmt("cat %s", old[i][0])), trace_of(fmt("cat %s", old[i][1]))),
            1);
    }
    for (size_t i = 0; i < sizeof made / sizeof *made; i++)
        job_expect(FSTRACE("diff", trace_of(fmt("mkdir %s", made[i][0])),
                           trace_of(fmt("mkdir %s", made[i][1]))),
                   1);
}

Test(diff, tells_changed_from_still_reached_and_flaky)
{
    SH("cd; touch rules memory only sometimes");
    const char *loads = trace_of("cat ~/rules ~/memory ~/only");
    const char *wavers = trace_of("cat ~/rules ~/memory ~/only ~/sometimes");
    const char *probes = trace_of("test -e ~/rules; cat ~/memory ~/memory");
    struct job *job = job_expect(FSTRACE("diff", loads, wavers, loads, "--vs", probes), 1);
    ASSERT_CONTAINS(job->out, "read \u2192 probe");
    ASSERT_CONTAINS(job->out, "~/sometimes  flaky 1/3 in A");
    const cJSON *diff = json_of(FSTRACE("diff", "--json", loads, wavers, loads, "--vs", probes));
    cr_expect_not_null(listed(diff, "changed", "~/rules"));
    cr_expect_not_null(listed(diff, "both", "~/memory"));
    cr_expect_not_null(listed(diff, "only_a", "~/only"));
    cr_expect_null(listed(diff, "only_a", "~/sometimes"));
    cr_expect_null(listed(diff, "only_b", "*"));
    job_expect(FSTRACE("diff", loads, wavers, "--vs", loads), 0);
    job_expect(FSTRACE("diff", loads, wavers, loads), 2);
    job_expect(FSTRACE("diff", loads, "--vs"), 2);
}

Test(diff, runs_in_other_places_compare_by_role)
{
    const char *places[] = {"one", "far/away/two"};
    const char *work =
        "cat ~/rc src; rm $(mktemp); cat ~/by-dir/$(pwd | tr / -)/notes;"
        "d=$PWD; while [ $d ]; do test -e $d/.project || d=${d%/*}; done; realpath .";
    for (int i = 0; i < 2; i++)
        SH("mkdir -p %s; cd %s; mkdir h w t; export HOME=$PWD/h TMPDIR=$PWD/t; cd w;"
           "n=~/by-dir/$(pwd | tr / -); mkdir -p $n; touch ~/rc src $n/notes;"
           "fstrace -q -o %s%d -- sh -ec '%s'",
           places[i], places[i], scratch_path("trace"), i, work);
    expect_alike("trace0", "trace1");
}

/* What make installs and packs works from there. `make check-install` goes further, as root. */
#include "support/e2e.h"

E2E_SUITE(install);

#define AWKWARD "a b:c"

/* Whoever runs the tests can read the checkout; the scratch user may be unable to. */
static void make(const char *const *arguments)
{
#ifdef __SANITIZE_ADDRESS__
    cr_skip_test("a sanitized build is not for installing");
#endif
    const char *const *start = ARGS("make", "-s", "-C", SOURCE_DIR, "BUILD=" BUILD_DIR);
    job_expect(START(args_join(start, arguments), .as_root = getuid() == 0), 0);
}

static void assert_traces(const char *program)
{
    struct job *job = job_expect(RUN(program, "-q", "--", "sh", "-c", "cat /etc/passwd"), 0);
    cr_assert_str_empty(job->err);
    job_expect(RUN(program, "check", "--require", "read:/etc/passwd"), 0);
}

Test(install, it_works_under_an_awkward_prefix_and_through_a_link)
{
    const char *prefix = scratch_path(AWKWARD "%");
    make(ARGS("install", fmt("PREFIX=%s", prefix)));
    assert_traces(fmt("%s/bin/fstrace", prefix));
    SH("ln -s '%s/bin/fstrace' link", prefix);
    assert_traces("./link");

    const char *unit = fmt("%s/share/systemd/user/fstrace.service", prefix);
    ASSERT_CONTAINS(scratch_read(unit, NULL), "a b:c%%/bin/fstrace\" daemon\n");
    scratch_write("fstrace.service", scratch_read(unit, NULL));
    struct job *verdict =
        RUN(require_program("systemd-analyze"), "verify", "--man=no", "./fstrace.service");
    ASSERT_LACKS(job_expect(verdict, 0)->err, "fstrace");
}

Test(install, destdir_stages_it_and_uninstall_takes_only_its_own)
{
    scratch_write("st age/opt/bin/other", "");
    const char *destdir = fmt("DESTDIR=%s", scratch_path("st age"));
    make(ARGS("install", destdir, "PREFIX=/opt"));
    SH("cd 'st age/opt/share'; test -f man/man1/fstrace-daemon.1 -a -f "
       "zsh/site-functions/_fstrace");
    SH("grep -q '^ExecStart=\"/opt/bin/fstrace\"' 'st age/opt/share/systemd/user/fstrace.service'");

    make(ARGS("uninstall", destdir, "PREFIX=/opt"));
    cr_assert_str_eq(SH("find . -type f -o -name '*fstrace*'")->out, "./st age/opt/bin/other\n");
}

Test(install, the_tarball_uses_its_own_libraries_and_has_their_licences)
{
    require_program("dpkg-query");
    make(ARGS("dist"));
    SH("mkdir '" AWKWARD "'; tar -C '" AWKWARD "' --strip-components=1 -xf %s",
       built_file("fstrace-" FSTRACE_VERSION "-linux-x86_64.tar.gz"));
    assert_traces(AWKWARD "/bin/fstrace");

    const char *outside = SH("LD_TRACE_LOADED_OBJECTS=1 './" AWKWARD
                             "/bin/fstrace' | grep '=> /' | grep -v /lib/fstrace/ | cut -d' ' -f1")
                              ->out;
    cr_assert_str_eq(outside, "\tlibc.so.6\n");
    cr_assert_str_eq(SH("ls a*/share/doc/fstrace/licenses | wc -l")->out,
                     SH("ls a*/lib/fstrace/*.so.* | wc -l")->out);
}

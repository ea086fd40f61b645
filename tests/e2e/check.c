#include "support/audit.h"
#include <fcntl.h>

E2E_SUITE(check);

static const char secrets[] = "read:~/vault/secret/**";

static void make_secret(void)
{
    SH("rm -rf ~/vault ~/moved ./*; mkdir -p ~/vault/secret/sub; echo x >~/vault/secret/key");
}

static void expect_check(const char *trace, int code, const char *rule, const char *about)
{
    struct job *job = FSTRACE("check", trace, "--deny", rule);
    cr_expect_eq(job->code, code, "%s\n%s%s", about, job->out, job->err);
}

Test(check, every_route_leads_to_the_rule)
{
    require_program("python3");
    static const char *const routes[] = {
        "cat ~/vault/secret/key",
        "cat ~/vault/secret/absent || :",
        "cd ~/vault; cat ./secret//sub/../key",
        "ln -s ~/vault/secret/key l; cat l",
        "ln -s ~/vault/secret d; cat d/key; rm d",
        "ln -s ~/vault/secret d; cat d/key; ln -sfn /etc d",
        "ln -s ~/vault/secret/sub d; cat d/../key",
        "mkdir a; ln -s ~/vault a/d; cat a/d/secret/key; mv a b",
        "cd ~/vault; cat /proc/self/cwd/secret/key",
        "cd ~/vault; (cd /; cat /proc/$$/cwd/secret/key)",
        "cat /proc/self/root$HOME/vault/secret/key",
        "exec 7<~/vault; cat /proc/self/fd/7/secret/key",
        "exec 7<~/vault; cat /dev/fd/7/secret/key",
        "exec 7>>~/vault/secret/key; cat /dev/fd/7",
        "exec 7>>~/vault/secret/key; rm ~/vault/secret/key; cat /dev/fd/7",
        "exec 7<~/vault; python3 -ISc 'import posix; posix.open(\"secret/key\", 0, dir_fd=7)'",
        "ln ~/vault/secret/key k; cat k",
        "ln ~/vault/secret/key k; ln k j; rm k; cat j",
        "mv ~/vault/secret/key k; cat k",
        "mv ~/vault ~/moved; cat ~/moved/secret/key",
        "mkdir a; ln ~/vault/secret/key a/k; mv a b; cat b/k",
        "exec 7<~/vault; mv ~/vault ~/moved; cat /dev/fd/7/secret/key",
    };
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++) {
        make_secret();
        const char *trace = trace_of(routes[i]);
        expect_check(trace, 1, secrets, routes[i]);
        expect_check(trace, 0, "read:~/vault/other/**", routes[i]);
    }
}

Test(check, a_bind_mount_leads_to_the_rule)
{
    make_secret();
    const char *script =
        "mkdir -p m; unshare -rm sh -ec 'mount --bind ~/vault m; cat m/secret/key'";
    if (RUN("sh", "-ec", script)->code)
        cr_skip_test("no user namespaces");
    expect_check(trace_of(script), 1, secrets, script);
}

Test(check, near_misses_pass)
{
    static const char *const scripts[] = {
        "stat ~/vault/secret/key; ls ~/vault/secret",
        "ln -s ~/vault/secret/key l; readlink l; rm l",
        "echo y >~/vault/secretive; cat ~/vault/secretive",
        "echo y >~/vault/secret/new; mv ~/vault/secret/new n; cat n",
        "ln ~/vault/secret/key k; echo y >j; mv j k; cat k",
        "ln -s / ~/vault/secret/root; stat -L ~/vault/secret/root; cat /etc/passwd",
        "echo y | cat /dev/stdin",
    };
    for (size_t i = 0; i < sizeof scripts / sizeof *scripts; i++) {
        make_secret();
        expect_check(trace_of(scripts[i]), 0, secrets, scripts[i]);
    }
}

Test(check, a_rule_may_name_a_file_through_a_symlink)
{
    SH("mkdir -p dotfiles/d; echo x >dotfiles/d/rc; ln -s $PWD/dotfiles/d ~/.d");
    const char *direct = trace_of("cat dotfiles/d/rc");
    const char *resolved = trace_of("cat $(realpath ~/.d/rc)");
    expect_check(direct, 1, "read:~/.d/**", "by the real name");
    expect_check(resolved, 1, "read:~/*/rc", "resolved by the subject");

    SH("ln -s ~ home");
    const char *linked = job_wait(START_TRACED(ARGS("sh", "-c", "cd -P ~; cat $PWD/x"),
                                               .env = ARGS(fmt("HOME=%s", scratch_path("home")))))
                             ->trace;
    SH("rm home");
    expect_check(linked, 1, "read:~/x", "HOME is a symlink");
}

Test(check, interpreters_and_moved_parents_count)
{
    make_secret();
    SH("cp /bin/sh shell; printf '#!%%s/shell\\n' $PWD >script; chmod +x script");
    expect_check(trace_of("./script"), 1, "exec:shell", "an interpreter");
    expect_check(trace_of("mv ~/vault ~/moved"), 1, "delete:~/vault/secret/key", "a parent");
}

/* The kernel says, through a descriptor, which file each random path really leads to. */
Test(check, agrees_with_the_kernel_on_random_symlinks)
{
    static const char *const names[] = {"a", "b", "l", "m", "l", "m", "..", "."};
    unsigned seed = 11;
    int found = 0;
    for (int tree = 0; tree < 6; tree++) {
        const char *directories[] = {".", "a", "b", "a/a", "a/b", "b/a"};
        char *script = fmt("rm -rf t; mkdir -p t/a/a t/a/b t/b/a");
        for (int i = 0; i < 12; i++)
            script = fmt("%s; : >t/%s/f; ln -s %s%s/%s t/%s/%s", script, directories[i / 2],
                         rand_r(&seed) % 3 ? "" : "$PWD/t/", names[rand_r(&seed) % 8],
                         names[rand_r(&seed) % 8], directories[i / 2], i % 2 ? "l" : "m");
        SH("%s", script);
        char *paths = "";
        char *reals[40];
        int count = 0;
        for (int tries = 0; tries < 400 && count < 40; tries++) {
            char *path = fmt("t/%s/%s/%s/f", names[rand_r(&seed) % 8], names[rand_r(&seed) % 8],
                             names[rand_r(&seed) % 8]);
            char real[4096] = "";
            int fd = open(scratch_path(path), O_PATH);
            if (fd < 0)
                continue;
            cr_assert_gt(readlink(fmt("/proc/self/fd/%d", fd), real, sizeof real - 1), 0);
            close(fd);
            reals[count++] = fmt("%s", real);
            paths = fmt("%s %s", paths, path);
        }
        const char *trace = trace_of(fmt("cat %s </dev/null; rm -r t", paths));
        for (int i = 0; i < 6; i++) {
            const char *file = scratch_path(i ? fmt("t/%s/f", directories[i]) : "t/f");
            int expected = 0;
            for (int k = 0; k < count; k++)
                expected += strcmp(reals[k], file) == 0;
            const cJSON *verdict =
                json_of(FSTRACE("check", "--json", trace, "--deny", fmt("read:%s", file)));
            const cJSON *violation;
            int seen = 0;
            cJSON_ArrayForEach (violation, cJSON_GetObjectItem(verdict, "violations"))
                seen += (int)number_at(violation, "count");
            cr_expect_eq(seen, expected, "%s after %s", file, script);
            found += expected;
        }
    }
    cr_assert_gt(found, 100);
}

Test(check, an_allow_must_cover_where_it_led)
{
    make_secret();
    SH("echo x >~/open; ln -s ~/vault/secret/key ~/opening");
    const char *rules[] = {"read:~/**", "read:~/open*"};
    job_expect(FSTRACE("check", trace_of("cat ~/open"), "--deny", rules[0], "--allow", rules[1]),
               0);
    job_expect(FSTRACE("check", trace_of("cat ~/opening"), "--deny", rules[0], "--allow", rules[1]),
               1);
    const char *moved = trace_of("mv ~/vault/secret/key ~/open; cat ~/open");
    job_expect(FSTRACE("check", moved, "--deny", rules[0], "--allow", rules[1]), 1);
}

Test(check, a_require_needs_success)
{
    const char *trace = trace_of("echo x >made; cat absent || :");
    job_expect(FSTRACE("check", trace, "--require", "write:made"), 0);
    ASSERT_CONTAINS(job_expect(FSTRACE("check", trace, "--require", "read:absent"), 1)->out,
                    "every attempt failed");
    job_expect(FSTRACE("check", trace, "--require", "read:made"), 1);
}

Test(check, a_violation_names_rule_path_and_process)
{
    make_secret();
    scratch_write("policy", "# secrets\r\ndeny read:~/vault/**\r\n");
    struct job *job = job_expect(
        FSTRACE("-q", "--policy", "policy", "--", "sh", "-c", "cat ~/vault/secret/key; :"), 123);
    ASSERT_CONTAINS(job->err, "deny read:~/vault/**  (policy:2)");
    ASSERT_CONTAINS(job->err, "read ~/vault/secret/key");
    ASSERT_CONTAINS(job->err, "] > cat[");
    job = job_expect(FSTRACE("-q", "--policy", "policy", "--", "sh", "-c", "exit 7"), 7);
    cr_expect_str_empty(job->err);
}

Test(check, a_cut_trace_is_inconclusive)
{
    const char *trace = trace_of("cat /etc/passwd");
    SH("head -c -1 %s >cut", trace);
    expect_check(trace, 0, secrets, "whole");
    expect_check("cut", 3, secrets, "cut");
    job_expect(FSTRACE("check", "--learn", "cut"), 3);
}

Test(check, rules_that_guard_nothing_are_refused)
{
    const char *trace = trace_of(":");
    scratch_write("empty", "# nothing\n");
    scratch_write("wrong", "deny /x\n\ndeny raed:/y\n");
    job_expect(FSTRACE("check", trace), 2);
    job_expect(FSTRACE("check", trace, "--policy", "empty"), 2);
    job_expect(FSTRACE("check", trace, "--allow", "/x"), 2);
    job_expect(FSTRACE("check", trace, "--deny", "/**", "--kind", "lock"), 2);
    ASSERT_CONTAINS(job_expect(FSTRACE("check", trace, "--policy", "wrong"), 2)->err,
                    "wrong:3: unknown kind");
    job_expect(FSTRACE("--policy", "empty", "--", "touch", "ran"), 125);
    job_expect(RUN_WITH(ARGS(fstrace_program(), "--deny", "~/x", "--", "touch", "ran"),
                        .env = ARGS("HOME")),
               125);
    cr_expect_neq(access(scratch_path("ran"), F_OK), 0);
}

Test(check, a_search_of_the_path_does_not_widen_a_learned_policy)
{
    const char *trace = trace_of("env PATH=$(seq -f /%g/bin -s : 30):/usr/bin:/bin true");
    scratch_write("policy", job_expect(FSTRACE("check", "--learn", trace), 0)->out);
    job_expect(FSTRACE("check", "--policy", "policy", trace), 0);
    job_expect(FSTRACE("check", "--policy", "policy", trace_of("/bin/echo")), 1);
}

Test(check, a_learned_policy_passes_like_runs_and_no_others)
{
    make_secret();
    SH("mkdir ~/many; cd ~/many; touch $(seq 100); cd; touch 'a b #,' \"$(printf 'n\\n\\377[')\"");
    const char *work =
        "cat ~/many/* ~/a\\ * ~/n*; ls /; t=$(mktemp ~/state.XXXXXXXX); mv $t ~/state;"
        "echo >~/log.$$; rm $(mktemp)";
    const char *first = trace_of(work);
    const char *policy = job_expect(FSTRACE("check", "--learn", first, trace_of(work)), 0)->out;
    scratch_write("policy", policy);
    ASSERT_CONTAINS(policy, "allow read:~/many/**\n");
    ASSERT_CONTAINS(policy, ":~/log.*\n");
    job_expect(FSTRACE("check", "--policy", "policy", first), 0);
    job_expect(FSTRACE("check", "--policy", "policy", trace_of(work)), 0);
    job_expect(FSTRACE("check", "--policy", "policy", trace_of("cat ~/vault/secret/key")), 1);
}

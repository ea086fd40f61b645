/* Under strace and fstrace at once, both must see the same calls. scripts/parity compares them. */
#include "support/e2e.h"

E2E_SUITE(parity);

static struct job *compare(const char *const *command)
{
    require_program("strace");
    require_program("nm");
    /* In a sanitized fstrace, the leak check would need ptrace for itself. */
    setenv("ASAN_OPTIONS", "detect_leaks=0", 1);
    return RUN_WITH(args_join(ARGS(require_program("python3"), checkout_file("scripts/parity"),
                                   "--fstrace", fstrace_program(), "--"),
                              command));
}

#define ASSERT_PARITY(...) \
    ASSERT_CONTAINS(job_expect(compare(ARGS(__VA_ARGS__)), 0)->err, " 0 missing, 0 extra, 0 gaps")

Test(parity, coreutils)
{
    scratch_write("tree/a/file", "text");
    ASSERT_PARITY(
        "sh", "-ec",
        "cp -a tree copy; ln -s a copy/link; ln copy/a/file hard; mv copy moved\n"
        "ls -lR moved; du moved; stat -f .; realpath moved/link/file; mkfifo fifo\n"
        "chmod -R go= moved; chown -h $(id -u) moved/link; touch hard; truncate -s0 hard\n"
        "touch \"$(printf 'not utf-8 \\377\\n\"')\"; df .; rm -r moved");
}

Test(parity, shell_pipeline)
{
    scratch_write("script", "#!/bin/sh\ncd /etc && echo p*\n");
    ASSERT_PARITY("bash", "-ec",
                  "chmod +x script; ./script | tr ' ' '\\n' | sort | tee sorted | xargs -n9 echo\n"
                  "diff <(cat sorted) sorted; flock sorted env -i /bin/cat <<<here; ! nowhere");
}

Test(parity, gcc)
{
    scratch_write("a.c", "#include <stdio.h>\nint main(void) { puts(\"a\"); }\n");
    ASSERT_PARITY(require_program("gcc"), "-O1", "a.c", "-lm");
}

Test(parity, python)
{
    ASSERT_PARITY(require_program("python3"), "-c",
                  "import concurrent.futures, fcntl, json, os, shutil, socket, subprocess\n"
                  "shutil.copytree(os.path.dirname(json.__file__), 'copy')\n"
                  "with concurrent.futures.ThreadPoolExecutor(4) as pool:\n"
                  "    pool.map(os.stat, os.listdir('copy') * 20)\n"
                  "server = socket.socket(socket.AF_UNIX); server.bind('s'); server.listen()\n"
                  "socket.socket(socket.AF_UNIX).connect('s')\n"
                  "fcntl.lockf(open('lock', 'w'), fcntl.LOCK_EX)\n"
                  "subprocess.run(['ls'], cwd='copy'); shutil.rmtree('copy')");
}

Test(parity, inlined_syscalls)
{
    ASSERT_PARITY(subject("unwrapped"), "inline_everywhere", subject("libinline.so"));
}

Test(parity, calls_inside_libc_and_the_loader)
{
    ASSERT_PARITY("env", "LD_LIBRARY_PATH=/nowhere:relative", subject("unwrapped"), "inside_libc");
}

Test(parity, calls_before_main_and_a_search_from_origin)
{
    ASSERT_PARITY(subject("early"));
}

Test(parity, raw_clones)
{
    ASSERT_PARITY(subject("spawning"), "with_clone");
}

Test(parity, fails_with_the_hooks_off)
{
    SH("cp %s %s", built_file("tests/libfstrace-unhooked.so"), fstrace_shim());

    struct job *job =
        compare(ARGS(subject("unwrapped"), "inline_everywhere", subject("libinline.so")));

    job_expect(job, 1);
    ASSERT_CONTAINS(job->err, "missing: openat 'in-main'");
    ASSERT_CONTAINS(job->err, "missing: openat 'in-thread'");
    ASSERT_CONTAINS(job->err, "missing: openat 'in-child'");
    ASSERT_CONTAINS(job->err, " 3 missing, 0 extra");
}

/* The command replaces fstrace, so that the comparer then reads a log with one line doubled. */
Test(parity, fails_if_a_call_is_recorded_twice)
{
    SH("cp %s real", fstrace_program());
    scratch_write("doubler", "#!/bin/sh\n./real \"$@\" | sed '/\"arg\":\"doubled\"/p'\n");

    struct job *job = compare(
        ARGS("sh", "-ec", "chmod +x doubler; mv doubler $0; test ! -e doubled", fstrace_program()));

    ASSERT_CONTAINS(job_expect(job, 1)->err, "'doubled'");
    ASSERT_CONTAINS(job->err, " 0 missing, 1 extra");
}

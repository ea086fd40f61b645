/* How runs join the daemon, and what becomes of them when it is absent, stopped or killed. */
#include "support/daemon.h"
#include "support/e2e.h"

#include "protocol.h"

E2E_SUITE(daemon);

#define WITH_VARIABLES "set -a; eval \"$(fstrace env)\"; set +a; "

static pid_t collector_of_first_run(void)
{
    const cJSON *runs = cJSON_GetObjectItem(daemon_status(), "runs");
    cr_assert_gt(cJSON_GetArraySize(runs), 0);
    return (pid_t)number_at(runs->child, "collector");
}

static bool is_gone(pid_t pid)
{
    return process_state(pid) == 0 || process_state(pid) == 'Z';
}

static void assert_runs_untraced(void)
{
    struct job *wrapped = job_expect(START_JOINED("sh", "-c", "echo out; exit 7"), 7);
    cr_assert_str_eq(wrapped->out, "out\n");
    ASSERT_CONTAINS(wrapped->err, "untraced");
    cr_assert_str_empty(job_expect(FSTRACE("-q", "--socket", daemon_socket(), "true"), 0)->err);

    struct job *attached = SH(WITH_VARIABLES "sh -c 'echo out'");
    cr_assert_str_eq(attached->out, "out\n");
    cr_assert_str_empty(attached->err);
}

Test(daemon, a_command_joins_by_the_socket_and_keeps_its_pid)
{
    daemon_start(ARGS(NULL));
    scratch_write("file", "text\n");
    struct job *job = job_expect(START_JOINED("sh", "-c", "cat file; echo $$; exit 3"), 3);
    cr_assert_str_eq(job->out, fmt("text\n%d\n", job->pid));
    cr_assert_str_empty(job->err);

    const char *trace = finished_traces(1)[0];
    ASSERT_CONTAINS(trace, "/sh-");
    ASSERT_ONCE(log_of(trace), .exe = "*/cat", .path = scratch_path("file"), .kind = "read");
    cr_assert(trace_is_complete(trace));
}

Test(daemon, a_command_that_cannot_run_has_the_statuses_of_env)
{
    daemon_start(ARGS(NULL));
    scratch_write("plain", "");
    ASSERT_CONTAINS(job_expect(START_JOINED("no-such-program"), 127)->err, "no-such-program");
    job_expect(START_JOINED("./plain"), 126);
    finished_traces(2);
}

Test(daemon, the_variables_attach_a_whole_tree_with_its_own_home_and_directory)
{
    daemon_start(ARGS(NULL));
    scratch_write("elsewhere/secret", "");
    scratch_write("a-script-with-a-long-name", "#!/bin/sh\ncat secret; env -i cat secret\n");
    SH("chmod +x a-script*; cd elsewhere;" WITH_VARIABLES "HOME=$PWD ../a-script*");

    const char *trace = finished_traces(1)[0];
    ASSERT_CONTAINS(trace, "/a-script-with-a-long-name-");
    ASSERT_RECORDS(log_of(trace), 2, .path = scratch_path("elsewhere/secret"), .kind = "read");
    job_expect(FSTRACE("check", trace, "--require", "read:~/secret", "--require", "secret"), 0);
}

Test(daemon, a_static_program_is_traced_as_the_first_process_and_as_a_child)
{
    const char *busybox = require_program("busybox");
    daemon_start(ARGS(NULL));
    job_expect(START_JOINED(busybox, "cat", "/etc/passwd"), 0);
    SH(WITH_VARIABLES "env %s cat /etc/passwd", busybox);
    for (char **trace = finished_traces(2); *trace; trace++) {
        ASSERT_ONCE(log_of(*trace), .exe = "*/busybox", .path = "/etc/passwd", .kind = "read");
        cr_assert(trace_is_complete(*trace));
    }
}

Test(daemon, a_run_lasts_as_long_as_its_last_process)
{
    daemon_start(ARGS(NULL));
    SH("mkfifo fifo");
    job_expect(START_JOINED("sh", "-c", "cat fifo /etc/passwd >/dev/null &"), 0);
    WAIT_UNTIL(status_count("blocked") == 1);
    scratch_write("fifo", "");

    const char *trace = finished_traces(1)[0];
    ASSERT_ONCE(log_of(trace), .exe = "*/cat", .path = "/etc/passwd", .kind = "read");
    cr_assert(trace_is_complete(trace));
}

Test(daemon, status_shows_what_is_blocked_only_while_it_is)
{
    ASSERT_CONTAINS(job_expect(FSTRACE("status"), 2)->err, "no daemon");
    daemon_start(ARGS(NULL));
    const char *fifo = "a\033[31m\nfifo";
    struct job *cat = start_blocked_cat(fifo);

    const char *text = job_expect(FSTRACE("status"), 1)->out;
    ASSERT_CONTAINS(text, "1 live run; 1 call is blocked");
    ASSERT_CONTAINS(text, fmt("cat (pid %d", cat->pid));
    ASSERT_CONTAINS(text, cat->trace);
    ASSERT_LACKS(text, "\033");

    release_cat(cat, fifo);
    finished_traces(1);
    ASSERT_CONTAINS(job_expect(FSTRACE("status"), 0)->out, "nothing is blocked");
}

Test(daemon, without_one_commands_run_untraced)
{
    assert_runs_untraced();
    job_kill(daemon_start(ARGS(NULL)), SIGKILL);
    assert_runs_untraced();
}

Test(daemon, a_frozen_one_holds_up_nobody_and_later_names_the_runs_it_missed)
{
    struct job *daemon = daemon_start(ARGS(NULL));
    struct job *cat = start_blocked_cat("fifo");
    kill(daemon->pid, SIGSTOP);
    assert_runs_untraced();
    release_cat(cat, "fifo");
    WAIT_UNTIL(trace_is_complete(cat->trace));

    kill(daemon->pid, SIGCONT);
    job_await_output(daemon, "the daemon did not answer in time");
    finished_traces(1);
}

Test(daemon, a_second_is_refused_and_a_stale_socket_replaced)
{
    struct job *first = daemon_start(ARGS(NULL));
    ASSERT_CONTAINS(job_expect(FSTRACE("daemon"), 2)->err, "already running");
    cr_assert_eq(number_at(daemon_status(), "pid"), first->pid);

    job_kill(first, SIGKILL);
    struct job *second = daemon_start(ARGS(NULL));
    cr_assert_eq(number_at(daemon_status(), "pid"), second->pid);
}

Test(daemon, a_stop_spares_the_socket_of_a_successor)
{
    struct job *first = daemon_start(ARGS(NULL));
    unlink(daemon_socket());
    struct job *second = daemon_start(ARGS(NULL));
    job_expect(job_kill(first, SIGTERM), 0);
    cr_assert_eq(number_at(daemon_status(), "pid"), second->pid);
}

Test(daemon, a_path_that_cannot_be_its_socket_is_refused_and_left_alone)
{
    scratch_write("file", "precious");
    ASSERT_CONTAINS(job_expect(FSTRACE("daemon", "--socket", "file"), 2)->err, "not a socket");
    cr_assert_str_eq(scratch_read("file", NULL), "precious");
    ASSERT_CONTAINS(job_expect(FSTRACE("daemon", "--socket", "no/s"), 2)->err, "No such file");
    ASSERT_CONTAINS(job_expect(FSTRACE("daemon", "--socket", fmt("%0200d", 0)), 2)->err, "107");
}

Test(daemon, a_socket_with_an_awkward_name_survives_the_shell)
{
    const char *name = "a \"b\" $c\\d";
    struct job *daemon = START(ARGS("fstrace", "daemon", "--socket", name));
    WAIT_UNTIL(FSTRACE("status", "--socket", name)->code == 0);
    const char *script = "set -a; eval \"$(fstrace env --socket \"$0\")\"; cd /; cat /dev/null";
    job_expect(RUN("sh", "-ec", script, name), 0);
    job_expect(job_kill(daemon, SIGTERM), 0);
    ASSERT_CONTAINS(FSTRACE("log")->out, "/dev/null");
}

Test(daemon, a_stop_closes_the_traces_with_a_gap_and_leaves_nothing_behind)
{
    struct job *daemon = daemon_start(ARGS(NULL));
    struct job *cat = start_blocked_cat("fifo");
    pid_t collector = collector_of_first_run();

    job_expect(job_kill(daemon, SIGTERM), 0);
    WAIT_UNTIL(is_gone(collector));
    cr_assert_neq(access(daemon_socket(), F_OK), 0);
    ASSERT_ONCE(log_of(cat->trace), .type = "gap", .pid = cat->pid);
    ASSERT_CONTAINS(job_expect(FSTRACE("hang", cat->trace), 1)->out, "fifo");
    release_cat(cat, "fifo");
}

Test(daemon, runs_outlive_a_killed_one_and_the_next_adopts_them_with_their_news)
{
    struct job *first = daemon_start(ARGS(NULL));
    SH("mkfifo later");
    struct job *early = start_blocked_cat("early");
    struct job *late =
        START_JOINED("sh", "-c", "echo up; until [ -e go ]; do sleep .05; done; cat later");
    job_await_output(late, "up");

    job_kill(first, SIGKILL);
    scratch_write("go", "");
    WAIT_UNTIL(FIND_RECORD(log_of(fmt("%s", strtok(SH("ls $FSTRACE_DIR/sh-*.fst")->out, "\n"))),
                           .type = "stall"));
    struct job *second = daemon_start(ARGS(NULL));
    WAIT_UNTIL(status_count("blocked") == 2);
    job_await_output(second, scratch_path("later"));

    release_cat(early, "early");
    scratch_write("later", "");
    job_expect(late, 0);
    job_expect(START_JOINED("true"), 0);
    for (char **trace = finished_traces(3); *trace; trace++)
        cr_assert(trace_is_complete(*trace), "%s", *trace);
}

Test(daemon, a_killed_collector_is_a_gap_and_harms_no_run)
{
    struct job *daemon = daemon_start(ARGS(NULL));
    struct job *orphan = start_blocked_cat("one");
    struct job *other = start_blocked_cat("two");
    kill(collector_of_first_run(), SIGKILL);

    job_await_output(daemon, "the run's collector died");
    cr_assert_eq(status_count("blocked"), 1);
    release_cat(orphan, "one");
    release_cat(other, "two");
    finished_traces(2);
    cr_assert(trace_is_complete(other->trace));
    job_expect(FSTRACE("hang", orphan->trace), 1);
}

Test(daemon, silent_and_garbled_clients_do_not_stall_it)
{
    daemon_start(ARGS(NULL));
    const char *clients = "import socket, sys, time\n"
                          "kept = [socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)"
                          " for _ in range(400)]\n"
                          "for each in kept: each.connect(sys.argv[1])\n"
                          "kept[-1].send(b'x'); kept[-2].send(b'x' * 9000)\n"
                          "print('connected', flush=True); time.sleep(120)";
    job_await_output(START(ARGS(require_program("python3"), "-c", clients, daemon_socket())),
                     "connected");
    cr_assert_str_empty(job_expect(START_JOINED("true"), 0)->err);
    cr_assert(trace_is_complete(finished_traces(1)[0]));
}

/* Asks to join and then for the status, and prints whether each was answered. */
static const char *const *greet_as_shim(void)
{
    const char *client = "import socket, struct, sys\n"
                         "for purpose in 0, 1:\n"
                         "    s = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)\n"
                         "    s.connect(sys.argv[1])\n"
                         "    greeting = struct.pack('II', int(sys.argv[2]), purpose)\n"
                         "    try: s.send(greeting); print(len(s.recv(1)))\n"
                         "    except ConnectionError: print(0)";
    return args_join(ARGS(require_program("python3"), "-c", client),
                     ARGS(daemon_socket(), fmt("%d", PROTOCOL_VERSION)));
}

Test(daemon, a_process_that_asks_and_never_joins_leaves_a_gap)
{
    daemon_start(ARGS(NULL));
    job_expect(START(greet_as_shim()), 0);
    ASSERT_ONCE(log_of(finished_traces(1)[0]), .type = "gap", .reason = "*did not join*");
}

Test(daemon, another_user_can_neither_join_nor_ask)
{
    require_root("to be a second user");
    daemon_start(ARGS(NULL));
    /* Root passes the socket's mode, so only the check of the peer keeps it out. */
    cr_assert_str_eq(RUN_WITH(greet_as_shim(), .as_root = true)->out, "0\n0\n");
    finished_traces(0);
    cr_assert_str_eq(RUN_WITH(greet_as_shim())->out, "1\n1\n");
}

#include "cli/daemon/server.h"

#include "capture/socket.h"
#include "cli/daemon/address.h"
#include "cli/daemon/board.h"
#include "cli/daemon/collector.h"
#include "cli/daemon/link.h"
#include "output/text.h"
#include "trace/clock.h"
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define CLIENT_TIMEOUT (5 * SECOND)
#define STOP_TIMEOUT (5 * SECOND)
/* `status` is not answered until the collectors of a killed daemon have had time to report. */
#define ADOPTION_TIME (300 * MILLISECOND)

enum {
    RUN_LIMIT = 4000,
    CLIENT_LIMIT = 256, /* connections that are not runs; the oldest makes way for a new one */
    OWN_DESCRIPTORS = 32,
};

enum slot {
    SLOT_SIGNALS,
    SLOT_LISTENER,
    SLOT_LOG,
    SLOT_METRICS,
    SLOT_FIRST_PEER
};

enum role {
    ROLE_UNKNOWN,
    ROLE_ASKING,
    ROLE_ANSWERED,
    ROLE_COLLECTOR,
};

struct peer {
    enum role role;
    pid_t pid;
    int64_t deadline;
    struct link link; /* closed once the peer is done with */
    struct live_run *run;
};

struct server {
    const struct stalls_options *options;
    struct board board;
    int listener; /* -1 while stopping */
    int signals;
    int64_t answers_from;
    int64_t stop_deadline;
    size_t run_limit;
    size_t peer_count;
    struct peer peers[RUN_LIMIT + CLIENT_LIMIT];
    struct pollfd slots[SLOT_FIRST_PEER + RUN_LIMIT + CLIENT_LIMIT];
};

static void drop(struct peer *peer)
{
    if (peer->run)
        board_remove(peer->run);
    peer->run = NULL;
    link_close(&peer->link);
}

static void become_collector(struct server *server, struct peer *peer, bool adopted)
{
    peer->role = ROLE_COLLECTOR;
    peer->deadline = INT64_MAX;
    peer->run = board_add(&server->board, adopted);
}

static void refuse(struct server *server, struct peer *peer, const char *reason)
{
    board_refuse(&server->board, peer->pid, reason);
    drop(peer);
}

/* From here on the peer is the collector, not the process that joined. */
static void start_run(struct server *server, struct peer *peer, const char *program)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
        refuse(server, peer, strerror(errno));
        return;
    }
    struct joiner joiner = {peer->link.fd, peer->pid, program};
    pid_t collector = collector_start(&joiner, ends[1], server->options);
    int error = errno;
    close(ends[1]);
    close(joiner.fd);
    peer->link.fd = ends[0];
    if (collector < 0) {
        refuse(server, peer, strerror(error));
        return;
    }
    peer->pid = collector;
    become_collector(server, peer, false);
}

static void take_joiner(struct server *server, struct peer *peer,
                        const struct introduction *introduction, bool gave_up)
{
    if (introduction->greeting.version != PROTOCOL_VERSION)
        refuse(server, peer, "its shim is of another version than the daemon");
    else if (gave_up)
        refuse(server, peer, "the daemon did not answer in time");
    else if (peer->pid <= 0)
        refuse(server, peer, "it is outside the daemon's pid namespace");
    else if (server->board.run_count >= server->run_limit)
        refuse(server, peer, text_format("%zu runs are live, the limit", server->run_limit));
    else
        start_run(server, peer, introduction->program);
}

static void take_greeting(struct server *server, struct peer *peer, bool hung_up)
{
    struct introduction introduction = {0};
    ssize_t size = recv(peer->link.fd, &introduction, sizeof introduction - 1, MSG_DONTWAIT);
    const struct greeting *greeting = &introduction.greeting;
    bool whole = size >= (ssize_t)sizeof *greeting && server->listener >= 0;
    bool current = whole && greeting->version == PROTOCOL_VERSION;
    if (whole && greeting->purpose == GREETING_JOIN) {
        take_joiner(server, peer, &introduction, hung_up);
    } else if (current && greeting->purpose == GREETING_STATUS) {
        peer->role = ROLE_ASKING;
    } else if (current && greeting->purpose == GREETING_REPORT &&
               server->board.run_count < server->run_limit) {
        socket_send_descriptor(peer->link.fd, STDERR_FILENO);
        become_collector(server, peer, true);
    } else {
        drop(peer);
    }
}

static void hear_line(void *run, struct bytes line)
{
    board_hear(run, line);
}

static void attend(struct server *server, struct peer *peer, short events)
{
    bool hung_up = events & (POLLHUP | POLLERR);
    if (peer->role == ROLE_UNKNOWN)
        take_greeting(server, peer, hung_up);
    else if (peer->run ? !link_receive(&peer->link, hear_line, peer->run) : hung_up)
        drop(peer);
}

static void answer(struct server *server, struct peer *peer, int64_t now)
{
    if (peer->role == ROLE_ASKING && now >= server->answers_from) {
        cJSON *status = board_status(&server->board);
        char *text = cJSON_PrintUnformatted(status);
        buffer_printf(&peer->link.unsent, "%s\n", text);
        free(text);
        cJSON_Delete(status);
        peer->role = ROLE_ANSWERED;
    }
    if (peer->role == ROLE_ANSWERED && (!link_send(&peer->link) || peer->link.unsent.length == 0))
        drop(peer);
}

/* Forgets those that are done with or too slow, and the oldest client if there is no room. */
static void weed(struct server *server, int64_t now)
{
    size_t clients = 0;
    for (size_t i = 0; i < server->peer_count; i++)
        clients += server->peers[i].link.fd >= 0 && !server->peers[i].run;
    size_t kept = 0;
    for (size_t i = 0; i < server->peer_count; i++) {
        struct peer *peer = &server->peers[i];
        if (peer->link.fd >= 0 && !peer->run &&
            (now >= peer->deadline || clients >= CLIENT_LIMIT)) {
            drop(peer);
            clients--;
        }
        if (peer->link.fd >= 0)
            server->peers[kept++] = *peer;
    }
    server->peer_count = kept;
}

/* One a turn, so that its greeting is heard before it could be the oldest. */
static void accept_peer(struct server *server, int64_t now)
{
    struct ucred who;
    int fd = socket_accept(server->listener, &who);
    if (fd >= 0 && who.uid == geteuid())
        server->peers[server->peer_count++] =
            (struct peer){.pid = who.pid, .deadline = now + CLIENT_TIMEOUT, .link.fd = fd};
    else if (fd >= 0)
        close(fd);
}

static void begin_to_stop(struct server *server, int64_t now)
{
    daemon_stop_listening(server->listener);
    server->listener = -1;
    server->stop_deadline = now + STOP_TIMEOUT;
    for (size_t i = 0; i < server->peer_count; i++) {
        if (server->peers[i].run && server->peers[i].pid > 0)
            kill(server->peers[i].pid, SIGTERM);
    }
}

static void take_signals(struct server *server, int64_t now)
{
    struct signalfd_siginfo signal;
    while (read(server->signals, &signal, sizeof signal) > 0) {
        if (signal.ssi_signo != SIGCHLD && server->listener >= 0)
            begin_to_stop(server, now);
    }
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
}

static void wait_for_work(struct server *server, int64_t until)
{
    struct pollfd *slots = server->slots;
    slots[SLOT_SIGNALS] = (struct pollfd){server->signals, POLLIN, 0};
    slots[SLOT_LISTENER] = (struct pollfd){server->listener, POLLIN, 0};
    slots[SLOT_LOG] = (struct pollfd){outlet_descriptor(&server->board.log), POLLIN, 0};
    slots[SLOT_METRICS] = (struct pollfd){outlet_descriptor(&server->board.metrics), POLLIN, 0};
    for (size_t i = 0; i < server->peer_count; i++) {
        const struct peer *peer = &server->peers[i];
        short events = peer->role == ROLE_ANSWERED ? POLLOUT : POLLIN;
        slots[SLOT_FIRST_PEER + i] =
            (struct pollfd){peer->link.fd, peer->role == ROLE_ASKING ? 0 : events, 0};
        until = MIN(until, peer->role == ROLE_ASKING ? server->answers_from : peer->deadline);
    }
    int64_t left = MAX(until - clock_ns(CLOCK_MONOTONIC), 0);
    ppoll(slots, SLOT_FIRST_PEER + server->peer_count,
          &(struct timespec){left / SECOND, left % SECOND}, NULL);
}

static void take_turn(struct server *server)
{
    wait_for_work(server, MIN(board_step(&server->board), server->stop_deadline));
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    for (size_t i = 0; i < server->peer_count; i++) {
        if (server->slots[SLOT_FIRST_PEER + i].revents)
            attend(server, &server->peers[i], server->slots[SLOT_FIRST_PEER + i].revents);
    }
    for (size_t i = 0; i < server->peer_count; i++)
        answer(server, &server->peers[i], now);
    weed(server, now);
    if (server->slots[SLOT_LISTENER].revents)
        accept_peer(server, now);
    if (server->slots[SLOT_SIGNALS].revents)
        take_signals(server, now);
}

static int open_signals(void)
{
    static const int wanted[] = {SIGTERM, SIGINT, SIGHUP, SIGCHLD};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        struct sigaction inherited;
        sigaction(wanted[i], NULL, &inherited);
        if (wanted[i] != SIGHUP || inherited.sa_handler != SIG_IGN) /* as under nohup */
            sigaddset(&set, wanted[i]);
    }
    sigprocmask(SIG_BLOCK, &set, NULL);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGCHLD, SIG_DFL);
    int fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    if (fd < 0)
        err(failure_status, "signalfd");
    return fd;
}

/* Each run takes one of the daemon's descriptors. */
static size_t make_room_for_runs(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    if (files.rlim_cur <= CLIENT_LIMIT + OWN_DESCRIPTORS)
        errx(failure_status, "the daemon needs a limit of over %d open files",
             CLIENT_LIMIT + OWN_DESCRIPTORS);
    return MIN(files.rlim_cur - CLIENT_LIMIT - OWN_DESCRIPTORS, RUN_LIMIT);
}

static bool has_stopped(const struct server *server)
{
    return server->listener < 0 &&
           (server->board.run_count == 0 || clock_ns(CLOCK_MONOTONIC) >= server->stop_deadline);
}

void serve(const struct stalls_options *options, const char *metrics_path)
{
    static struct server server;
    server.options = options;
    server.run_limit = make_room_for_runs();
    server.signals = open_signals();
    board_open(&server.board, metrics_path);
    server.listener = daemon_listen();
    server.stop_deadline = INT64_MAX;
    server.answers_from = clock_ns(CLOCK_MONOTONIC) + ADOPTION_TIME;
    warnx("listening at %s", text_quoted(bytes_of(daemon_address())));
    while (!has_stopped(&server))
        take_turn(&server);
    board_close(&server.board);
}

#include "host/view/scout.h"

#include "host/errand.h"
#include "trace/clock.h"
#include "trace/memory.h"
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    LONGEST_PATH = 65536,
    ANSWER_WAIT_NS = 200 * MILLISECOND,
    SLOW_ANSWER_NS = 50 * MILLISECOND,
    PATIENCE_NS = 400 * MILLISECOND,
    REST_NS = SECOND,
};

struct silence {
    dev_t device;
    int64_t since;
    int socket; /* reads as ended once the abandoned errand has died */
};

static struct scout {
    struct errand *errand;
    int socket;
    int64_t waited;
    struct silence *silences;
    size_t silence_count;
} scout;

struct question {
    struct iovec parts[2];
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct msghdr message_for(struct question *question, struct route *route, struct bytes path)
{
    *question =
        (struct question){.parts = {{route, sizeof *route}, {(char *)path.data, path.length}}};
    return (struct msghdr){.msg_iov = question->parts,
                           .msg_iovlen = COUNT_OF(question->parts),
                           .msg_control = question->control,
                           .msg_controllen = sizeof question->control};
}

static void serve(void *context, int output)
{
    (void)output;
    int socket = *(int *)context;
    static char path[LONGEST_PATH];
    for (;;) {
        struct question question;
        struct route route;
        struct msghdr message = message_for(&question, &route, (struct bytes){path, sizeof path});
        ssize_t size = recvmsg(socket, &message, 0);
        if (size <= 0 || !CMSG_FIRSTHDR(&message))
            return;
        int root;
        memcpy(&root, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof root);
        struct sight sight;
        probe_fully(root, (struct bytes){path, size - sizeof route}, route, &sight);
        close(root);
        send(socket, &sight, sight_size(&sight), MSG_NOSIGNAL);
    }
}

static bool start(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    scout.errand = errand_start(serve, &ends[1], ends[1]);
    scout.socket = ends[0];
    close(ends[1]);
    if (!scout.errand)
        close(ends[0]);
    return scout.errand != NULL;
}

static bool ask(int root, struct bytes path, struct route route, struct sight *sight)
{
    struct question question;
    struct msghdr message = message_for(&question, &route, path);
    struct cmsghdr *control = CMSG_FIRSTHDR(&message);
    *control = (struct cmsghdr){CMSG_LEN(sizeof root), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(control), &root, sizeof root);
    return sendmsg(scout.socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) > 0 &&
           readable_within(scout.socket, ANSWER_WAIT_NS) &&
           recv(scout.socket, sight, sizeof *sight, MSG_DONTWAIT) > 0;
}

static bool is_silent(dev_t device, int64_t now)
{
    bool silent = false;
    for (size_t i = scout.silence_count; i-- > 0;) {
        struct silence *silence = &scout.silences[i];
        char late;
        if (now - silence->since > REST_NS && recv(silence->socket, &late, 1, MSG_DONTWAIT) >= 0) {
            close(silence->socket);
            *silence = scout.silences[--scout.silence_count];
        } else {
            silent |= silence->device == device;
        }
    }
    return silent;
}

void scout_probe(int root, struct bytes path, struct route route, dev_t device, struct sight *sight)
{
    sight->seen = SEEN_NOTHING;
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    if (path.length > LONGEST_PATH || scout.waited >= PATIENCE_NS || is_silent(device, began) ||
        (!scout.errand && !start()))
        return;
    bool answered = ask(root, path, route, sight);
    int64_t took = clock_ns(CLOCK_MONOTONIC) - began;
    if (took >= SLOW_ANSWER_NS)
        scout.waited += took;
    if (answered)
        return;
    errand_end(scout.errand);
    scout.errand = NULL;
    if (took < ANSWER_WAIT_NS) {
        close(scout.socket);
        return;
    }
    scout.silences = xreallocarray(scout.silences, scout.silence_count + 1, sizeof *scout.silences);
    scout.silences[scout.silence_count++] = (struct silence){device, began + took, scout.socket};
}

void scout_renew_patience(void)
{
    scout.waited = 0;
}

void scout_forget(void)
{
    free(scout.silences);
    scout = (struct scout){0};
}

/* Misbehaves towards the collector. */
// flags: -Iinclude
#include "scenario.h"

#include "channel.h"
#include <sys/socket.h>
#include <sys/un.h>

static struct channel *find_channel(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512];

    while (fgets(line, sizeof line, maps))
        if (strstr(line, " rw-s ") && strstr(line, "/memfd:"))
            return (struct channel *)strtoul(line, NULL, 16);
    errx(1, "no shared memory is mapped");
}

static void fill(void *start, size_t size, const char *filler)
{
    if (strcmp(filler, "random") != 0)
        memset(start, (int)strtol(filler, NULL, 0), size);
    else
        for (size_t i = 0; i < size; i++)
            ((char *)start)[i] = (char)random();
}

/* `scribble all|control|records random|BYTE SEED`, while the test holds the collector stopped. */
SCENARIO(scribble)
{
    struct channel *channel = find_channel();

    srandom(strtol(arguments[2], NULL, 10));
    wait_at_gate("before");
    for (int i = 0; i < 100; i++)
        reach("overwritten");
    if (strcmp(arguments[0], "records") != 0)
        fill(&channel->control, sizeof channel->control, arguments[1]);
    if (strcmp(arguments[0], "control") != 0)
        fill(channel->records, sizeof channel->records, arguments[1]);
    wait_at_gate("after");
    for (int i = 0; i < 100; i++)
        reach("afterwards");
}

/* `flip_bits SEED` damages fresh records slightly, while the collector reads them. */
SCENARIO(flip_bits)
{
    struct channel *channel = find_channel();

    srandom(strtol(arguments[0], NULL, 10));
    for (int i = 0; i < 20000; i++) {
        int lane = (int)(random() % LANE_COUNT);
        uint64_t head = channel->control.lanes[lane].head;

        close(open(".", O_RDONLY));
        if (head > 128)
            channel->records[lane][(head - 1 - random() % 128) % LANE_SIZE] ^= 1 << random() % 8;
    }
}

SCENARIO(tell_run)
{
    note("%lx\n", find_channel()->notice.run_id);
    wait_at_gate("gate");
}

/* `join RUN` asks that run's collector for the shared memory. */
SCENARIO(join)
{
    struct greeting greeting = {PROTOCOL_VERSION, GREETING_JOIN};
    struct run_address address;
    char byte, rights[CMSG_SPACE(sizeof(int))];
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = rights,
                             .msg_controllen = sizeof rights};
    int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);

    run_address_of(strtoul(arguments[0], NULL, 16), &address);
    MUST(connect(fd, (const void *)&address, sizeof address) == 0);
    send(fd, &greeting, sizeof greeting, MSG_NOSIGNAL);
    puts(recvmsg(fd, &message, 0) > 0 && CMSG_FIRSTHDR(&message) ? "admitted" : "refused");
}

int main(int argc, char **argv)
{
    return scenario_main(argc, argv);
}

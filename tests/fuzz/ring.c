/* Any bytes in the lanes, read by the drain and followed by the process tree. */
#include "capture/owner.h"
#include "capture/tree.h"
#include "trace/bytes.h"
#include <stdlib.h>
#include <unistd.h>

enum {
    LANES_USED = 3,
    NO_REAL_PID = 1 << 29, /* above the kernel's limit, so no real process is looked at */
};

/* Each piece of the input starts with this. Its small fields help records meet each other. */
struct piece {
    uint8_t lane;
    uint8_t words;
    uint8_t type;
    uint8_t image : 3;
    uint8_t tid : 2;
    uint8_t token : 2;
    uint8_t
        raw : 1; /* the bytes that follow are the whole record, with the head misplaced by `type` */
};

static void take(void *context, const union any_record *original, int64_t time)
{
    static union any_record record;
    struct tree *tree = context;

    memcpy(&record, original, original->head.words * sizeof(uint64_t));
    record.head.tid |= NO_REAL_PID;
    if (record.head.type == RECORD_HELLO)
        record.hello.pid |= NO_REAL_PID;
    if (record.head.type == RECORD_BIRTH)
        record.birth.pid |= NO_REAL_PID;
    if (record.head.type == RECORD_REAPED)
        record.reaped.pid |= NO_REAL_PID;
    if (time < 0)
        abort();
    tree->time++;
    tree_take(tree, &record);
    if (record.head.type == RECORD_REQUEST)
        pending_store_older(tree, tree->time);
}

static size_t write_piece(struct channel *channel, struct piece piece, const uint8_t *data,
                          size_t size)
{
    struct lane *lane = &channel->control.lanes[piece.lane % LANES_USED];
    char *to = &channel->records[piece.lane % LANES_USED][lane->head % LANE_SIZE];
    size_t body = piece.words * sizeof(uint64_t);
    size_t used = body < size ? body : size;
    struct record head = {.words = piece.words + sizeof head / sizeof(uint64_t),
                          .type = piece.type,
                          .image = piece.image,
                          .tid = piece.tid,
                          .token = piece.token};
    size_t head_size = piece.raw ? 0 : sizeof head;

    memcpy(to, &head, head_size);
    memset(to + head_size, 0, body);
    memcpy(to + head_size, data, used);
    lane->head += head_size + body + (piece.raw ? piece.type : 0);
    return used;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct channel *channel;
    struct trace_writer *writer =
        trace_writer_open("/dev/null", &(struct trace_run){.program = bytes_of("fuzz")});
    struct tree tree;
    struct piece piece;

    if (!channel)
        channel = channel_create("/no/shim");
    if (!channel || !writer)
        abort();
    for (size_t i = 0; i < LANES_USED; i++)
        channel->control.lanes[i].head = 0;
    for (size_t at = 0; at + sizeof piece <= size;) {
        memcpy(&piece, data + at, sizeof piece);
        at += sizeof piece;
        at += write_piece(channel, piece, data + at, size - at);
    }
    tree_init(&tree, writer, &(struct run_options){0}, drain_open(channel));
    tree.first_pid = NO_REAL_PID;
    tree.first_files = files_of_process(getpid());
    drain_records(tree.drain, take, &tree);
    tree_leave_processes(&tree, false, "the input ended");
    if (journal_first(&tree.journal) || trace_writer_close(writer, tree.time, 0) != 0)
        abort();
    tree_free(&tree);
    return 0;
}

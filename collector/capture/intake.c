/* What a run takes from its processes: records, requests and connections. */
#include "capture/owner.h"
#include "capture/pids.h"
#include "capture/run_state.h"
#include "capture/socket.h"
#include <stdlib.h>
#include <unistd.h>

#define LOCAL_PLAN_WAIT (30 * SECOND)

/* A file on a mount that may be dead is given up on early, so that the subject's own call hangs. */
static void order_plan(struct run *run, struct image *image, const struct record_request *record)
{
    struct files files = image_files(image, record->head.tid);
    const struct spot *file = record->fd >= 0 ? files_spot(files, record->fd) : NULL;
    bool remote = file && file->mount && file->mount->class != MOUNT_LOCAL;
    int64_t wait = remote && run->facts.stall_ns / 2 < LOCAL_PLAN_WAIT ? run->facts.stall_ns / 2
                                                                       : LOCAL_PLAN_WAIT;

    planning_order(run->planning,
                   &(struct plan_order){record->identity, image_tid(image, record->head.tid),
                                        record->fd, file ? file->real.data : NULL, record->ticket,
                                        clock_ns(CLOCK_MONOTONIC) + wait});
    if (record->closes_fd)
        files_close(files, record->fd, record->fd);
}

static void serve(struct run *run, const struct record_request *record)
{
    struct image *image = tree_image(&run->tree, &record->head);
    pid_t tid = image_tid(image, record->head.tid);
    bool awaited = channel_awaits(run->channel, record->ticket);
    bool yes = true;

    if (record->request == REQUEST_SYNC) {
        pending_resolve_all(&run->tree, image, record->head.tid);
    } else if (record->request == REQUEST_WITHDRAW) {
        tracer_withdraw(run->tracer, tid);
    } else if (!awaited) {
        return;
    } else if (record->request == REQUEST_PLAN) {
        order_plan(run, image, record);
        return;
    } else if (record->request == REQUEST_RELEASE) {
        yes = tracer_release(run->tracer, tid, record->fd);
    } else if (record->request == REQUEST_ESCORT) {
        yes = tracer_escort(run->tracer, tid, &record->handover);
    } else {
        yes = tracer_take_over(run->tracer, image->process.pid, image->key);
    }
    channel_reply(run->channel, record->ticket, yes);
}

static void take_record(void *context, const union any_record *record, int64_t time)
{
    struct run *run = context;
    struct tree *tree = &run->tree;

    tree->time = time > run->began ? time - run->began : 0;
    if (record->head.type == RECORD_REQUEST)
        serve(run, &record->request);
    else
        tree_take(tree, record);
}

void intake_drain(struct run *run)
{
    bool intact = true;

    channel_beat(run->channel);
    run->drained_until = run_elapsed(run);
    if (!drain_is_empty(run->tree.drain)) {
        views_refresh();
        intact = drain_records(run->tree.drain, take_record, run);
    }
    run->tree.time = run->drained_until;
    if (intact)
        return;
    channel_void_requests(run->channel);
    if (!run->said_damaged)
        journal_gap(&run->tree.journal, NULL, run->tree.time,
                    "a process overwrote fstrace's shared memory", 0);
    run->said_damaged = true;
}

void intake_submit(void *context, struct record *record)
{
    struct run *run = context;

    run->tree.from_tracer = true;
    take_record(run, (const union any_record *)record, clock_ns(CLOCK_MONOTONIC));
    run->tree.from_tracer = false;
}

uint32_t intake_new_image(void *context)
{
    const struct run *run = context;

    return channel_new_image(run->channel);
}

/* A process of the run may have become another user. Unread input would reset the connection. */
void intake_peers(struct run *run)
{
    struct greeting greeting;
    struct ucred peer;
    int fd;

    for (int count = 0; count < SOMAXCONN && (fd = socket_accept(run->listener, &peer)) >= 0;
         count++) {
        if (peer.uid != geteuid())
            intake_drain(run);
        shutdown(fd, SHUT_RD);
        recv(fd, &greeting, sizeof greeting, 0);
        if (peer.uid == geteuid() || images_find_pid(&run->tree.images, peer.pid))
            socket_send_descriptor(fd, run_channel(run));
        close(fd);
    }
}

void intake_losses(struct run *run, int64_t vanished_before)
{
    uint64_t lost = run->channel->control.lost;
    struct spot *spot;

    if (lost != run->lost)
        journal_gap(&run->tree.journal, NULL, run->tree.time,
                    "records were lost while the collector was held up", lost - run->lost);
    run->lost = lost;
    while ((spot = vanished_take(run->tree.vanished, vanished_before))) {
        char *reason =
            xasprintf("%s was removed from outside before fstrace could see where it led",
                      spot->place.path.data);

        journal_gap(&run->tree.journal, NULL, run->tree.time, reason, 0);
        free(reason);
        spot_release(spot);
    }
}

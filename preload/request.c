#include "request.h"
#include "hook.h"
#include "lane.h"
#include <linux/prctl.h>
#include <time.h>

enum {
    PATIENCE_US = 2 * 1000 * 1000,
    ANSWER_WAIT_NS = 20 * 1000 * 1000,
    ANSWER_WAIT_LIMIT_US = 60 * 1000 * 1000,
    INTERRUPTED_US = 100,
    RELAX_NS = 32,
    /* A request is repeated when more are in flight than there are slots, or its slot is damaged.
     */
    REQUEST_TRIES = 256,
};

bool collector_is_alive(void)
{
    if (!(shim.channel->notice.life.word & FUTEX_TID_MASK))
        shim.silent = true;
    return !shim.silent;
}

bool collector_is_stalled(void)
{
    return shim.channel->control.stalled_at == shim.channel->notice.heartbeat;
}

void collector_wake(void)
{
    shim.channel->control.doorbell++;
    own(futex, &shim.channel->control.doorbell, FUTEX_WAKE, 1);
}

/* Only whole timeouts count, so a job that is suspended with its collector loses no patience. */
bool collector_await(_Atomic uint32_t *word, uint32_t value, long timeout_ns,
                     struct patience *patience)
{
    struct timespec timeout = {.tv_nsec = timeout_ns};
    uint32_t spent_us;
    long result;

    if (!collector_is_alive() || collector_is_stalled())
        return false;
    result = own(futex, word, FUTEX_WAIT, value, &timeout);
    if (result == 0 || result == -EAGAIN)
        return true;
    if (result != -ETIMEDOUT && result != -EINTR)
        for (long waited = 0; waited < timeout_ns && *word == value; waited += RELAX_NS)
            cpu_relax();
    if (patience->heartbeat != shim.channel->notice.heartbeat)
        patience->silent_us = 0;
    patience->heartbeat = shim.channel->notice.heartbeat;
    /* Under a fast timer no wait ever runs out, so an interrupted one counts for a little. */
    spent_us = result == -EINTR ? INTERRUPTED_US : timeout_ns / 1000;
    patience->silent_us += spent_us;
    patience->waited_us += spent_us;
    if (patience->silent_us >= PATIENCE_US)
        shim.channel->control.stalled_at = patience->heartbeat;
    return true;
}

static OWN_FRAME uint32_t await_answer(uint32_t ticket)
{
    _Atomic uint32_t *slot = channel_answer(shim.channel, ticket);
    struct patience patience = {0};
    uint32_t seen = ticket;

    collector_wake();
    while (*slot == ticket && patience.waited_us < ANSWER_WAIT_LIMIT_US &&
           collector_await(slot, ticket, ANSWER_WAIT_NS, &patience))
        continue;
    if (atomic_compare_exchange_strong(slot, &seen, ticket + ANSWER_ABANDONED))
        return ANSWER_ABANDONED;
    return seen - ticket;
}

static bool ask(struct actor actor, enum request request, const void *detail, int fd,
                bool closes_fd)
{
    for (int tries = 0; tries < REQUEST_TRIES; tries++) {
        uint32_t ticket = ++shim.channel->control.last_ticket * ANSWER_STATES;
        struct draft draft = draft_open(actor, RECORD_REQUEST, sizeof(struct record_request));
        struct record_request *record = draft.record;
        uint32_t answer;

        if (!record)
            return false;
        *channel_answer(shim.channel, ticket) = ticket;
        record->request = request;
        record->ticket = ticket;
        record->fd = fd;
        record->closes_fd = closes_fd;
        if (request == REQUEST_PLAN)
            record->identity = *(const struct file_identity *)detail;
        else if (request == REQUEST_ESCORT)
            record->handover = *(const struct handover *)detail;
        draft_publish(draft);
        answer = await_answer(ticket);
        if (answer < ANSWER_STATES)
            return answer == ANSWER_YES;
    }
    return false;
}

void request_sync(struct actor actor)
{
    if (!ask(actor, REQUEST_SYNC, NULL, -1, false))
        report_gap_once(GAP_UNSYNCED);
}

bool request_plan(struct actor actor, int fd, bool closes_fd, const struct file_identity *identity)
{
    return ask(actor, REQUEST_PLAN, identity, fd, closes_fd);
}

static void admit_collector(void)
{
    if (!shim.channel->notice.is_ancestor)
        own(prctl, PR_SET_PTRACER, shim.channel->notice.collector_pid);
}

bool request_escort(struct actor actor, const struct handover *handover)
{
    admit_collector();
    return ask(actor, REQUEST_ESCORT, handover, -1, false);
}

bool request_withdraw(struct actor actor)
{
    return ask(actor, REQUEST_WITHDRAW, NULL, -1, false);
}

bool request_release(struct actor actor, int32_t tid)
{
    return ask(actor, REQUEST_RELEASE, NULL, tid, false);
}

void request_take_over(struct actor actor, enum gap_cause cause)
{
    admit_collector();
    if (ask(actor, REQUEST_TAKE_OVER, NULL, -1, false))
        shim.silent = true;
    else
        report_gap_once(cause);
}

/* Asking the collector for something, without depending on it. */
#ifndef FSTRACE_PRELOAD_REQUEST_H
#define FSTRACE_PRELOAD_REQUEST_H

#include "shim.h"

/* Starts zeroed. */
struct patience {
    uint32_t heartbeat;
    uint32_t silent_us; /* since the heartbeat changed */
    uint32_t waited_us;
};

/* Silences the shim if it is not. */
bool collector_is_alive(void);

/* Whether some writer has waited in vain, and the collector has not moved since. */
bool collector_is_stalled(void);

void collector_wake(void);

/* Sleeps up to `timeout_ns` while `*word` is `value`. False if the collector is dead or stalled. */
bool collector_await(_Atomic uint32_t *word, uint32_t value, long timeout_ns,
                     struct patience *patience);

/* Names the gap if the collector does not answer. */
void request_sync(struct actor actor);

/* Each is false if the collector declines or does not answer; see enum request. */
bool request_plan(struct actor actor, int fd, bool closes_fd, const struct file_identity *identity);
bool request_escort(struct actor actor, const struct handover *handover);
bool request_withdraw(struct actor actor);
bool request_release(struct actor actor, int32_t tid);

/* Leaves the process to the ptrace engine, or else names the gap. */
void request_take_over(struct actor actor, enum gap_cause cause);

#endif

/*
 * Puts events into the trace in time order. A call waits here for its result, so that most are
 * stored once; one that is slow is stored as unfinished and completed later.
 */
#ifndef FSTRACE_CAPTURE_JOURNAL_H
#define FSTRACE_CAPTURE_JOURNAL_H

#include "capture/images.h"
#include "capture/run.h"
#include "trace/memory.h"
#include "trace/writer.h"

/* What a pending call's record said. */
struct attempt {
    const struct call *call;
    uint64_t flags;
    int32_t fd[2];
    pid_t inner_tid;
    uint32_t token;
    uint16_t marks;
    uint8_t gap_after_exec; /* enum gap_cause */
    uint8_t rounds_gone;
    bool changes_links;
    bool resolved;
    struct spot *start[2];  /* where each name starts; only until it is resolved */
    struct spot *result[2]; /* where it led */
    struct spot *caller;
};

enum entry_state {
    ENTRY_WAITING, /* queued, for its result */
    ENTRY_READY,   /* queued, behind one that waits */
    ENTRY_SLOW,    /* stored as unfinished */
    ENTRY_UNSEEN,  /* a call that is followed but not stored */
};

struct entry {
    TAILQ_ENTRY(entry) link;
    LIST_ENTRY(entry) in_image;
    enum entry_state state;
    struct image *image;
    struct trace_event event;
    struct attempt attempt;
    struct buffer text; /* behind the event's bytes */
};

TAILQ_HEAD(entries, entry);

struct journal {
    struct trace_writer *writer;
    void (*observe)(void *context, const struct trace_event *event);
    void *context;
    struct entries queue;
    struct entries slow;
    struct entries spare;
    size_t queued;
    size_t spare_count;
    int64_t last_time;
    uint64_t last_serial;
};

void journal_init(struct journal *journal, struct trace_writer *writer,
                  const struct run_options *options);
void journal_free(struct journal *journal);

/* An ENTRY_UNSEEN with the event's head filled in. `image` may be NULL. */
struct entry *journal_entry(struct journal *journal, struct image *image, pid_t tid, int64_t time);

/* Makes the entry ENTRY_WAITING, as the latest event. */
void journal_enqueue(struct journal *journal, struct entry *entry);

/* The entry, in any state, has its final content. It is no longer the caller's. */
void journal_complete(struct journal *journal, struct entry *entry);

/* The entry that all others wait for, or NULL. */
static inline struct entry *journal_first(const struct journal *journal)
{
    return TAILQ_FIRST(&journal->queue);
}

/* Stores the first entry as unfinished, and what is ready behind it. */
void journal_store_first(struct journal *journal);

/* Queues a complete event that is no access, copying its bytes. */
void journal_add(struct journal *journal, struct image *image, const struct trace_event *event);

void journal_gap(struct journal *journal, struct image *image, int64_t time, const char *reason,
                 uint64_t lost);

#endif

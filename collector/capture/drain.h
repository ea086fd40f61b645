/* Reads the channel's lanes in time order. Whatever a subject has written there, it ends. */
#ifndef FSTRACE_CAPTURE_DRAIN_H
#define FSTRACE_CAPTURE_DRAIN_H

#include "channel.h"

/* A private copy that is as long as its type and its own lengths say. */
union any_record {
    struct record head;
    struct record_call call;
    struct record_return result;
    struct record_hello hello;
    struct record_fork fork;
    struct record_birth birth;
    struct record_reaped reaped;
    struct record_descriptor descriptor;
    struct record_object object;
    struct record_gap gap;
    struct record_request request;
    char bytes[RECORD_SIZE_LIMIT];
};

/* `time` is in CLOCK_MONOTONIC nanoseconds. */
typedef void record_taker(void *context, const union any_record *record, int64_t time);

struct drain;

struct drain *drain_open(struct channel *channel);
void drain_close(struct drain *drain);

/* Whether drain_records would find nothing, not even damage. */
bool drain_is_empty(const struct drain *drain);

/* Gives all records made before this call. False if some were damaged and had to be skipped. */
bool drain_records(struct drain *drain, record_taker *take, void *context);

/* Frees the lanes that `image` holds, since it has ended. */
void drain_evict(struct drain *drain, uint32_t image);

typedef bool writer_test(void *context, uint32_t image, int32_t inner_tid);

/* Frees lanes that a thread which `is_live` denies has held since the last call of this. */
void drain_evict_dead(struct drain *drain, writer_test *is_live, void *context);

#endif

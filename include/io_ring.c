/* Turns a ring's submissions into calls of the table, and pairs them with its completions. */
#include "io_ring.h"

/* Keeps them apart from the tokens of a thread's ordinary calls. */
#define FIRST_TOKEN (UINT32_C(1) << 31)

static const struct call *as_call(struct ring *ring, enum call_id id, uint64_t a, uint64_t b,
                                  uint64_t c)
{
    ring->args[0] = a;
    ring->args[1] = b;
    ring->args[2] = c;
    ring->args[3] = ring->entry.addr2;
    ring->args[4] = ring->entry.rename_flags;
    return call_find(id);
}

/* The syscall that does what the entry asks, with its arguments in the ring, or NULL. */
static const struct call *equivalent_call(struct ring *ring)
{
    const struct io_uring_sqe *entry = &ring->entry;
    switch (entry->opcode) {
    case IORING_OP_OPENAT:
        return as_call(ring, CALL_openat, entry->fd, entry->addr, entry->open_flags);
    case IORING_OP_OPENAT2:
        return as_call(ring, CALL_openat2, entry->fd, entry->addr, entry->addr2);
    case IORING_OP_STATX:
        return as_call(ring, CALL_statx, entry->fd, entry->addr, entry->statx_flags);
    case IORING_OP_RENAMEAT:
        return as_call(ring, CALL_renameat2, entry->fd, entry->addr, entry->len);
    case IORING_OP_LINKAT:
        return as_call(ring, CALL_linkat, entry->fd, entry->addr, entry->len);
    case IORING_OP_UNLINKAT:
        return as_call(ring, CALL_unlinkat, entry->fd, entry->addr, entry->unlink_flags);
    case IORING_OP_MKDIRAT:
        return as_call(ring, CALL_mkdirat, entry->fd, entry->addr, entry->len);
    case IORING_OP_SYMLINKAT:
        return as_call(ring, CALL_symlinkat, entry->addr, entry->fd, entry->addr2);
    case IORING_OP_GETXATTR:
        return as_call(ring, CALL_getxattr, entry->addr3, 0, 0);
    case IORING_OP_SETXATTR:
        return as_call(ring, CALL_setxattr, entry->addr3, 0, 0);
    case IORING_OP_FSETXATTR:
        return as_call(ring, CALL_fsetxattr, entry->fd, 0, 0);
    case IORING_OP_CONNECT:
        return as_call(ring, CALL_connect, entry->fd, entry->addr, entry->addr2);
    case RING_OP_BIND:
        return as_call(ring, CALL_bind, entry->fd, entry->addr, entry->addr2);
    case IORING_OP_CLOSE:
        return entry->file_index ? NULL : as_call(ring, CALL_close, entry->fd, 0, 0);
    default:
        return NULL;
    }
}

static struct flight *oldest_flight(struct ring *ring, uint64_t user_data)
{
    for (uint32_t i = ring->first_flight; i < ring->flight_end; i++) {
        if (ring->flights[i].user_data == user_data && ring->flights[i].tid)
            return &ring->flights[i];
    }
    return NULL;
}

static void land(const struct ring_user *user, struct ring *ring, struct flight *flight)
{
    user->rings->awaited -= flight->token != 0;
    flight->tid = 0;
    while (ring->first_flight < ring->flight_end && !ring->flights[ring->first_flight].tid)
        ring->first_flight++;
    if (ring->first_flight == ring->flight_end)
        ring->first_flight = ring->flight_end = 0;
}

static bool make_room_for_flight(struct ring *ring)
{
    uint32_t kept = 0;
    if (ring->flight_end < RING_FLIGHT_LIMIT)
        return true;
    for (uint32_t i = ring->first_flight; i < ring->flight_end; i++) {
        if (ring->flights[i].tid)
            ring->flights[kept++] = ring->flights[i];
    }
    ring->first_flight = 0;
    ring->flight_end = kept;
    return kept < RING_FLIGHT_LIMIT;
}

/*
 * A completion names its operation only by the program's own user_data, which is often left 0.
 * Operations that share one are told apart by their order, which only a chain guarantees.
 */
static void await_completion(const struct ring_user *user, struct ring *ring,
                             const struct call *call, uint32_t token)
{
    const struct io_uring_sqe *entry = &ring->entry;
    const struct flight *twin = oldest_flight(ring, entry->user_data);
    if (twin && twin->chain != ring->chain && (token || twin->token))
        ring_host_gap(user);
    if (!token && !twin && entry->user_data != 0 && !ring->polled_for)
        return;
    if (entry->flags & IOSQE_CQE_SKIP_SUCCESS || !make_room_for_flight(ring)) {
        if (token)
            ring_host_gap(user);
        return;
    }
    bool opens = token && call->action == ACTION_OPEN;
    ring->flights[ring->flight_end++] = (struct flight){
        entry->user_data, token, user->tid, ring->chain, opens, entry->file_index != 0};
    user->rings->awaited += token != 0;
}

/* False if it must be tried again. */
static bool submit_entry(const struct ring_user *user, struct ring *ring, bool *changes_links)
{
    const struct call *call = equivalent_call(ring);
    uint32_t token = 0;
    if (call && call->id == CALL_fsetxattr && ring->entry.flags & IOSQE_FIXED_FILE) {
        ring_host_gap(user);
    } else if (call) {
        token = FIRST_TOKEN | ++user->rings->last_token;
        enum ring_recording recording = ring_host_record(user, call, ring->args, token);
        if (recording == RING_NOT_YET)
            return false;
        if (recording == RING_NOTHING_TO_AWAIT)
            token = 0;
        *changes_links |= call->action >= ACTION_UNLINK && call->action <= ACTION_SYMLINK;
    }
    await_completion(user, ring, call, token);
    ring->chain += !(ring->entry.flags & (IOSQE_IO_LINK | IOSQE_IO_HARDLINK));
    return true;
}

static bool read_index(const struct ring_user *user, const struct ring *ring, uint32_t offset,
                       uint32_t *index)
{
    bool readable = ring_host_read(user, index, ring->queues + offset, sizeof *index);
    /* Acquire: the entries before a tail are written before it. */
    atomic_thread_fence(memory_order_acquire);
    return readable;
}

static bool read_entry(const struct ring_user *user, struct ring *ring)
{
    const struct io_uring_params *params = &ring->params;
    size_t size = sizeof ring->entry << !!(params->flags & IORING_SETUP_SQE128);
    uint32_t index = ring->next_submission % params->sq_entries;
    if (!(params->flags & RING_SETUP_NO_SQARRAY) &&
        !read_index(user, ring, params->sq_off.array + index * sizeof index, &index))
        return false;
    return index < params->sq_entries &&
           ring_host_read(user, &ring->entry, ring->entries + index * size, sizeof ring->entry);
}

bool ring_submit(const struct ring_user *user, struct ring *ring, uint32_t count)
{
    const struct io_uring_params *params = &ring->params;
    bool changes_links = false;
    uint32_t head;
    uint32_t tail;
    if (!read_index(user, ring, params->sq_off.head, &head) ||
        !read_index(user, ring, params->sq_off.tail, &tail) || tail - head > params->sq_entries) {
        ring_host_gap(user);
        return false;
    }
    if (count > tail - head)
        count = tail - head;
    /* What the kernel left in the ring last time is recorded already. */
    if (ring->next_submission - head > params->sq_entries) {
        ring_host_gap(user);
        ring->next_submission = head;
    }
    for (; ring->next_submission - head < count; ring->next_submission++) {
        if (!read_entry(user, ring))
            ring_host_gap(user);
        else if (!submit_entry(user, ring, &changes_links))
            break;
    }
    return changes_links;
}

void ring_abandon(const struct ring_user *user, struct ring *ring)
{
    while (ring->flight_end > 0)
        land(user, ring, &ring->flights[ring->first_flight]);
}

static bool read_completion(const struct ring_user *user, struct ring *ring, uint32_t place)
{
    const struct io_uring_params *params = &ring->params;
    size_t size = sizeof(struct io_uring_cqe) << !!(params->flags & IORING_SETUP_CQE32);
    uint64_t at = params->cq_off.cqes + place % params->cq_entries * size;
    return ring_host_read(user, &ring->completion, ring->queues + at, sizeof ring->completion);
}

/* False if the completion is of no known operation. */
static bool complete(const struct ring_user *user, struct ring *ring)
{
    struct flight *flight = oldest_flight(ring, ring->completion.user_data);
    int32_t result = ring->completion.result;
    if (!flight || ring->completion.flags & IORING_CQE_F_MORE)
        return flight != NULL;
    bool opened = flight->opens && result >= 0;
    if (flight->token)
        ring_host_result(user, flight->tid, flight->token,
                         opened && flight->direct ? RESULT_NO_DESCRIPTOR : result,
                         opened && !flight->direct);
    land(user, ring, flight);
    return true;
}

/* Up to the index at `offset`. Returns whether all were of known operations. */
static bool collect(const struct ring_user *user, struct ring *ring, uint32_t offset)
{
    uint32_t size = ring->params.cq_entries;
    bool all_known = true;
    uint32_t end;
    if (!read_index(user, ring, offset, &end) || (int32_t)(end - ring->next_completion) <= 0)
        return true;
    if (end - ring->next_completion > size) {
        ring->next_completion = end - size;
        if (ring->flight_end > 0 && user->rings->awaited)
            ring_host_gap(user);
    }
    for (; ring->flight_end > 0 && ring->next_completion != end; ring->next_completion++)
        all_known &= read_completion(user, ring, ring->next_completion) && complete(user, ring);
    all_known &= ring->next_completion == end;
    ring->next_completion = end;
    return all_known;
}

/* Whether the ring's entry may be among the completions from `first` to the next. */
static bool is_among(const struct ring_user *user, struct ring *ring, uint32_t first)
{
    if (ring->next_completion - first > ring->params.cq_entries)
        return true;
    for (; first != ring->next_completion; first++) {
        if (read_completion(user, ring, first) &&
            ring->completion.user_data == ring->entry.user_data)
            return true;
    }
    return false;
}

/*
 * A kernel thread takes a polled ring's submissions, so they are read after the fact. Their paths
 * last until the program takes their completions, and an event loop first waits for those.
 */
static void catch_up(const struct ring_user *user, struct ring *ring)
{
    const struct io_uring_params *params = &ring->params;
    uint32_t first = ring->next_completion;
    bool all_known = collect(user, ring, params->cq_off.head);
    bool changes_links = false;
    uint32_t tail;
    if (!read_index(user, ring, params->sq_off.tail, &tail))
        return;
    if (tail - ring->next_submission > params->sq_entries)
        ring->next_submission = tail - params->sq_entries;
    for (; ring->next_submission != tail; ring->next_submission++) {
        if (read_entry(user, ring) && (all_known || !is_among(user, ring, first)) &&
            !submit_entry(user, ring, &changes_links))
            return;
    }
    collect(user, ring, params->cq_off.tail);
}

void ring_collect(const struct ring_user *user, struct ring *ring)
{
    if (!ring->queues || !ring->entries)
        return;
    if (!ring->polled_for)
        collect(user, ring, ring->params.cq_off.tail);
    else if (ring->polled_for == user->tid)
        catch_up(user, ring);
}

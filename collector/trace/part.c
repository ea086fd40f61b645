#include "trace/part.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_AHEAD = 4096
};

struct block {
    enum block_kind kind;
    uint64_t offset; /* of the payload */
    size_t size;
    uint32_t check;
    struct part_place next;
};

static size_t read_at(int fd, char *data, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got = pread(fd, data + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            break;
    }
    return done;
}

/* NULL if the file does not have these bytes. */
static const unsigned char *fetch(struct part *part, uint64_t offset, size_t size)
{
    struct buffer *window = &part->window;
    if (offset + size > part->size)
        return NULL;
    if (offset < part->window_offset || offset + size > part->window_offset + window->length) {
        size_t wanted = size + READ_AHEAD;
        if (wanted > part->size - offset)
            wanted = part->size - offset;
        window->length = 0;
        window->length = read_at(part->fd, buffer_reserve(window, wanted), wanted, offset);
        part->window_offset = offset;
        if (window->length < size)
            return NULL;
    }
    return (unsigned char *)window->data + (offset - part->window_offset);
}

static enum part_step read_header(struct part *part, struct part_place place, struct block *block)
{
    struct block_header header;
    if (place.offset + sizeof header > part->size)
        return STEP_NONE;
    const void *stored = fetch(part, place.offset, sizeof header);
    if (!stored)
        return STEP_DAMAGE;
    memcpy(&header, stored, sizeof header);
    if (header.header_check != header_check(&header, place.check))
        return STEP_DAMAGE;
    block->kind = header.size_and_kind & ((1U << BLOCK_KIND_BITS) - 1);
    block->size = header.size_and_kind >> BLOCK_KIND_BITS;
    block->offset = place.offset + sizeof header;
    block->check = header.payload_check;
    block->next = (struct part_place){block->offset + block->size, header.header_check};
    return block->next.offset > part->size ? STEP_FRAGMENT : STEP_BLOCK;
}

static struct cursor payload_at(struct part *part, uint64_t offset, size_t size)
{
    const unsigned char *data = fetch(part, offset, size);
    return data ? (struct cursor){data, data + size, false} : (struct cursor){.faulty = true};
}

static struct cursor checked_payload(struct part *part, const struct block *block)
{
    struct cursor in = payload_at(part, block->offset, block->size);
    if (!in.faulty && payload_check(in.at, block->size) != block->check)
        cursor_fault(&in);
    return in;
}

/* The lock is asked about first: a writer that has let go has also written all that it will. */
static void measure(struct part *part)
{
    struct flock lock = {.l_type = F_RDLCK};
    struct stat status;
    part->live = fcntl(part->fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    if (fstat(part->fd, &status) == 0)
        part->size = (uint64_t)status.st_size;
}

static const char *check_file_header(struct part *part)
{
    struct file_header header = {FORMAT_MAGIC, FORMAT_VERSION};
    size_t size = part->size < sizeof header ? part->size : sizeof header;
    if (size == 0)
        return part->live ? NULL : "not a trace: the file is empty";
    const void *stored = fetch(part, 0, size);
    if (stored)
        memcpy(&header, stored, size);
    if (!stored || memcmp(header.magic, FORMAT_MAGIC, MAGIC_SIZE) != 0)
        return "not a trace of fstrace";
    if (header.version > FORMAT_VERSION)
        return "the trace is in a newer version of the format; it needs a newer fstrace";
    return header.version == FORMAT_VERSION ? NULL : "the trace is damaged at its start";
}

static const char *read_start(struct part *part)
{
    const char *problem = check_file_header(part);
    if (problem)
        return problem;
    struct block block;
    enum part_step step = read_header(part, part->read, &block);
    if (step == STEP_NONE || step == STEP_FRAGMENT)
        return NULL;
    if (step == STEP_BLOCK && block.kind == BLOCK_RUN) {
        struct cursor in = checked_payload(part, &block);
        part->run = in.faulty ? NULL : get_run(&in, &part->number);
        part->surveyed = part->read = block.next;
        if (!in.faulty)
            return NULL;
    }
    return "the trace is damaged at its start";
}

const char *part_open(struct part *part, int fd)
{
    const struct part_place start = {sizeof(struct file_header), FORMAT_VERSION};
    *part = (struct part){.fd = fd, .surveyed = start, .read = start};
    measure(part);
    const char *problem = read_start(part);
    if (problem)
        part_close(part);
    return problem;
}

void part_close(struct part *part)
{
    close(part->fd);
    free(part->run);
    buffer_free(&part->window);
}

static bool take_outcomes(struct part *part, const struct block *block,
                          struct late_outcomes *outcomes)
{
    struct cursor in = checked_payload(part, block);
    while (in.at != in.end) {
        struct late_outcome late = get_outcome(&in);
        if (in.faulty)
            late_outcome_free(&late);
        else
            ARRAY_PUSH(outcomes->items, outcomes->count) = late;
    }
    return !in.faulty;
}

static enum part_end take_ending(struct part *part, const struct block *block)
{
    struct cursor in = checked_payload(part, block);
    if (block->kind == BLOCK_END)
        part->totals = get_totals(&in);
    if (in.faulty || block->next.offset != part->size)
        return PART_DAMAGED;
    return block->kind == BLOCK_END ? PART_FINISHED : PART_CONTINUED;
}

static enum part_end survey_block(struct part *part, const struct block *block,
                                  struct late_outcomes *outcomes)
{
    switch (block->kind) {
    case BLOCK_STALLED_EVENTS:
        part->stalled = true;
        return PART_UNENDED;
    case BLOCK_EVENTS:
        return PART_UNENDED;
    case BLOCK_OUTCOMES:
        return !outcomes || take_outcomes(part, block, outcomes) ? PART_UNENDED : PART_DAMAGED;
    case BLOCK_CONTINUED:
    case BLOCK_END:
        return take_ending(part, block);
    default:
        return PART_DAMAGED;
    }
}

void part_survey(struct part *part, struct late_outcomes *outcomes)
{
    if (part->end != PART_UNENDED)
        return;
    measure(part);
    if (!part->run && part->size > 0 && read_start(part))
        part->end = PART_DAMAGED;
    while (part->run && part->end == PART_UNENDED) {
        struct block block;
        enum part_step step = read_header(part, part->surveyed, &block);
        if (step == STEP_NONE || step == STEP_FRAGMENT)
            break;
        part->end = step == STEP_BLOCK ? survey_block(part, &block, outcomes) : PART_DAMAGED;
        if (part->end != PART_DAMAGED)
            part->surveyed = block.next;
    }
}

enum trace_state part_state(const struct part *part, bool has_all_parts)
{
    if (part->end == PART_DAMAGED)
        return TRACE_DAMAGED;
    if (part->end == PART_UNENDED && part->live)
        return TRACE_LIVE;
    return part->end == PART_FINISHED && has_all_parts ? TRACE_WHOLE : TRACE_CUT;
}

static bool holds_events(const struct block *block)
{
    return block->kind == BLOCK_EVENTS || block->kind == BLOCK_STALLED_EVENTS;
}

static enum part_step last_fragment(struct part *part, struct cursor *payload)
{
    struct block block;
    if (!part->run || part->live || read_header(part, part->read, &block) != STEP_FRAGMENT ||
        !holds_events(&block))
        return STEP_NONE;
    part->read = block.next;
    *payload = payload_at(part, block.offset, part->size - block.offset);
    return STEP_FRAGMENT;
}

enum part_step part_next_events(struct part *part, struct cursor *payload)
{
    while (part->read.offset < part->surveyed.offset) {
        struct block block;
        if (read_header(part, part->read, &block) != STEP_BLOCK)
            return STEP_DAMAGE;
        *payload = checked_payload(part, &block);
        if (payload->faulty)
            return STEP_DAMAGE;
        part->read = block.next;
        if (holds_events(&block))
            return STEP_BLOCK;
    }
    *payload = (struct cursor){0};
    return part->end == PART_DAMAGED ? STEP_DAMAGE : last_fragment(part, payload);
}

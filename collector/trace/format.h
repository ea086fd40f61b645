/* The constants and numbers of the file format, which fstrace(5) specifies. */
#ifndef FSTRACE_TRACE_FORMAT_H
#define FSTRACE_TRACE_FORMAT_H

#include "trace/bytes.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are stored as they are");

#define FORMAT_MAGIC "\211FST\r\n\032\n"

/* Times and durations stay below this, so that sums of two do not overflow. */
#define TIME_LIMIT (INT64_C(1) << 61)

enum {
    FORMAT_VERSION = 1,
    MAGIC_SIZE = 8,
    BLOCK_KIND_BITS = 4,
    NUMBER_SIZE_LIMIT = 10,
    STRING_SIZE_LIMIT = 1 << 22,
    SHAPE_LIMIT = 128,
    THREAD_BASES = 16
};

struct file_header {
    char magic[MAGIC_SIZE];
    uint32_t version;
};

enum block_kind {
    BLOCK_RUN = 1,
    BLOCK_EVENTS,
    BLOCK_STALLED_EVENTS, /* events, with a stall among them */
    BLOCK_OUTCOMES,
    BLOCK_CONTINUED,
    BLOCK_END,
};

struct block_header {
    uint32_t size_and_kind;
    uint32_t payload_check;
    uint32_t header_check; /* also covers the header before, so blocks cannot be moved or lost */
};

static inline uint32_t payload_check(const void *payload, size_t size)
{
    return (uint32_t)hash_bytes(payload, size, 0);
}

static inline uint32_t header_check(const struct block_header *header, uint32_t previous)
{
    return (uint32_t)hash_bytes(header, offsetof(struct block_header, header_check), previous);
}

/* What a block of events is made of. */
enum tag {
    TAG_RESET = 1,
    TAG_SHAPE,
    TAG_PROCESS,
    TAG_THREAD,
    TAG_CALLER,
    TAG_SERIAL,
    TAG_REPEAT,
    TAG_CHANGE,
    TAG_GAP,
    TAG_STALL,
    TAG_NOTE,
    TAG_ACCESS = 128, /* plus the number of its shape */
};

/* Which strings of a name an access stores. */
enum name_form {
    FORM_PATH = 1 << 0,
    FORM_REAL = 1 << 1, /* it differs from the path */
    FORM_ARG = 1 << 2,
    FORM_ARG_IS_PATH = 1 << 3,
    FORM_ARG_ENDS_PATH = 1 << 4,
    FORM_ASKED = 1 << 5, /* in the first name only */
};

/* The last strings of a thread, of which a new one may share the start. */
struct bases {
    struct bytes path;
    struct bytes real;
    struct bytes arg;
};

/* What the end of a whole trace says. */
struct trace_totals {
    int64_t time;
    int status;
    uint64_t accesses;
    uint64_t gaps;
    uint64_t stalls;
};

static inline int64_t storable_time(int64_t time)
{
    if (time >= TIME_LIMIT)
        return TIME_LIMIT - 1;
    return time < 0 ? 0 : time;
}

static inline void put_number(struct buffer *out, uint64_t number)
{
    char *start = buffer_reserve(out, NUMBER_SIZE_LIMIT);
    size_t size = 0;
    for (; number >= 0x80; number >>= 7)
        start[size++] = (char)(number | 0x80);
    start[size++] = (char)number;
    out->length += size;
}

static inline void put_signed(struct buffer *out, int64_t number)
{
    put_number(out, ((uint64_t)number << 1) ^ (uint64_t)(number >> 63));
}

/* Reads a payload. After a fault it stays at the end and gives zeros. */
struct cursor {
    const unsigned char *at;
    const unsigned char *end;
    bool faulty;
};

static inline uint64_t cursor_fault(struct cursor *in)
{
    in->at = in->end;
    in->faulty = true;
    return 0;
}

static inline uint64_t get_number(struct cursor *in)
{
    uint64_t number = 0;
    const unsigned char *at = in->at;
    for (unsigned shift = 0; shift < 64 && at < in->end; shift += 7) {
        number |= (uint64_t)(*at & 0x7f) << shift;
        if (*at++ < 0x80) {
            in->at = at;
            return number;
        }
    }
    return cursor_fault(in);
}

static inline uint64_t get_at_most(struct cursor *in, uint64_t limit)
{
    uint64_t number = get_number(in);
    return number <= limit ? number : cursor_fault(in);
}

static inline int64_t get_signed(struct cursor *in)
{
    uint64_t number = get_number(in);
    return (int64_t)((number >> 1) ^ -(number & 1));
}

static inline int64_t get_time(struct cursor *in)
{
    return (int64_t)get_at_most(in, TIME_LIMIT - 1);
}

/* Has no NUL after it. */
static inline struct bytes get_raw(struct cursor *in, uint64_t size)
{
    if (size > (size_t)(in->end - in->at))
        size = cursor_fault(in);
    in->at += size;
    return (struct bytes){(const char *)in->at - size, size};
}

#endif

/*
 * Reads the input as a trace, and prints it in both forms. Most inputs first have their
 * checksums mended, so that mutations reach the decoder.
 */
#include "output/log.h"
#include "trace/format.h"
#include "trace/reader.h"
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void mend_checksums(char *data, size_t size)
{
    uint32_t previous = FORMAT_VERSION;
    struct block_header header;
    for (size_t at = sizeof(struct file_header); at + sizeof header <= size;) {
        memcpy(&header, data + at, sizeof header);
        size_t payload = at + sizeof header;
        size_t length = header.size_and_kind >> BLOCK_KIND_BITS;
        if (length <= size - payload)
            header.payload_check = payload_check(data + payload, length);
        previous = header.header_check = header_check(&header, previous);
        memcpy(data + at, &header, sizeof header);
        at = payload + length;
    }
}

static void require(bool promise)
{
    if (!promise)
        abort();
}

static void check_promises(const struct trace_reader *reader, const struct trace_event *event)
{
    const struct trace_process *process = event->process;
    require(event->time >= 0);
    require(process || (event->type != EVENT_ACCESS && event->type != EVENT_PROCESS));
    require(!process || trace_reader_process(reader, process->id) == process);
    require(!process || process->parent_id < process->id);
    for (size_t i = 0; event->type == EVENT_ACCESS && i < 2; i++) {
        const struct trace_name *name = &event->access.name[i];
        require(!name->path.data == !name->real.data);
        require(!name->arg.data || name->arg.data[name->arg.length] == '\0');
    }
}

static void read_all(struct trace_reader *reader, FILE *out)
{
    /* A few bytes can repeat a long string without end; printing all of that finds nothing new. */
    const long output_limit = 1 << 18;
    struct json json = {.out = out};
    for (const struct trace_event *event; (event = trace_read(reader));) {
        check_promises(reader, event);
        if (ftell(out) > output_limit)
            continue;
        print_event(out, trace_reader_run(reader), event);
        json_event(&json, event);
    }
    require(trace_reader_progress(reader) <= 1 && trace_reader_ending(reader).time >= 0);
    json_free(&json);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *out;
    static char *printed;
    static size_t printed_size;
    if (!out)
        out = open_memstream(&printed, &printed_size);
    char *copy = memcpy(xmalloc(size), data, size);
    if (hash_bytes(data, size, 0) % 16)
        mend_checksums(copy, size);
    int fd = memfd_create("trace", 0);
    require(write(fd, copy, size) == (ssize_t)size);
    char *path = xasprintf("/proc/self/fd/%d", fd);
    FILE *messages = stderr;
    stderr = out;
    rewind(out);
    struct trace_reader *reader = trace_reader_open(path, false);
    if (reader) {
        read_all(reader, out);
        trace_reader_close(reader);
    }
    stderr = messages;
    free(path);
    free(copy);
    close(fd);
    return 0;
}

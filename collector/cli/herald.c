#include "cli/herald.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

FILE *herald_begin(struct herald *herald)
{
    /* A terminal is written to directly, which gives it colours; only its user can stop it. */
    herald->message =
        isatty(STDERR_FILENO) ? fdopen(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), "w") : NULL;
    if (herald->message)
        setvbuf(herald->message, NULL, _IOFBF, 0);
    else
        herald->message = open_memstream(&herald->text, &herald->length);
    if (!herald->message)
        err(failure_status, NULL);
    return herald->message;
}

void herald_end(struct herald *herald)
{
    fclose(herald->message);
    buffer_add(&herald->queue, herald->text, herald->length);
    free(herald->text);
    herald->text = NULL;
    herald->length = 0;
    herald_flush(herald, 0);
}

static void write_queue(void *context, int output)
{
    const struct buffer *queue = context;
    (void)output;
    fwrite(queue->data, 1, queue->length, stderr);
    fflush(stderr);
}

bool herald_flush(struct herald *herald, int64_t patience_ns)
{
    while (herald->writer || herald->queue.length > 0) {
        if (!herald->writer) {
            herald->writer = errand_start(write_queue, &herald->queue, STDERR_FILENO);
            if (!herald->writer)
                write_queue(&herald->queue, -1);
            herald->queue.length = 0;
        } else if (errand_wait(herald->writer, patience_ns)) {
            errand_end(herald->writer);
            herald->writer = NULL;
        } else {
            return false;
        }
    }
    return true;
}

void herald_free(struct herald *herald)
{
    errand_end(herald->writer);
    buffer_free(&herald->queue);
}

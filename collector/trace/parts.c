#include "trace/parts.h"

#include "trace/stored.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A trace is gone over twice, which a pipe does not allow. Stops early if it is no trace. */
static int spool(int stream)
{
    char chunk[BUFSIZ];
    int copy = memfd_create("trace", MFD_CLOEXEC);
    for (bool first = true; copy >= 0; first = false) {
        ssize_t size = TEMP_FAILURE_RETRY(read(stream, chunk, sizeof chunk));
        if (size < 0 || write(copy, chunk, (size_t)size) != size) {
            close(copy);
            return -1;
        }
        if (size == 0 || (first && chunk[0] != FORMAT_MAGIC[0]))
            break;
    }
    return copy;
}

static int open_seekable(const char *path)
{
    struct stat status;
    int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)))
        return fd;
    int copy = spool(fd);
    close(fd);
    return copy;
}

static bool belongs(const struct parts *parts, const struct part *part)
{
    if (!part->run || part->number < 2)
        return false;
    const struct part *last = parts->count ? &parts->items[parts->count - 1] : NULL;
    return !last || (last->end == PART_CONTINUED && part->number > last->number &&
                     part->run->started_ns == last->run->started_ns);
}

static void add_part(struct parts *parts, struct part *part)
{
    part_survey(part, &parts->outcomes);
    ARRAY_PUSH(parts->items, parts->count) = *part;
}

static void add_later_parts(struct parts *parts, const char *path)
{
    const char *name = path_base(bytes_of(path)).data;
    char *place = xasprintf("%.*s.", (int)(name - path), path);
    int directory = open(place, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(place);
    if (directory < 0)
        return;
    struct stored_files files = stored_list(directory, name);
    for (size_t i = 0; i < files.count; i++) {
        struct part part;
        if (!stored_open(directory, &files.items[i], &part))
            continue;
        if (belongs(parts, &part))
            add_part(parts, &part);
        else
            part_close(&part);
    }
    stored_files_free(&files);
    close(directory);
}

static int by_serial(const void *left, const void *right)
{
    uint64_t a = ((const struct late_outcome *)left)->serial;
    uint64_t b = ((const struct late_outcome *)right)->serial;
    return (a > b) - (a < b);
}

static void complete(struct parts *parts, const char *path, size_t sorted_outcomes)
{
    size_t known;
    do {
        known = parts->count;
        if (known == 0 || parts->items[known - 1].end == PART_CONTINUED)
            add_later_parts(parts, path);
    } while (parts->count > known);
    struct late_outcomes *outcomes = &parts->outcomes;
    if (outcomes->count > sorted_outcomes)
        qsort(outcomes->items, outcomes->count, sizeof *outcomes->items, by_serial);
}

const char *parts_open(struct parts *parts, const char *path)
{
    int fd = open_seekable(path);
    if (fd < 0 && errno != ENOENT)
        return strerror(errno);
    if (fd >= 0) {
        struct part part;
        const char *problem = part_open(&part, fd);
        if (problem)
            return problem;
        add_part(parts, &part);
    }
    complete(parts, path, 0);
    return parts->count ? NULL : strerror(ENOENT);
}

void parts_refresh(struct parts *parts, const char *path)
{
    size_t sorted_outcomes = parts->outcomes.count;
    part_survey(&parts->items[parts->count - 1], &parts->outcomes);
    complete(parts, path, sorted_outcomes);
}

const struct late_outcome *parts_outcome(const struct parts *parts, uint64_t serial)
{
    const struct late_outcomes *outcomes = &parts->outcomes;
    struct late_outcome wanted = {.serial = serial};
    if (outcomes->count == 0)
        return NULL;
    return bsearch(&wanted, outcomes->items, outcomes->count, sizeof wanted, by_serial);
}

void parts_close(struct parts *parts, size_t first)
{
    for (size_t i = first; i < parts->count; i++)
        part_close(&parts->items[i]);
    free(parts->items);
    for (size_t i = 0; i < parts->outcomes.count; i++)
        late_outcome_free(&parts->outcomes.items[i]);
    free(parts->outcomes.items);
}

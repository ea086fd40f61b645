#include "capture/access.h"
#include "operands.h"
#include "trace/bytes.h"
#include "trace/meaning.h"
#include <linux/openat2.h>
#include <sys/file.h>
#include <sys/mount.h>

static uint16_t flags_of_open(uint32_t flags)
{
    if (flags & O_PATH)
        return 0;
    return (flags & O_CREAT ? ACCESS_CREATES : 0) | (flags & O_TRUNC ? ACCESS_TRUNCATES : 0) |
           (flags & O_CREAT && flags & O_EXCL ? ACCESS_EXCLUSIVE : 0);
}

static bool fcntl_unlocks(uint64_t flags)
{
    uint32_t command = flags;

    return flags >> 32 == F_UNLCK || command == F_GETLK || command == F_OFD_GETLK ||
           command == FCNTL_GETLK64;
}

static uint16_t flags_of(const struct attempt *attempt)
{
    if (attempt->call->action == ACTION_OPEN)
        return flags_of_open(attempt->flags);
    switch (attempt->call->id) {
    case CALL_mkdir:
    case CALL_mkdirat:
    case CALL_mknod:
    case CALL_mknodat:
    case CALL_symlink:
    case CALL_symlinkat:
    case CALL_bind:
        return ACCESS_CREATES | ACCESS_EXCLUSIVE;
    case CALL_flock:
        return attempt->flags & LOCK_UN ? ACCESS_UNLOCKS : 0;
    case CALL_fcntl:
    case CALL_fcntl64:
        return fcntl_unlocks(attempt->flags) ? ACCESS_UNLOCKS : 0;
    default:
        return 0;
    }
}

/* A filesystem's source, like "tmpfs" or "host:/export", is a path only in some mounts. */
static uint16_t kinds_of(const struct attempt *attempt, int index, struct bytes arg)
{
    if (attempt->call->id == CALL_mount && index == 1 && !(attempt->flags & (MS_BIND | MS_MOVE)) &&
        (arg.length == 0 || arg.data[0] != '/' || arg.data[1] == '/'))
        return 0;
    return call_kinds(attempt->call, attempt->flags, index);
}

/* An empty name means the descriptor itself, or else nothing at all. */
static bool names_descriptor(const struct attempt *attempt, int index)
{
    const struct call *call = attempt->call;

    if (attempt->marks & MARK_BAD_PATH << index || !call->fd[index] || call->action == ACTION_OPEN)
        return false;
    return attempt->fd[index] >= 0 ||
           (attempt->fd[index] == AT_FDCWD && call->path[index] && attempt->flags & AT_EMPTY_PATH);
}

static struct bytes keep_string(struct entry *entry, const struct record_call *record, int index)
{
    char *copy = entry->text.data + entry->text.length;
    size_t length = record->length[index];

    if (record->marks & (MARK_NO_PATH | MARK_BAD_PATH) << index)
        return NO_BYTES;
    memcpy(copy, record->text + (index ? record->length[0] : 0), length);
    copy[length] = '\0';
    entry->text.length += length + 1;
    return bytes_of(copy);
}

static void begin_name(struct entry *entry, struct files files, int index, struct bytes arg)
{
    struct attempt *attempt = &entry->attempt;
    struct trace_name *name = &entry->event.access.name[index];

    *name = (struct trace_name){.arg = arg, .kinds = kinds_of(attempt, index, arg)};
    if (!name->kinds)
        return;
    if (arg.length > 0) {
        if (arg.data[0] != '/' || attempt->flags >> 32 & RESOLVE_IN_ROOT)
            attempt->start[index] = spot_hold(files_spot(files, attempt->fd[index]));
    } else if (names_descriptor(attempt, index)) {
        attempt->result[index] = spot_hold(files_spot(files, attempt->fd[index]));
        if (!attempt->result[index] && attempt->fd[index] == entry->image->undescribed_fd)
            entry->event.access.flags |= ACCESS_UNVERIFIED;
        if (!attempt->call->kinds[1])
            entry->event.access.flags |= ACCESS_BY_DESCRIPTOR;
    }
}

void access_begin(struct entry *entry, const struct record_call *record)
{
    struct trace_access *access = &entry->event.access;
    struct attempt *attempt = &entry->attempt;
    struct files files = image_files(entry->image, attempt->inner_tid);
    bool asked = record->marks & MARK_ASKED;
    struct bytes second;

    entry->event.type = EVENT_ACCESS;
    attempt->caller = spot_hold(image_object_at(entry->image, record->caller));
    access->duration = 0;
    access->call = record->id;
    access->api = record->head.api;
    access->outcome = OUTCOME_UNFINISHED;
    access->error = 0;
    access->flags =
        flags_of(attempt) | (record->marks & MARK_ASYNCHRONOUS ? ACCESS_ASYNCHRONOUS : 0);
    access->caller = attempt->caller ? attempt->caller->real : NO_BYTES;
    buffer_reserve(&entry->text, record->length[0] + record->length[1] + 2);
    begin_name(entry, files, 0, keep_string(entry, record, 0));
    second = keep_string(entry, record, 1);
    access->asked = asked ? second : NO_BYTES;
    begin_name(entry, files, 1, asked ? NO_BYTES : second);
}

struct asker {
    struct entry *entry;
    const struct images *images;
};

static bool magic_link(void *context, pid_t pid, int link, struct place *place)
{
    const struct asker *asker = context;
    struct image *own = asker->entry->image;
    struct image *image = own;
    const struct spot *spot;

    if (pid != 0 && pid != own->inner_pid)
        image = own->foreign_pids ? NULL : images_find_pid(asker->images, pid);
    if (!image)
        return false;
    if (link == MAGIC_EXE) {
        *place = (struct place){image->process.exe, image->process.exe};
        return image->process.exe.length > 0;
    }
    spot = files_spot(image_files(image, asker->entry->attempt.inner_tid),
                      link == MAGIC_CWD ? AT_FDCWD : link);
    /* The shim has described its own unknown descriptors: what is left is no file. */
    *place = spot ? spot->place : (struct place){0};
    return spot || (image == own && link != MAGIC_CWD);
}

static bool look_up(struct asker *asker, int index, bool returned)
{
    struct entry *entry = asker->entry;
    struct attempt *attempt = &entry->attempt;
    struct bytes arg = entry->event.access.name[index].arg;
    const struct spot *start = attempt->start[index];
    struct view *view =
        start ? start->view : image_files(entry->image, attempt->inner_tid).directory->view;
    struct lookup lookup = {
        .name = arg,
        .follow = call_follows(attempt->call, attempt->flags, index),
        .in_root = attempt->call->id == CALL_openat2 && attempt->flags >> 32 & RESOLVE_IN_ROOT,
        .returned = returned,
        .error = entry->event.access.error,
        .magic_link = magic_link,
        .context = asker,
    };
    struct resolution resolution;

    if (start) {
        lookup.start = start->place;
    } else if (arg.data[0] != '/' || lookup.in_root) {
        entry->event.access.flags |= ACCESS_UNVERIFIED;
        return false;
    }
    view_resolve(view, &lookup, &resolution);
    resolution.unverified |= start && start->unverified;
    spot_release(attempt->result[index]);
    attempt->result[index] = spot_new(view, &resolution);
    return resolution.missing && lookup.follow;
}

bool access_resolve(struct entry *entry, const struct images *images, bool returned)
{
    struct trace_access *access = &entry->event.access;
    struct asker asker = {entry, images};
    bool missing = false;

    entry->attempt.resolved = true;
    for (int i = 0; i < 2; i++) {
        struct trace_name *name = &access->name[i];
        const struct spot *spot;

        if (name->kinds && name->arg.length > 0)
            missing |= look_up(&asker, i, returned) && i == 0;
        spot = entry->attempt.result[i];
        if (!spot)
            continue;
        name->path = spot->place.path;
        name->real = spot->real;
        name->mount = spot->mount;
        if (spot->unverified)
            access->flags |= ACCESS_UNVERIFIED;
    }
    return missing;
}

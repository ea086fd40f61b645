#include "capture/images.h"
#include "trace/bytes.h"
#include <stdlib.h>
#include <unistd.h>

enum {
    OBJECT_LIMIT = 4096,
    THREAD_NOTES_LIMIT = 1024,
};

static int compare_keys(const struct image *a, const struct image *b)
{
    return (a->key > b->key) - (a->key < b->key);
}

static int compare_pids(const struct image *a, const struct image *b)
{
    return (a->process.pid > b->process.pid) - (a->process.pid < b->process.pid);
}

/* NOLINTBEGIN: libbsd's code */
RB_GENERATE_INTERNAL(images_by_key, image, by_key, compare_keys, __attribute__((unused)) static)
RB_GENERATE_INTERNAL(images_by_pid, image, by_pid, compare_pids, __attribute__((unused)) static)
/* NOLINTEND */

struct image *image_new(struct files files)
{
    struct image *image = xmalloc(sizeof *image);

    *image = (struct image){
        .holders = 1, .status = STATUS_UNKNOWN, .pidfd = -1, .undescribed_fd = -1, .files = files};
    return image;
}

struct image *image_fork(struct image *parent, struct files files, uint64_t clone_flags)
{
    struct image *child = image_new(files_clone(files, clone_flags));

    child->process.parent_id = parent->process.id;
    child->process.parent_pid = parent->process.pid;
    child->process.exe = bytes_copy(parent->process.exe);
    child->process.arguments = bytes_copy(parent->process.arguments);
    for (size_t i = 0; i < parent->object_count; i++) {
        ARRAY_PUSH(child->objects, child->object_count) = parent->objects[i];
        spot_hold(parent->objects[i].file);
    }
    return child;
}

static void free_thread(struct thread_notes *thread)
{
    LIST_REMOVE(thread, link);
    files_release(thread->own_files);
    spot_release(thread->last_closed);
    free(thread);
}

static void shed(struct image *image)
{
    struct thread_notes *thread;
    struct thread_notes *next;

    LIST_FOREACH_SAFE (thread, &image->threads, link, next)
        free_thread(thread);
    while (image->object_count > 0)
        spot_release(image->objects[--image->object_count].file);
    files_release(image->files);
    image->files = (struct files){0};
    if (image->pidfd >= 0)
        close(image->pidfd);
    image->pidfd = -1;
}

void image_release(struct image *image)
{
    if (!image || --image->holders > 0)
        return;
    shed(image);
    bytes_free(image->process.exe);
    bytes_free(image->process.arguments);
    free(image->objects);
    free(image);
}

void images_add(struct images *images, struct image *image)
{
    image->process.id = ++images->last_id;
    RB_INSERT(images_by_key, &images->by_key, image);
    RB_INSERT(images_by_pid, &images->by_pid, image);
}

void images_remove(struct images *images, struct image *image)
{
    RB_REMOVE(images_by_key, &images->by_key, image);
    RB_REMOVE(images_by_pid, &images->by_pid, image);
    images->recent = NULL;
    shed(image);
    image_release(image);
}

void images_rekey(struct images *images, struct image *image, uint32_t key)
{
    RB_REMOVE(images_by_key, &images->by_key, image);
    image->key = key;
    RB_INSERT(images_by_key, &images->by_key, image);
}

struct image *images_search(struct images *images, uint32_t key)
{
    struct image *image = RB_ROOT(&images->by_key);

    while (image && image->key != key)
        image = key < image->key ? RB_LEFT(image, by_key) : RB_RIGHT(image, by_key);
    return images->recent = image;
}

struct image *images_find_pid(const struct images *images, pid_t pid)
{
    return RB_FIND(images_by_pid, (struct images_by_pid *)&images->by_pid,
                   &(struct image){.process.pid = pid});
}

struct image *images_next(const struct images *images, struct image *image)
{
    return image ? RB_NEXT(images_by_key, NULL, image)
                 : RB_MIN(images_by_key, (struct images_by_key *)&images->by_key);
}

/* No hook sees a thread exit, so the notes that were used longest ago make way. */
struct thread_notes *image_thread(struct image *image, pid_t inner_tid, bool make)
{
    struct thread_notes *spare = NULL;
    struct thread_notes *thread;
    size_t count = 0;

    LIST_FOREACH (thread, &image->threads, link) {
        if (thread->inner_tid == inner_tid)
            break;
        if (++count >= THREAD_NOTES_LIMIT && !thread->own_files.directory)
            spare = thread;
    }
    if (thread ? count == 0 : !make)
        return thread;
    if (thread) {
        LIST_REMOVE(thread, link);
    } else {
        if (spare)
            free_thread(spare);
        thread = xcalloc(1, sizeof *thread);
        thread->inner_tid = inner_tid;
    }
    LIST_INSERT_HEAD(&image->threads, thread, link);
    return thread;
}

void image_forget_thread(struct image *image, pid_t inner_tid)
{
    struct thread_notes *thread = image_thread(image, inner_tid, false);

    if (thread)
        free_thread(thread);
}

void image_add_object(struct image *image, uint64_t start, uint64_t end, struct spot *file)
{
    for (size_t i = image->object_count; i-- > 0;) {
        struct code_object *old = &image->objects[i];

        if ((old->start < end && start < old->end) || image->object_count == OBJECT_LIMIT) {
            spot_release(old->file);
            *old = image->objects[--image->object_count];
        }
    }
    ARRAY_PUSH(image->objects, image->object_count) = (struct code_object){start, end, file};
}

static bool holds(const struct image *image, size_t index, uint64_t address)
{
    return address >= image->objects[index].start && address < image->objects[index].end;
}

struct spot *image_object_at(struct image *image, uint64_t address)
{
    if (image->last_object < image->object_count && holds(image, image->last_object, address))
        return image->objects[image->last_object].file;
    for (size_t i = 0; i < image->object_count; i++)
        if (holds(image, i, address))
            return image->objects[image->last_object = i].file;
    return NULL;
}

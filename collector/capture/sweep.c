#include "capture/sweep.h"
#include "capture/pids.h"
#include "trace/clock.h"
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/pidfd.h>
#include <unistd.h>

#define RARE_INTERVAL (250 * MILLISECOND)

enum {
    BATCH = 256,
    ROUNDS_FOR_STATUS = 5,
};

struct sweep {
    int epoll;
    int64_t last_rare_look;
};

struct sweep *sweep_open(void)
{
    struct sweep *sweep = xcalloc(1, sizeof *sweep);

    sweep->epoll = epoll_create1(EPOLL_CLOEXEC);
    return sweep;
}

void sweep_close(struct sweep *sweep)
{
    close(sweep->epoll);
    free(sweep);
}

/* Most processes are gone before they would need a descriptor. */
static void watch(struct sweep *sweep, struct image *image)
{
    struct epoll_event event = {.events = EPOLLIN | EPOLLONESHOT, .data.fd = image->process.pid};

    image->pidfd = pidfd_open(image->process.pid, 0);
    if (image->pidfd >= 0)
        epoll_ctl(sweep->epoll, EPOLL_CTL_ADD, image->pidfd, &event);
    else if (image->process.pid <= 0 || (kill(image->process.pid, 0) != 0 && errno == ESRCH))
        image->rounds_dead = 1;
}

/* A thread can be cancelled in the middle of a record, while its process lives on. */
static bool is_live(void *tree, uint32_t key, int32_t inner_tid)
{
    const struct image *image = images_find(&((struct tree *)tree)->images, key);

    return image && !inner_tid_is_gone(image, inner_tid);
}

void sweep_look(struct sweep *sweep, struct tree *tree, int64_t time)
{
    struct epoll_event events[BATCH];
    int count;

    for (struct image *image = NULL; (image = images_next(&tree->images, image));)
        if (image->pidfd < 0 && !image->rounds_dead && image->since < time)
            watch(sweep, image);
    do {
        count = epoll_wait(sweep->epoll, events, BATCH, 0);
        for (int i = 0; i < count; i++) {
            struct image *image = images_find_pid(&tree->images, events[i].data.fd);

            if (image && image->pidfd >= 0)
                image->rounds_dead = 1;
        }
    } while (count == BATCH);
    if (tree->time - sweep->last_rare_look > RARE_INTERVAL) {
        drain_evict_dead(tree->drain, is_live, tree);
        pending_cancel_of_dead_threads(tree);
        sweep->last_rare_look = tree->time;
    }
}

void sweep_bury(struct tree *tree, bool at_once)
{
    struct image *next;

    for (struct image *image = images_next(&tree->images, NULL); image; image = next) {
        next = images_next(&tree->images, image);
        if (image->rounds_dead && (image->rounds_dead++ > ROUNDS_FOR_STATUS || at_once))
            tree_process_ended(tree, image, STATUS_UNKNOWN);
    }
}

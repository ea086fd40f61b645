#include "sites/cache.h"
#include "sites/planner.h"
#include "support/job.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_PLANS = 1 << 14
};

static int directory;

/* The inode numbers of the plans, in the cache's order. */
static struct {
    uint64_t inodes[MOST_PLANS];
    size_t count;
} loaded;

static void enter(void)
{
    scratch_enter();
    /* The cache's file must belong to the effective user. */
    scratch_files_as_root(true);
    directory = open(".", O_RDONLY | O_DIRECTORY);
}

TestSuite(plan_cache, .init = enter, .fini = scratch_leave);

static void store(uint64_t first, size_t count, uint16_t flags)
{
    struct plan *plan = plan_content((const uint8_t *)"\xb8\x02\0\0\0\x0f\x05\xc3", 8);
    plan->flags = flags;
    for (plan->identity.inode = first; plan->identity.inode < first + count; plan->identity.inode++)
        plan_cache_store(directory, plan);
    free(plan);
}

static void take(void *context, const struct plan *plan)
{
    (void)context;
    cr_assert(plan_is_well_formed(plan, plan->size) && loaded.count < MOST_PLANS);
    loaded.inodes[loaded.count++] = plan->identity.inode;
}

static size_t load(void)
{
    loaded.count = 0;
    plan_cache_load(directory, take, NULL);
    return loaded.count;
}

static off_t cache_size(void)
{
    struct stat status;
    cr_assert_eq(stat(PLAN_CACHE_NAME, &status), 0);
    return status.st_size;
}

Test(plan_cache, gives_back_settled_plans)
{
    cr_assert_eq(load(), 0);
    store(1, 2, 0);
    store(3, 1, PLAN_UNSETTLED);
    cr_assert_eq(load(), 2);
    cr_assert_arr_eq(loaded.inodes, ((uint64_t[]){1, 2}), 2 * sizeof(uint64_t));
}

Test(plan_cache, keeps_large_plans_but_none_that_would_crowd_out_the_rest)
{
    store(1, 1, 0);
    for (uint32_t size = PLAN_CACHE_LIMIT / 4; size <= PLAN_CACHE_LIMIT; size *= 2) {
        struct plan *plan = calloc(1, size);
        *plan = (struct plan){.identity.inode = 2, .size = size, .code_size = size - sizeof *plan};
        plan_cache_store(directory, plan);
        free(plan);
    }
    store(3, 1, 0);
    cr_assert_eq(load(), 3);
    cr_assert_arr_eq(loaded.inodes, ((uint64_t[]){1, 2, 3}), 3 * sizeof(uint64_t));
}

Test(plan_cache, any_changed_byte_is_noticed)
{
    store(1, 1, 0);
    off_t size = cache_size();
    int fd = open(PLAN_CACHE_NAME, O_RDWR);
    for (off_t at = size; at < 2 * size; at++) {
        uint8_t byte;
        store(2, 1, 0);
        cr_assert_eq(pread(fd, &byte, 1, at), 1);
        byte ^= 1 << at % 8;
        cr_assert_eq(pwrite(fd, &byte, 1, at), 1);
        cr_assert_eq(load(), 1);
    }
}

Test(plan_cache, heals_after_a_torn_write)
{
    store(1, 2, 0);
    cr_assert_eq(truncate(PLAN_CACHE_NAME, cache_size() - 13), 0);
    store(3, 1, 0);
    cr_assert_eq(load(), 1);
    store(4, 1, 0);
    cr_assert_eq(load(), 2);
    cr_assert_eq(loaded.inodes[1], 4);
}

Test(plan_cache, drops_the_oldest_when_it_is_full)
{
    store(1, MOST_PLANS, 0);
    cr_assert_leq(cache_size(), PLAN_CACHE_LIMIT);
    cr_assert_geq(cache_size(), PLAN_CACHE_LIMIT / 2);
    size_t count = load();
    cr_assert_eq(loaded.inodes[0], MOST_PLANS - count + 1);
    cr_assert_eq(loaded.inodes[count - 1], MOST_PLANS);
}

Test(plan_cache, runs_that_store_at_once_lose_nothing)
{
    pid_t writers[4];
    for (size_t i = 0; i < 4; i++)
        if ((writers[i] = fork()) == 0) {
            store(1000 * i, 500, 0);
            _exit(0);
        }
    for (size_t i = 0; i < 4; i++)
        waitpid(writers[i], NULL, 0);
    cr_assert_eq(load(), 4 * 500);
}

Test(plan_cache, a_file_that_others_can_write_is_ignored)
{
    store(1, 1, 0);
    cr_assert_eq(chmod(PLAN_CACHE_NAME, 0620), 0);
    cr_assert_eq(load(), 0);
    cr_assert_eq(chmod(PLAN_CACHE_NAME, 0600), 0);
    cr_assert_eq(load(), 1);
}

Test(plan_cache, a_link_or_a_fifo_is_neither_read_nor_written)
{
    int (*const makers[])(const char *, const char *) = {symlink, link};
    store(1, 1, 0);
    off_t size = cache_size();
    cr_assert_eq(rename(PLAN_CACHE_NAME, "other"), 0);
    for (size_t i = 0; i < 2; i++) {
        cr_assert_eq(makers[i]("other", PLAN_CACHE_NAME), 0);
        store(2, 1, 0);
        cr_assert_eq(load(), 0);
        cr_assert_eq(cache_size(), size);
        unlink(PLAN_CACHE_NAME);
    }
    cr_assert_eq(mkfifo(PLAN_CACHE_NAME, 0600), 0);
    store(2, 1, 0);
    cr_assert_eq(load(), 0);
}

Test(plan_cache, a_file_of_another_user_is_ignored)
{
    require_root("to give the file away");
    store(1, 1, 0);
    cr_assert_eq(chown(PLAN_CACHE_NAME, scratch_user(), -1), 0);
    cr_assert_eq(load(), 0);
}

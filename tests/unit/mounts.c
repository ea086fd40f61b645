#include "host/mounts.h"

#include "trace/bytes.h"
#include <criterion/criterion.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#define ROOT "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n"

static int id_at(const char *table, const char *path)
{
    struct mounts *mounts = mounts_parse(bytes_of(table));
    int id = mounts_find(mounts, bytes_of(path))->id;
    mounts_free(mounts);
    return id;
}

Test(mounts, reads_escapes_tags_and_an_empty_source)
{
    struct mounts *mounts = mounts_parse(
        bytes_of(ROOT "junk\n7 1 0:\n7 1 0:5 / /cut rw - nfs\n"
                      "2 1 0:51 /a\\134b /x\\040y\\012 rw shared:1 master:2 - nfs4  rw,hard\n"));
    cr_assert_eq(mounts->count, 2);
    const struct mount *mount = mounts_find(mounts, bytes_of("/x y\n/z"));
    cr_assert_eq(mount->device, makedev(0, 51));
    cr_assert_str_eq(mount->root.data, "/a\\b");
    cr_assert_str_eq(mount->facts.source.data, "");
    cr_assert_str_eq(mount->options.data, "rw,hard");
    mounts_free(mounts);
}

Test(mounts, classifies_types)
{
    const struct {
        const char *type;
        enum mount_class class;
    } rows[] = {{"fuse", MOUNT_FUSE},     {"fuse.sshfs", MOUNT_FUSE}, {"fuseblk", MOUNT_FUSE},
                {"fusectl", MOUNT_LOCAL}, {"nfs4", MOUNT_NETWORK},    {"nfsd", MOUNT_LOCAL},
                {"autofs", MOUNT_AUTOFS}, {"9p", MOUNT_NETWORK}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char line[80];
        snprintf(line, sizeof line, "1 0 0:1 / / rw - %s s rw", rows[i].type);
        struct mounts *mounts = mounts_parse(bytes_of(line));
        cr_assert_eq(mounts->all[0].facts.class, rows[i].class, "%s", line);
        mounts_free(mounts);
    }
}

Test(mounts, finds_the_mount_that_a_lookup_reaches)
{
    const char *table =
        "5 4 0:5 / /a rw - tmpfs top rw\n" ROOT "2 1 0:2 / /a/b rw - tmpfs hidden rw\n"
        "4 1 0:4 / /a rw - tmpfs covered rw\n"
        "6 4 0:6 / /a/c rw - tmpfs hidden rw\n"
        "7 5 0:7 / /a/d rw - tmpfs seen rw\n"
        "8 1 0:8 / / rw - tmpfs over-the-root rw\n";
    cr_assert_eq(id_at(table, "/"), 1);
    cr_assert_eq(id_at(table, "/ab"), 1);
    cr_assert_eq(id_at(table, "/a/b/x"), 5);
    cr_assert_eq(id_at(table, "/a/c"), 5);
    cr_assert_eq(id_at(table, "/a/d/x"), 7);
}

Test(mounts, supplies_the_root_that_a_chroot_hides)
{
    const char *table = "3 1 0:3 / /proc rw - proc proc rw\n";
    cr_assert_eq(id_at(table, "/etc"), -1);
    cr_assert_eq(id_at(table, "/proc/1"), 3);
    cr_assert_eq(id_at("", "/"), -1);
}

Test(mounts, equal_facts_share_an_id_beyond_their_table)
{
    const struct trace_mount *lasting[2];
    for (size_t i = 0; i < 2; i++) {
        struct mounts *mounts = mounts_of(0);
        lasting[i] = mount_lasting(mounts_find(mounts, bytes_of("/proc/1")));
        cr_assert_neq(lasting[i]->id, mount_lasting(mounts->tree->mount)->id);
        mounts_free(mounts);
    }
    cr_assert_eq(lasting[0]->id, lasting[1]->id);
    cr_assert_str_eq(lasting[0]->type.data, "proc");
}

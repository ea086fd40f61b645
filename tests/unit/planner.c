/* What a plan says about a whole file, whatever the file holds. */
#include "support/job.h"
#include "support/samples.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/xattr.h>
#include <unistd.h>

#define OPEN_STUB "\xb8\x02\0\0\0\x0f\x05\xc3"
#define PROGRAM "FUNCTION; PATCH; mov $2, %eax; syscall; ret; END"

E2E_SUITE(planner);

static struct plan *plan_of(const void *bytes, size_t size)
{
    struct plan *plan = scratch_defer(free, plan_content(bytes, size));
    cr_assert(plan_is_well_formed(plan, plan->size));
    return plan;
}

Test(planner, the_interpreter_decides_the_kind)
{
    const struct plan *plan = sample_plan(sample_build("", "-pie -I /opt/lib/ld.so"));
    cr_assert_eq(plan->kind, PLAN_DYNAMIC);
    cr_assert_str_eq(plan_interpreter(plan), "/opt/lib/ld.so");
    plan = sample_plan(sample_build("", "-Ttext=0x500000"));
    cr_assert_eq(plan->kind, PLAN_STATIC);
    cr_assert_eq(plan->interpreter_size, 0);
    cr_assert_eq(plan->entry, 0x500000);
    cr_assert_eq(plan->segment_count, 1);
    cr_assert_eq(plan_segments(plan)->address, 0x500000);
}

Test(planner, a_loader_is_known_by_its_versions_under_any_name)
{
    SH("cp /lib64/ld-linux-x86-64.so.2 new; sed 's/GLIBC_2.35/GLIBC_2.31/g' new >old");
    cr_assert(sample_plan("new")->flags & PLAN_AUDITING_LOADER);
    cr_assert_not(sample_plan("old")->flags & PLAN_AUDITING_LOADER);
}

Test(planner, other_machines_are_foreign)
{
    SH("echo nop | %s --32; ld -m elf_i386 -e 0 -o i386 a.out", require_program("as"));
    cr_assert_eq(sample_plan("i386")->kind, PLAN_FOREIGN);
}

Test(planner, a_script_names_its_interpreter_as_the_kernel_reads_it)
{
    static const char *const cases[][2] = {{"#!/bin/sh\necho", "/bin/sh"},
                                           {"#! \t/usr/bin/env python3\n", "/usr/bin/env"},
                                           {"#!/bin/sh\r\n", "/bin/sh\r"},
                                           {"#!sh", "sh"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct plan *plan = plan_of(cases[i][0], strlen(cases[i][0]));
        cr_assert_eq(plan->kind, PLAN_SCRIPT);
        cr_assert_str_eq(plan_interpreter(plan), cases[i][1]);
    }
    cr_assert_eq(plan_of("#!\n/bin/sh", 10)->interpreter_size, 0);
}

Test(planner, raw_code_is_one_segment_that_is_entered_at_its_start)
{
    const struct plan *plan = plan_of(OPEN_STUB, 8);
    cr_assert_eq(plan->kind, PLAN_OTHER);
    cr_assert_eq(plan->flags, 0);
    cr_assert_eq(plan->segment_count, 1);
    cr_assert_arr_eq(plan_segments(plan), &(struct plan_segment){.size = 8},
                     sizeof(struct plan_segment));
    cr_assert_eq(plan->patch_count, 1);
    cr_assert_arr_eq(plan_patches(plan)->original, OPEN_STUB, 5);

    cr_assert_eq(plan_of(OPEN_STUB OPEN_STUB, 16)->flags, PLAN_UNSOUND);
    cr_assert_eq(plan_of(NULL, 0)->flags, 0);
}

Test(planner, a_site_is_found_at_every_offset_in_a_vector)
{
    for (size_t before = 0; before < 200; before++) {
        static const uint8_t stub[] = OPEN_STUB;
        uint8_t code[256];
        memset(code, 0x50, before); /* push %rax */
        memcpy(code + before, stub, sizeof stub);
        const struct plan *plan = plan_of(code, before + 7);
        cr_assert_eq(plan->patch_count, 1);
        cr_assert_eq(plan_patches(plan)->address, before);
    }
}

Test(planner, random_bytes_are_data)
{
    static uint32_t words[4 << 20];
    unsigned short seed[3] = {1, 2, 3};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        words[i] = jrand48(seed);
    const struct plan *plan = plan_of(words, sizeof words);
    cr_assert_eq(plan->patch_count, 0);
    cr_assert_eq(plan->flags, 0);
}

Test(planner, a_file_of_nothing_but_sites_is_refused)
{
    static uint16_t sites[1 << 20];
    for (size_t i = 0; i < sizeof sites / sizeof *sites; i++)
        sites[i] = 0x050f;
    cr_assert_eq(plan_of(sites, sizeof sites)->flags, PLAN_UNSOUND);
}

Test(planner, the_shim_is_never_hooked)
{
    const struct plan *plan =
        sample_plan(sample_build(PROGRAM "; .section .fstrace.shim, \"a\"; .byte 0", ""));
    cr_assert_eq(plan->patch_count, 0);
    cr_assert_not(plan->flags & PLAN_UNSOUND);
}

Test(planner, only_a_tool_of_valgrind_is_an_emulator)
{
    const char *source = ".section .rodata; .asciz \"VALGRIND_LAUNCHER\"";
    cr_assert(sample_plan(sample_build(source, "-Ttext-segment=0x58000000"))->flags &
              PLAN_EMULATOR);
    cr_assert_not(sample_plan(sample_build(source, ""))->flags & PLAN_EMULATOR);
    cr_assert_not(sample_plan(sample_build("", "-Ttext-segment=0x58000000"))->flags &
                  PLAN_EMULATOR);
}

Test(planner, a_program_packed_by_upx_hides_its_code)
{
    const char *path = sample_build(".ascii \"UPX!\"", "-z noseparate-code");
    cr_assert_not(sample_plan(path)->flags & PLAN_EMULATOR);
    sample_drop_sections(path);
    cr_assert(sample_plan(path)->flags & PLAN_EMULATOR);
}

Test(planner, go_has_small_stacks_with_or_without_sections)
{
    cr_assert_not(sample_plan(sample_build("", ""))->flags & PLAN_SMALL_STACKS);
    sample_build(".section .go.buildinfo, \"aw\"; .ascii \"\\377 Go buildinf:\"", "");
    cr_assert(sample_plan("sample")->flags & PLAN_SMALL_STACKS);
    sample_drop_sections("sample");
    cr_assert(sample_plan("sample")->flags & PLAN_SMALL_STACKS);
}

Test(planner, capabilities_are_noticed)
{
    static const uint32_t net_raw[5] = {0x02000001, 1 << 13};
    require_root("to set file capabilities");
    cr_assert_not(sample_plan(sample_build("", ""))->flags & PLAN_CAPABILITIES);
    scratch_files_as_root(true);
    if (setxattr("sample", "security.capability", net_raw, sizeof net_raw, 0) != 0)
        cr_skip_test("this filesystem takes no capabilities");
    cr_assert(sample_plan("sample")->flags & PLAN_CAPABILITIES);
}

Test(planner, a_plan_is_unsettled_until_its_file_has_been_still_for_a_tick)
{
    struct stat status;
    WAIT_UNTIL((scratch_write("file", "text"), sample_plan("file")->flags == PLAN_UNSETTLED));
    WAIT_UNTIL(sample_plan("file")->flags == 0);
    cr_assert_eq(stat("file", &status), 0);
    struct file_identity identity = file_identity_of(&status);
    cr_assert(file_identity_equal(&sample_plan("file")->identity, &identity));
}

static int shrinking;

static void shrink(int signal_number)
{
    if (ftruncate(shrinking, 0) != 0)
        raise(signal_number);
}

Test(planner, a_file_that_shrinks_while_it_is_read_gives_no_plan_to_keep)
{
    shrinking = open("file", O_RDWR | O_CREAT, 0600);
    cr_assert_eq(ftruncate(shrinking, INT64_C(16) << 30), 0);
    signal(SIGVTALRM, shrink);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 10000}, NULL);
    const struct plan *plan = sample_plan("file");
    cr_assert_eq(plan->identity.size, INT64_C(16) << 30);
    cr_assert_eq(plan->flags, PLAN_UNSOUND | PLAN_UNSETTLED);
}

Test(planner, every_cut_of_a_program_gives_a_plan)
{
    size_t size;
    const char *bytes = scratch_read(sample_build(PROGRAM, "-z noseparate-code -pie"), &size);
    cr_assert_eq(plan_of(bytes, size)->patch_count, 1);
    for (size_t cut = 1; cut < size; cut += 7)
        plan_of(memcpy(scratch_defer(free, malloc(cut)), bytes, cut), cut);
}

Test(planner, no_patch_is_laid_over_a_site_that_is_entered_in_its_middle)
{
    size_t size;
    const char *bytes =
        scratch_read(checkout_file("tests/fuzz/elf.seeds/entry-inside-a-site"), &size);
    cr_assert_gt(plan_of(bytes, size)->patch_count, 0);
}

Test(planner, a_plan_that_points_outside_itself_is_malformed)
{
    struct plan *plan = plan_of(OPEN_STUB, 8);
    struct plan_patch *patch = (struct plan_patch *)plan_patches(plan);
    struct plan_fixup *fixup = (struct plan_fixup *)plan_fixups(plan);
    void *fields[] = {
        &plan->size,        &plan->kind,      &plan->segment_count,    &plan->patch_count,
        &plan->fixup_count, &plan->code_size, &plan->interpreter_size, &patch->address,
        &patch->trampoline, &patch->length,   &patch->jump_at,         &fixup->at};
    size_t size = plan->size;
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        *(uint8_t *)fields[i] ^= 0x80;
        cr_assert_not(plan_is_well_formed(plan, size), "field %zu", i);
        *(uint8_t *)fields[i] ^= 0x80;
    }
    cr_assert_not(plan_is_well_formed(plan, size - 8));
}

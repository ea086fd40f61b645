/* Which sites get which patch. Call 2 (open) is in the table; 1 (write) and 202 (futex) are not. */
#include "support/job.h"
#include "support/samples.h"

#include <string.h>

#define FUNCTION(body) "FUNCTION;" body "; END;"
/* Far enough that only a 32-bit distance spans it, and that no function watches both ends. */
#define FAR ".skip 5000, 0x06;"
/* A site that two numbers of the table reach, and a function's padding for its short jump. */
#define SHARED_SITE "mov $2, %eax; .Lsite: PATCH; syscall; ret; END; PATCH; .skip 8, 0xcc;"

E2E_SUITE(patches);
E2E_SUITE(numbers);
E2E_SUITE(entries);
E2E_SUITE(evidence);

Test(patches, one_long_instruction_before_the_site_is_replaced)
{
    assert_sound(FUNCTION("PATCH; mov $2, %eax; syscall; ret"));
    assert_sound(FUNCTION("PATCH; mov $2, %eax; xor %esi, %esi; je 1f; syscall; 1: ret"));
    assert_sound(FUNCTION("mov $2, %eax; PATCH; lea _start(%rip), %rdi; syscall; ret"));
}

Test(patches, a_run_does_not_reach_back_over_a_call)
{
    assert_sound("FUNCTION; mov $2, %ebx; call _start; mov %ebx, %eax; PATCH; syscall; ret; END;"
                 "PATCH; .skip 8, 0xcc");
}

Test(patches, a_shared_site_jumps_through_padding)
{
    assert_sound("FUNCTION; mov $4, %eax; je .Lsite;" SHARED_SITE);
    assert_sound(FUNCTION("PATCH; syscall; ret") "PATCH; .p2align 4;" FUNCTION("ret"));
}

Test(patches, two_sites_do_not_share_a_stone)
{
    assert_sound("FUNCTION; 1: PATCH; syscall; je 1b; 2: PATCH; syscall; je 2b; ret; END;"
                 "PATCH; .skip 5, 0xcc; PATCH; .skip 5, 0xcc");
}

Test(patches, padding_that_runs_is_no_stone)
{
    assert_sound(FUNCTION("1: PATCH; syscall; test %rax, %rax; js 1b; jmp 2f; 2: .p2align 4; ret"));
    assert_sound(FUNCTION("1: PATCH; syscall; test %rax, %rax; js 1b; .p2align 4; ret"));
}

Test(patches, short_neighbours_are_overwritten)
{
    assert_sound(FUNCTION("PATCH; push $2; pop %rax; syscall; ret"));
    assert_sound(FUNCTION("PATCH; mov %edi, %eax; syscall; ret"));
    assert_sound(FUNCTION("PATCH; syscall; mov %rax, %rdi; jmp _start"));
}

Test(patches, an_unknown_site_stays_intact_although_there_is_padding)
{
    assert_sound(
        FUNCTION("PATCH; mov %rdi, %rax; mov %rsi, %rdi; syscall; neg %eax; ret") ".skip 8, 0xcc");
}

Test(patches, packed_code_gives_up_instructions_for_a_stone)
{
    assert_sound(FUNCTION("PATCH; syscall; ret")
                     FUNCTION("PATCH; mov $1, %edi; PATCH; mov $1, %esi; ret"));
}

Test(patches, a_site_without_any_room_is_unsound)
{
    assert_unsound(FUNCTION("syscall; ret") FUNCTION("ret"));
}

Test(patches, an_instruction_that_the_loader_rewrites_stays)
{
    const char *source =
        FUNCTION("mov $2, %eax; movabs $_start, %rdi; PATCH; syscall; ret") "PATCH; .skip 8, 0xcc";
    assert_patched_as_marked(sample_plan(sample_build(source, "-shared -z notext")));
}

static int slot_called(const struct plan *plan)
{
    const uint8_t *call = memmem(plan_code(plan), plan->code_size, "\xff\x15", 2);
    int32_t distance;
    memcpy(&distance, call + 2, sizeof distance);
    return (call + 6 + distance - plan_code(plan)) / (int)sizeof(void *);
}

Test(patches, only_an_intact_unknown_site_before_a_return_is_called_in_place)
{
    const char *cancellable = FUNCTION("mov %rdi, %rax; PATCH; mov 8(%rsp), %r9; syscall; ret");
    cr_assert_eq(slot_called(assert_sound(cancellable)), PLAN_SLOT_HOOK_IN_PLACE);
    const char *others[] = {FUNCTION("PATCH; mov $2, %eax; syscall; ret"),
                            FUNCTION("PATCH; mov %edi, %eax; syscall; ret"),
                            FUNCTION("PATCH; mov 8(%rsp), %rax; syscall; neg %eax; ret")};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        cr_assert_eq(slot_called(assert_sound(others[i])), PLAN_SLOT_HOOK, "%s", others[i]);
}

Test(numbers, constants_outside_the_table_need_no_patch)
{
    assert_sound(FUNCTION("mov $1, %eax; syscall; xor %eax, %eax; syscall; ret"));
    /* A thread may exit without a stack. */
    assert_sound(FUNCTION("mov $60, %eax; syscall"));
    assert_sound(FUNCTION("mov $513, %eax; syscall; ret"));
    assert_sound(FUNCTION("mov $1, %eax; je 1f; mov $202, %eax; 1: syscall; ret"));
    assert_sound(FUNCTION("mov $1, %eax; mov $202, %edx; cmove %edx, %eax; syscall; ret"));
}

Test(numbers, constants_pass_through_registers_loops_and_calls)
{
    assert_sound(FUNCTION("mov $202, %r9d; 1: mov %r9d, %eax; syscall; je 1b; ret"));
    assert_sound(FUNCTION("mov $202, %ebp; call _start; mov %ebp, %eax; syscall; ret"));
    assert_sound(FUNCTION("mov $202, %r9d; jne 1f; call _start; .p2align 4;"
                          "1: mov %r9d, %eax; syscall; ret"));
}

Test(numbers, whatever_may_change_the_number_makes_it_unknown)
{
    static const char *const changes[] = {
        "inc %eax",          "mov $2, %al", "mov (%rdi), %eax", "xchg %eax, %edi",      "cpuid",
        "call _start",       "syscall",     "cmove %edi, %eax", "cmpxchg %edx, (%rdi)", "mul %edi",
        "lea 1(%rax), %eax",
    };
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++)
        assert_sound(
            fmt(FUNCTION("mov $1, %%eax; %s; PATCH; mov $0, %%esi; syscall; ret"), changes[i]));
}

Test(numbers, one_way_with_a_number_of_the_table_is_enough)
{
    assert_sound(
        FUNCTION("mov $2, %eax; je 1f; mov $1, %eax; 1: PATCH; mov $0, %esi; syscall; ret"));
    assert_sound(FUNCTION("mov $1, %r9d; 1: PATCH; mov $0, %esi; mov %r9d, %eax; syscall;"
                          "mov $2, %r9d; jmp 1b"));
}

Test(numbers, code_that_nothing_is_seen_to_reach_may_have_any_number)
{

    assert_sound(
        FUNCTION("jmp *%rdx; .p2align 4; 1: mov %ebx, %eax; PATCH; mov $0, %esi; syscall; jmp 1b"));
    assert_sound(FUNCTION("mov $1, %ebx;  jmp 1f; .p2align 4; xor %esi, %esi;"
                          "1: mov %ebx, %eax; PATCH; mov $0, %esi; syscall; ret"));
}

Test(numbers, the_32_bit_entries_have_their_own_table_and_no_patch)
{
    assert_sound(FUNCTION("mov $4, %eax; int $0x80; ret"));
    assert_unsound(FUNCTION("mov $5, %eax; int $0x80; ret"));
    assert_unsound(FUNCTION("mov %edi, %eax; sysenter; ret"));
}

Test(entries, a_retry_loop_does_not_pass_the_hook_by)
{
    assert_sound("FUNCTION; jmp 1f; 2: mov $2, %eax; jmp .Lsite; 1:" SHARED_SITE);
}

Test(entries, a_branch_from_afar)
{
    assert_sound("FUNCTION;" SHARED_SITE FAR FUNCTION("mov $4, %eax; je .Lsite; ret"));
    assert_sound(FUNCTION("call .Lsite") FAR ".p2align 4; FUNCTION;" SHARED_SITE);
}

Test(entries, bytes_that_only_look_like_a_branch)
{
    assert_sound(FUNCTION("mov $0x07eb, %di; mov %ebx, %ebx; PATCH; mov $2, %eax; syscall; ret"));
}

Test(entries, a_table_of_offsets)
{
    assert_sound("FUNCTION; lea 1f(%rip), %rdx; movslq (%rdx,%rdi,4), %rcx; add %rdx, %rcx;"
                 "jmp *%rcx; 2:" SHARED_SITE ".section .rodata; 1: .long 2b - 1b, .Lsite - 1b");
}

Test(entries, a_table_of_pointers)
{
    assert_sound("FUNCTION; jmp *1f(,%rdi,8); 2:" SHARED_SITE
                 ".section .rodata; 1: .quad 2b, .Lsite");
}

Test(entries, a_table_that_points_into_the_cold_part_of_its_function)
{
    assert_sound("FUNCTION; 2:" SHARED_SITE FAR FUNCTION(
        "ja 2b; jmp *1f(,%rdi,8)") ".section .rodata; 1: .quad .Lsite");
}

Test(entries, an_address_that_is_taken_exported_or_relocated)
{
    assert_sound("FUNCTION; lea .Lsite(%rip), %rdx;" SHARED_SITE);
    static const char *const uses[] = {".globl site; site = .Lsite", ".data; .quad .Lsite"};
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++)
        assert_patched_as_marked(
            sample_plan(sample_build(fmt("FUNCTION; %s%s", SHARED_SITE, uses[i]), "-shared -s")));
}

Test(entries, a_branch_over_a_lock_prefix)
{
    assert_sound("FUNCTION; mov $2, %eax; je 1f; lock; 1: incl 256(%rdi); PATCH; syscall; ret; END;"
                 "PATCH; .skip 8, 0xcc");
}

#define IMITATION ".byte 0xb8, 2, 0, 0, 0, 0x0f, 0x05, 0xc3;"
/* Functions as a compiler gives them without unwind tables. */
#define BARE_CODE \
    ".rept 8; push %rbx; mov %rdi, %rbx; mov %rsi, %rdi; call _start; pop %rbx; ret; .endr;"

Test(evidence, parts_of_other_instructions_are_no_sites)
{
    assert_sound(FUNCTION("mov $0x050f, %eax; movabs $0xc3050f00000002b8, %rax; ret"));
    assert_sound(BARE_CODE "movabs $0xc3050f00000002b8, %rax; add $0x80cd, %edi;" BARE_CODE);
}

Test(evidence, constants_in_an_executable_segment_are_left_alone)
{
    const char *sources[] = {".section .rodata;" IMITATION,
                             ".type blob, @object; blob:" IMITATION ".size blob, 8"};
    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
        const struct plan *plan = sample_plan(sample_build(sources[i], "-z noseparate-code"));
        cr_assert_eq(plan->patch_count, 0);
        cr_assert_not(plan->flags & PLAN_UNSOUND);
    }
}

Test(evidence, a_perfect_imitation_that_nothing_reaches_is_left_to_ptrace)
{
    assert_unsound(FUNCTION("lea 1f(%rip), %rax; ret") "1:" IMITATION);
    assert_unsound(FUNCTION("call _start") IMITATION);
    assert_unsound("mov %rdi, %rax; syscall; ret");
}

Test(evidence, tables_among_the_code_are_data)
{
    assert_sound(".rept 40; .byte 0, 5, 10, 15, 5, 9, 14, 3, 0xcd, 0x80, 15, 0x34; .endr");
    assert_sound(".rept 40; .quad 0x050f, 1000, 0x80cd; .endr");
    assert_sound(FUNCTION("jmp 1f; .quad 0x050f, 1000, 0x80cd, 0; 1: ret"));
}

Test(evidence, what_known_code_reaches_is_code)
{
    assert_sound(FUNCTION("call 1f; ret") "1: PATCH; mov $2, %eax; syscall; ret");
    assert_sound(BARE_CODE "call 1f;" FAR "1: PATCH; mov $2, %eax; syscall; ret");
    /* glibc's clone ends its unwind information just before the site. */
    assert_sound("FUNCTION; PATCH; mov $56, %eax; END; syscall; ret");
}

Test(evidence, code_without_unwind_tables_shows_itself_by_its_calls)
{
    assert_sound(BARE_CODE "PATCH; mov $3, %eax; syscall; ret;" BARE_CODE);
}

Test(evidence, functions_may_be_aligned_with_zeros)
{
    for (int length = 0; length < 16; length += 3)
        assert_sound(fmt("%s .p2align 4; .skip %d, 0xc3; ret; .p2align 4, 0;"
                         "PATCH; mov $2, %%eax; syscall; ret; .p2align 4, 0; %s",
                         BARE_CODE, length + 2, BARE_CODE));
}

Test(evidence, a_file_without_sections_is_planned_from_its_segments)
{
    const char *source = FUNCTION(
        "call 1f; PATCH; mov $2, %eax; syscall; ret") "1: PATCH; mov $4, %eax; syscall; ret; "
                                                      ".section .rodata; .quad 0, 0x050f, 0";
    sample_drop_sections(sample_build(source, "-z noseparate-code"));
    const struct plan *plan = sample_plan("sample");
    assert_patched_as_marked(plan);
    cr_assert_not(plan->flags & PLAN_UNSOUND);
}

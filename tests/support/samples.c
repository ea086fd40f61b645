#include "support/samples.h"
#include "support/job.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char prelude[] =
    ".macro FUNCTION; .cfi_startproc; .endm\n"
    ".macro END; .cfi_endproc; .endm\n"
    ".macro PATCH; 99: .pushsection .marks, \"\"; .quad 99b; .popsection; .endm\n"
    ".section .marks, \"\"; .quad 0\n"
    ".text; .globl _start; _start: FUNCTION; ud2; END; .p2align 4, 0x06\n";

const char *sample_build(const char *source, const char *link_flags)
{
    scratch_write("sample.s", fmt("%s%s\n", prelude, source));
    SH("%s -o sample.o sample.s; %s -o sample sample.o --eh-frame-hdr %s;"
       "%s --dump-section .marks=marks sample copy",
       require_program("as"), require_program("ld"), link_flags, require_program("objcopy"));
    return "sample";
}

const struct plan *sample_plan(const char *path)
{
    int fd = open(path, O_RDONLY);
    cr_assert_geq(fd, 0, "cannot open %s", path);
    struct plan *plan = scratch_defer(free, plan_file(fd));
    close(fd);
    cr_assert(plan_is_well_formed(plan, plan->size));
    return plan;
}

void assert_patched_as_marked(const struct plan *plan)
{
    size_t size;
    const char *marks = scratch_read("marks", &size);
    const char *expected = "";
    const char *actual = "";
    for (uint64_t address, at = sizeof address; at < size; at += sizeof address) {
        memcpy(&address, marks + at, sizeof address);
        expected = fmt("%s %lx", expected, address);
    }
    for (uint32_t i = 0; i < plan->patch_count; i++)
        actual = fmt("%s %lx", actual, plan_patches(plan)[i].address);
    cr_assert_str_eq(actual, expected, "patches at%s, marks at%s", actual, expected);
}

const struct plan *assert_sound(const char *source)
{
    const struct plan *plan = sample_plan(sample_build(source, "-s"));
    assert_patched_as_marked(plan);
    cr_assert_not(plan->flags & PLAN_UNSOUND, "unsound: %s", source);
    return plan;
}

void assert_unsound(const char *source)
{
    const struct plan *plan = sample_plan(sample_build(source, "-s"));
    assert_patched_as_marked(plan);
    cr_assert(plan->flags & PLAN_UNSOUND, "sound: %s", source);
}

void sample_drop_sections(const char *path)
{
    Elf64_Ehdr header;
    int fd = open(path, O_RDWR);
    cr_assert_eq(read(fd, &header, sizeof header), sizeof header);
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    cr_assert_eq(pwrite(fd, &header, sizeof header, 0), sizeof header);
    close(fd);
}

/* Programs that ld.so must load just as it does without an auditor. */
#include "support/e2e.h"

#include <elf.h>
#include <fcntl.h>

E2E_SUITE(loading);

static void check_start(const char *program)
{
    ASSERT_ONCE(SAME_AND_COMPLETE(program, "an argument"), .arg = "in-main");
}

Test(loading, a_library_with_much_static_tls)
{
    check_start(subject("static_tls"));
}

Test(loading, the_same_as_a_scripts_interpreter)
{
    SH("echo '#!%s option' >script; chmod +x script", subject("static_tls"));
    check_start("./script");
}

Test(loading, the_same_with_the_users_own_tunables)
{
    setenv("GLIBC_TUNABLES", "glibc.malloc.perturb=1:glibc.rtld.optional_static_tls=600", 1);
    check_start(subject("static_tls"));
}

/* Installers run it to learn its version. */
Test(loading, libc_as_a_program)
{
    SH("cp \"$(ldd /bin/sh | grep -o '/.*/libc.so.6')\" .; chmod +x libc.so.6");
    ASSERT_ONCE(SAME_AND_COMPLETE("./libc.so.6"), .arg = "/etc/ld.so.preload");
}

/* As BOLT and patchelf do. */
static void move_program_headers_to_the_end(const char *path)
{
    size_t size;
    char *image = scratch_read(path, &size);
    Elf64_Ehdr *header = (Elf64_Ehdr *)image;
    const char *table = image + header->e_phoff;
    int fd = open(path, O_WRONLY);

    header->e_phoff = (size + 7) & ~7UL;
    cr_assert(pwrite(fd, table, header->e_phnum * sizeof(Elf64_Phdr), header->e_phoff) > 0);
    cr_assert(pwrite(fd, header, sizeof *header, 0) > 0);
    close(fd);
}

Test(loading, the_same_with_its_program_headers_moved)
{
    move_program_headers_to_the_end(subject("libstatic_tls.so"));
    check_start(subject("static_tls"));
}

Test(loading, a_dead_directory_in_the_library_path_does_not_hang_fstrace_itself)
{
    struct slow_mount *mount = SLOW_MOUNT(.deaf = true);
    const char *const *env = ARGS(fmt("LD_LIBRARY_PATH=%s/lib", mount->point));
    struct job *job = START(ARGS("fstrace", "--stall", "100ms", "--", "true"), .env = env);

    WAIT_UNTIL(strstr(job_errors(job), mount->point));
    job_expect(START(ARGS("fstrace", "--timeout", "1", "--", "true"), .env = env), 124);
}

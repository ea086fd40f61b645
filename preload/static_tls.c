#include "static_tls.h"
#include "environment.h"
#include "plans.h"
#include "text.h"
#include <fcntl.h>

enum {
    /* What ld.so reserves for an auditor's libraries, of which the shim has none. */
    AUDITOR_SLACK = 192,
    /* What fits in its reserve for dlopen, for TLS that only other objects force to be static. */
    GENERAL_SLACK = 1024,
};

static struct {
    struct initial_stack stack; /* argv is NULL unless ld.so is loading the first libraries */
    uint64_t extra;
    uint64_t certain;
    uint64_t possible;
} tls;

void static_tls_begin(struct initial_stack stack, uint64_t extra_tls)
{
    tls.stack = stack;
    tls.extra = extra_tls;
}

void static_tls_end(void)
{
    tls.stack.argv = NULL;
}

static uint64_t tls_size(const struct link_map *library)
{
    const Elf64_Phdr *header = library_header(library, PT_TLS);

    return header ? header->p_memsz + header->p_align : 0;
}

/* Whether it reaches another library's TLS, other than errno, by a fixed offset. */
static bool imports_tls(const struct link_map *object)
{
    const Elf64_Rela *relocations = dynamic_address(object, DT_RELA);
    const Elf64_Sym *symbols = dynamic_address(object, DT_SYMTAB);
    const char *names = dynamic_address(object, DT_STRTAB);
    size_t count = dynamic_value(object, DT_RELASZ) / sizeof *relocations;

    for (size_t i = dynamic_value(object, DT_RELACOUNT); i < count; i++) {
        size_t symbol = ELF64_R_SYM(relocations[i].r_info);

        if (ELF64_R_TYPE(relocations[i].r_info) == CPU_STATIC_TLS_RELOCATION && symbol &&
            symbols[symbol].st_shndx == SHN_UNDEF &&
            !text_equal(names + symbols[symbol].st_name, "errno"))
            return true;
    }
    return false;
}

static bool any_imports_tls(const struct link_map *last)
{
    for (const struct link_map *object = last; object; object = object->l_prev)
        if (imports_tls(object))
            return true;
    return false;
}

/* The same exec as before, so that the kernel gives the process the same name and arguments. */
static OWN_FRAME void restart(void)
{
    const char *path = (const char *)auxiliary_value(tls.stack.envp, AT_EXECFN);
    struct invitation invitation = {0};
    char **argv = tls.stack.argv;
    struct file_facts named;
    struct file_facts running;
    char **envp;

    if (file_facts_at(AT_FDCWD, path, &named) != 0) {
        path = OWN_EXECUTABLE;
    } else if (file_facts_at(AT_FDCWD, OWN_EXECUTABLE, &running) == 0 &&
               !file_identity_equal(&named.identity, &running.identity)) {
        /* A script, before which the kernel has put its interpreter. */
        do
            argv++;
        while (*argv && !text_equal(*argv, path));
    }
    if (shim.channel && !shim.silent)
        invitation = invitation_for(&(struct handover){
            .previous = shim.image, .flags = shim.traits.handover_flags | HANDOVER_RESTARTED});
    invitation.extra_tls = tls.possible;
    envp = environment_invite(thread_self(), tls.stack.envp, &invitation);
    if (envp && *argv)
        own(execve, path, argv, envp);
}

void static_tls_count(const struct link_map *library)
{
    uint64_t size;

    if (!tls.stack.argv)
        return;
    size = library->l_prev ? tls_size(library) : 0;
    tls.possible += size;
    if (size && dynamic_value(library, DT_FLAGS) & DF_STATIC_TLS)
        tls.certain += size;
    if (tls.certain > tls.extra + AUDITOR_SLACK ||
        (tls.possible > tls.extra + GENERAL_SLACK && any_imports_tls(library)))
        restart();
}

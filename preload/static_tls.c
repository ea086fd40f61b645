#include "static_tls.h"
#include "environment.h"
#include "plans.h"
#include "readable.h"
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

static uint64_t dynamic_value(const struct link_map *object, int64_t tag)
{
    for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* ld.so has relocated the entry, unless the dynamic section is read-only. */
static const void *dynamic_address(const struct link_map *object, int64_t tag)
{
    uint64_t value = dynamic_value(object, tag);

    return (const void *)(value < object->l_addr ? value + object->l_addr : value);
}

static uint64_t tls_size(const struct link_map *library)
{
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)library->l_addr;
    const Elf64_Phdr *headers;

    if (!is_readable(library->l_addr) || !text_after((const char *)file->e_ident, ELFMAG) ||
        file->e_phoff + file->e_phnum * sizeof *headers > PAGE_BYTES)
        return 0;
    headers = (const Elf64_Phdr *)(library->l_addr + file->e_phoff);
    for (size_t i = 0; i < file->e_phnum; i++)
        if (headers[i].p_type == PT_TLS)
            return headers[i].p_memsz + headers[i].p_align;
    return 0;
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

    if (!file_facts_at(AT_FDCWD, path, &named)) {
        path = OWN_EXECUTABLE;
    } else if (file_facts_at(AT_FDCWD, OWN_EXECUTABLE, &running) &&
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

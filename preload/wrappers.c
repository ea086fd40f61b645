#include "wrappers.h"
#include "text.h"
#include "thread.h"
#include <sys/mman.h>

enum {
    NAME_SIZE = 24,
    HIDDEN_VERSION = 0x8000,
};

static const char names[API_LIMIT][NAME_SIZE] = {
#define API(name, shown) [API_##name] = #name,
#include "apis.def"
#undef API
};

_Static_assert(API_LIMIT <= 64, "a set of them is one word");

static _Atomic uintptr_t originals[API_LIMIT];
static const struct link_map *libc;
/* A bit for how each name starts: a process imports thousands of others. */
static uint64_t starts[256 / 64];
static uint64_t imported;
static uint64_t wrapped;

struct gnu_hash {
    uint32_t bucket_count;
    uint32_t first_symbol;
    uint32_t bloom_count;
    uint32_t bloom_shift;
    uint64_t bloom[];
};

static uint8_t start_of(const char *name)
{
    return name[0] && name[1] ? name[0] * 49 + name[1] * 7 + name[2] : 0;
}

static void note_starts(void)
{
    for (int api = API_NONE + 1; api < API_LIMIT; api++)
        starts[start_of(names[api]) / 64] |= UINT64_C(1) << start_of(names[api]) % 64;
}

static uint64_t api_set_of(const char *name)
{
    if (!(starts[start_of(name) / 64] >> start_of(name) % 64 & 1))
        return 0;
    for (int api = API_NONE + 1; api < API_LIMIT; api++)
        if (name[0] == names[api][0] && name[1] == names[api][1] && text_equal(name, names[api]))
            return UINT64_C(1) << api;
    return 0;
}

static uint64_t imports_among(const struct link_map *object, const Elf64_Rela *relocations,
                              size_t first, size_t size)
{
    const Elf64_Sym *symbols = dynamic_address(object, DT_SYMTAB);
    const char *strings = dynamic_address(object, DT_STRTAB);
    uint64_t set = 0;

    for (size_t i = first; relocations && i < size / sizeof *relocations; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];

        if (symbol->st_shndx == SHN_UNDEF)
            set |= api_set_of(strings + symbol->st_name);
    }
    return set;
}

static uint64_t imports_of(const struct link_map *object)
{
    return imports_among(object, dynamic_address(object, DT_JMPREL), 0,
                         dynamic_value(object, DT_PLTRELSZ)) |
           imports_among(object, dynamic_address(object, DT_RELA),
                         dynamic_value(object, DT_RELACOUNT), dynamic_value(object, DT_RELASZ));
}

static uint32_t gnu_hash_of(const char *name)
{
    uint32_t hash = 5381;

    while (*name)
        hash = hash * 33 + (unsigned char)*name++;
    return hash;
}

/* Of several versions, the default. NULL if libc has none. */
static Elf64_Sym *libc_symbol(const struct gnu_hash *table, const char *name)
{
    Elf64_Sym *symbols = (Elf64_Sym *)dynamic_address(libc, DT_SYMTAB);
    const char *strings = dynamic_address(libc, DT_STRTAB);
    const uint16_t *versions = dynamic_address(libc, DT_VERSYM);
    const uint32_t *buckets = (const uint32_t *)(table->bloom + table->bloom_count);
    const uint32_t *chain = buckets + table->bucket_count - table->first_symbol;
    uint32_t hash = gnu_hash_of(name);
    Elf64_Sym *found = NULL;

    for (uint32_t i = buckets[hash % table->bucket_count]; i; i = chain[i] & 1 ? 0 : i + 1)
        if ((chain[i] | 1) == (hash | 1) && ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC &&
            text_equal(strings + symbols[i].st_name, name) &&
            (!found || (versions && !(versions[i] & HIDDEN_VERSION))))
            found = &symbols[i];
    return found;
}

/* The symbols lie in libc's first segment, which is left alone if it also holds code. */
static void wrap(uint64_t set)
{
    const struct gnu_hash *table = dynamic_address(libc, DT_GNU_HASH);
    const Elf64_Phdr *segment = library_header(libc, PT_LOAD);

    wrapped |= set;
    if (!table || !segment || segment->p_flags != PF_R ||
        (uintptr_t)dynamic_address(libc, DT_SYMTAB) - libc->l_addr >= segment->p_memsz ||
        own(mprotect, libc->l_addr, segment->p_memsz, PROT_READ | PROT_WRITE) != 0)
        return;
    for (; set; set &= set - 1) {
        uintptr_t api = __builtin_ctzll(set);
        Elf64_Sym *symbol = libc_symbol(table, names[api]);

        if (!symbol)
            continue;
        originals[api] = libc->l_addr + symbol->st_value;
        symbol->st_value = (uintptr_t)wrapper_stubs + api * WRAPPER_STUB_SIZE - libc->l_addr;
    }
    own(mprotect, libc->l_addr, segment->p_memsz, PROT_READ);
}

void wrappers_add_object(const struct link_map *object, bool is_libc)
{
    if (!object->l_prev)
        note_starts();
    if (is_libc)
        libc = object;
    else
        imported |= imports_of(object);
    if (libc && imported & ~wrapped)
        wrap(imported & ~wrapped);
}

long wrapper(long a, long b, long c, long d, long e, enum api api)
{
    struct thread *thread = thread_self();
    struct wrapping outer = thread->wrapping;
    long (*original)(long, long, long, long, long) =
        (void *)atomic_load_explicit(&originals[api], memory_order_relaxed);
    long result;

    if (thread->shared)
        return original(a, b, c, d, e);
    thread->wrapping =
        (struct wrapping){(uintptr_t)__builtin_dwarf_cfa(), (uintptr_t)__builtin_return_address(0),
                          (const char *)a, api};
    result = original(a, b, c, d, e);
    thread->wrapping = outer;
    return result;
}

/* What the dynamic section adds to an image. */
#include "sites/image.h"

struct tags {
    uint64_t values[DT_NUM];
    uint64_t flags_1;
};

static struct tags read_tags(struct slice dynamic)
{
    struct tags tags = {0};
    Elf64_Dyn entry;
    for (size_t i = 0; SLICE_ITEM(dynamic, i, &entry) && entry.d_tag != DT_NULL; i++) {
        if (entry.d_tag > 0 && entry.d_tag < DT_NUM)
            tags.values[entry.d_tag] = entry.d_un.d_val;
        else if (entry.d_tag == DT_FLAGS_1)
            tags.flags_1 = entry.d_un.d_val;
    }
    return tags;
}

static struct slice table(const struct image *image, const struct tags *tags, int address, int size)
{
    return slice_part(regions_from(&image->loaded, tags->values[address]), 0, tags->values[size]);
}

static bool uses_static_tls(const struct image *image, const struct tags *tags)
{
    if (tags->values[DT_FLAGS] & DF_STATIC_TLS)
        return true;
    Elf64_Rela relocation;
    for (size_t i = 0; SLICE_ITEM(image->relocations, i, &relocation); i++)
        if (ELF64_R_TYPE(relocation.r_info) == R_X86_64_TPOFF64 ||
            ELF64_R_TYPE(relocation.r_info) == R_X86_64_TPOFF32)
            return true;
    return false;
}

static bool is_program(const struct image *image, const struct tags *tags)
{
    return image->fixed || tags->flags_1 & DF_1_PIE ||
           (image->interpreter.size > 0 && !tags->values[DT_SONAME]);
}

void image_read_dynamic(struct image *image, struct slice dynamic, uint64_t tls_size)
{
    struct tags tags = read_tags(dynamic);
    struct slice strings = table(image, &tags, DT_STRTAB, DT_STRSZ);
    image->relocations = table(image, &tags, DT_RELA, DT_RELASZ);
    /* glibc's loader may go by any name, as Homebrew's ld.so does, but its versions do not. */
    if (image->kind == PLAN_DYNAMIC && strings.size > 0 &&
        !memmem(image->interpreter.bytes, image->interpreter.size, "musl", 4) &&
        memmem(strings.bytes, strings.size, "\0GLIBC_2.", 9))
        image->kind = PLAN_GLIBC;
    bool is_glibc = slice_has_string(strings, tags.values[DT_SONAME], "libc.so.6");
    if (tls_size > 0 && !is_program(image, &tags) && !is_glibc && uses_static_tls(image, &tags))
        image->static_tls = tls_size < UINT32_MAX ? tls_size : UINT32_MAX;
}

#include "loaded.h"

enum {
    PRIVATE_OFFSET_LIMIT = 1024
};

/* They follow each other in every glibc's link_map, at a place that varies. */
struct private_fields {
    const Elf64_Phdr *headers;
    uintptr_t entry;
    uint16_t header_count;
};

static size_t private_offset;

uint64_t dynamic_value(const struct link_map *object, int64_t tag)
{
    for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* ld.so has relocated the entry, unless the dynamic section is read-only. */
const void *dynamic_address(const struct link_map *object, int64_t tag)
{
    uint64_t value = dynamic_value(object, tag);

    return (const void *)(value && value < object->l_addr ? value + object->l_addr : value);
}

void loaded_calibrate(const struct link_map *program, uintptr_t headers, uintptr_t entry)
{
    for (size_t at = sizeof *program; !private_offset && at < PRIVATE_OFFSET_LIMIT;
         at += sizeof at) {
        const struct private_fields *fields = (const void *)((const char *)program + at);

        if ((uintptr_t)fields->headers == headers && fields->entry == entry)
            private_offset = at;
    }
}

const Elf64_Phdr *library_header(const struct link_map *library, uint32_t type)
{
    const struct private_fields *fields = (const void *)((const char *)library + private_offset);

    for (size_t i = 0; private_offset && i < fields->header_count; i++)
        if (fields->headers[i].p_type == type)
            return &fields->headers[i];
    return NULL;
}

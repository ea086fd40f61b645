#include "sites/landmarks.h"
#include "sites/frames.h"
#include <stdlib.h>

enum {
    SPARSE_MINIMUM = 16 << 10 /* in less code than this, start-up stubs and tables weigh too much */
};

struct gathering {
    struct landmarks *marks;
    const struct spans *wanted;
    uint64_t function_bytes;
};

static bool add(const struct gathering *gathering, struct spans *spans, uint64_t start,
                uint64_t size)
{
    struct span span = {start, start + size};
    if (!spans_overlap(gathering->wanted, span))
        return false;
    spans_add(spans, span);
    return true;
}

static void add_function(void *context, struct span function)
{
    struct gathering *gathering = context;
    struct landmarks *marks = gathering->marks;
    gathering->function_bytes += function.end - function.start;
    if (add(gathering, &marks->functions, function.start, function.end - function.start))
        spans_add(&marks->entries, (struct span){function.start, function.start + 1});
}

static void add_symbols(struct gathering *gathering, struct slice table)
{
    struct landmarks *marks = gathering->marks;
    Elf64_Sym symbol;
    for (size_t i = 0; SLICE_ITEM(table, i, &symbol); i++) {
        if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS)
            continue;
        int type = ELF64_ST_TYPE(symbol.st_info);
        bool function = type == STT_FUNC || type == STT_GNU_IFUNC;
        if (function && symbol.st_size > 0)
            add_function(gathering,
                         (struct span){symbol.st_value, symbol.st_value + symbol.st_size});
        else if (function)
            add(gathering, &marks->entries, symbol.st_value, 1);
        else if (type == STT_OBJECT)
            add(gathering, &marks->objects, symbol.st_value, symbol.st_size);
        else if (type == STT_NOTYPE)
            add(gathering, &marks->labels, symbol.st_value, 1);
    }
}

static void add_relocations(const struct gathering *gathering, struct slice table)
{
    Elf64_Rela relocation;
    for (size_t i = 0; SLICE_ITEM(table, i, &relocation); i++) {
        int type = ELF64_R_TYPE(relocation.r_info);
        bool narrow = type == R_X86_64_PC32 || type == R_X86_64_32;
        add(gathering, &gathering->marks->relocated, relocation.r_offset, narrow ? 4 : 8);
        if (type == R_X86_64_RELATIVE)
            add(gathering, &gathering->marks->labels, relocation.r_addend, 1);
    }
}

void landmarks_read(struct landmarks *marks, const struct image *image, const struct spans *wanted)
{
    *marks = (struct landmarks){0};
    struct gathering gathering = {.marks = marks, .wanted = wanted};
    if (image->has_entry)
        add(&gathering, &marks->entries, image->entry, 1);
    frames_each(image, add_function, &gathering);
    add_symbols(&gathering, image->symbols);
    uint64_t code_size = regions_size(&image->code);
    marks->sparse = code_size >= SPARSE_MINIMUM && gathering.function_bytes < code_size / 2;
    add_symbols(&gathering, image->dynamic_symbols);
    add_relocations(&gathering, image->relocations);
    spans_sort(&marks->functions);
    spans_sort(&marks->objects);
    spans_sort(&marks->entries);
    spans_sort(&marks->labels);
    spans_sort(&marks->relocated);
}

void landmarks_free(struct landmarks *marks)
{
    free(marks->functions.items);
    free(marks->objects.items);
    free(marks->entries.items);
    free(marks->labels.items);
    free(marks->relocated.items);
}

static uint64_t later_edge(uint64_t edge, const struct spans *spans, uint64_t address)
{
    const struct span *span = spans_before(spans, address);
    if (!span)
        return edge;
    uint64_t own = span->end <= address ? span->end : span->start;
    return own > edge ? own : edge;
}

uint64_t landmarks_edge_before(const struct landmarks *marks, uint64_t address)
{
    const struct span *entry = spans_before(&marks->entries, address);
    uint64_t edge = later_edge(entry ? entry->start : 0, &marks->functions, address);
    return later_edge(edge, &marks->objects, address);
}

#include "sites/image.h"
#include "trace/memory.h"
#include <limits.h>
#include <stdlib.h>

enum {
    SHEBANG_LIMIT = 256, /* the kernel's BINPRM_BUF_SIZE */
    /* An executable segment without sections that is larger holds compiled script, like Bun's. */
    UNDESCRIBED_SEGMENT_LIMIT = 64 << 20,
    PACKER_MARK_LIMIT = 4096,
    VALGRIND_LOWEST_BASE = 0x38000000,
    EH_PE_PCREL_SDATA4 = 0x1b,
};

#define ADDRESS_LIMIT (UINT64_C(1) << 57)

const struct region *regions_at(const struct regions *regions, uint64_t address)
{
    size_t count = count_below(regions->items, regions->count, sizeof(struct region), address + 1);
    return count && address < regions->items[count - 1].span.end ? &regions->items[count - 1]
                                                                 : NULL;
}

uint64_t regions_size(const struct regions *regions)
{
    uint64_t size = 0;
    for (size_t i = 0; i < regions->count; i++)
        size += regions->items[i].span.end - regions->items[i].span.start;
    return size;
}

struct slice regions_from(const struct regions *regions, uint64_t address)
{
    const struct region *region = regions_at(regions, address);
    if (!region)
        return (struct slice){0};
    return (struct slice){region->bytes + (address - region->span.start),
                          region->span.end - address};
}

static bool contains(struct slice bytes, const char *text)
{
    return bytes.size > 0 && memmem(bytes.bytes, bytes.size, text, strlen(text));
}

static void add_region(struct regions *regions, uint64_t address, struct slice content)
{
    if (content.size > 0)
        ARRAY_PUSH(regions->items, regions->count) =
            (struct region){{address, address + content.size}, content.bytes};
}

static void add_segment(struct image *image, struct plan_segment segment, bool executable)
{
    struct slice content = slice_part(image->file, segment.offset, segment.size);
    if (content.size == 0 || segment.address >= ADDRESS_LIMIT)
        return;
    struct regions *loaded = &image->loaded;
    if (loaded->count > 0 && segment.address < loaded->items[loaded->count - 1].span.end) {
        /* ELF requires ascending segments. Which one ends up at the address is anyone's guess. */
        image->flags |= PLAN_UNSOUND;
        return;
    }
    add_region(loaded, segment.address, content);
    segment.size = content.size;
    if (executable)
        ARRAY_PUSH(image->segments, image->segment_count) = segment;
}

static void read_frame_header(struct image *image, const Elf64_Phdr *header)
{
    struct {
        uint8_t version, pointer_encoding, count_encoding, table_encoding;
        int32_t frames;
    } start;
    if (slice_read(image->file, header->p_offset, &start, sizeof start) &&
        start.pointer_encoding == EH_PE_PCREL_SDATA4) {
        image->frames_address = header->p_vaddr + 4 + start.frames;
        image->frames_size = UINT64_MAX;
    }
}

static void read_interpreter(struct image *image, struct slice name)
{
    name = slice_part(name, 0, PATH_MAX - 1);
    if (name.size == 0)
        return;
    name.size = strnlen((const char *)name.bytes, name.size);
    image->interpreter = name;
    image->kind = PLAN_DYNAMIC;
}

static bool needs_libc(struct slice dynamic, struct slice strings)
{
    Elf64_Dyn entry;
    for (size_t i = 0; SLICE_ITEM(dynamic, i, &entry) && entry.d_tag != DT_NULL; i++)
        if (entry.d_tag == DT_NEEDED && slice_has_string(strings, entry.d_un.d_val, "libc.so.6"))
            return true;
    return false;
}

static void read_dynamic(struct image *image, struct slice dynamic, bool has_tls)
{
    uint64_t tags[DT_NUM] = {0};
    Elf64_Dyn entry;
    for (size_t i = 0; SLICE_ITEM(dynamic, i, &entry) && entry.d_tag != DT_NULL; i++)
        if (entry.d_tag > 0 && entry.d_tag < DT_NUM)
            tags[entry.d_tag] = entry.d_un.d_val;
    image->relocations =
        slice_part(regions_from(&image->loaded, tags[DT_RELA]), 0, tags[DT_RELASZ]);
    struct slice strings =
        slice_part(regions_from(&image->loaded, tags[DT_STRTAB]), 0, tags[DT_STRSZ]);
    /* glibc's loader may go by any name, as Homebrew's ld.so does, but its versions do not. */
    if (image->kind == PLAN_STATIC && !tags[DT_NEEDED] && contains(strings, "GLIBC_2.35"))
        image->flags |= PLAN_AUDITING_LOADER;
    if (image->kind == PLAN_DYNAMIC && has_tls && !needs_libc(dynamic, strings))
        image->flags |= PLAN_LONE_TLS;
}

static void read_segments(struct image *image, const Elf64_Ehdr *elf)
{
    struct slice table = slice_part(image->file, elf->e_phoff, elf->e_phnum * sizeof(Elf64_Phdr));
    struct slice dynamic = {0};
    bool has_tls = false;
    Elf64_Phdr header;
    for (size_t i = 0; SLICE_ITEM(table, i, &header); i++) {
        struct plan_segment segment = {header.p_vaddr, header.p_offset, header.p_filesz};
        struct slice content = slice_part(image->file, header.p_offset, header.p_filesz);
        if (header.p_type == PT_LOAD)
            add_segment(image, segment, header.p_flags & PF_X);
        else if (header.p_type == PT_INTERP && image->kind == PLAN_STATIC)
            read_interpreter(image, content);
        else if (header.p_type == PT_DYNAMIC)
            dynamic = content;
        else if (header.p_type == PT_GNU_EH_FRAME)
            read_frame_header(image, &header);
        has_tls |= header.p_type == PT_TLS;
    }
    read_dynamic(image, dynamic, has_tls);
}

static struct slice section_content(const struct image *image, const Elf64_Shdr *section)
{
    return slice_part(image->file, section->sh_offset, section->sh_size);
}

/* Finds the tables, and gathers the addresses of all loaded sections and of those with code. */
static void read_sections(struct image *image, const Elf64_Ehdr *elf, struct spans *described,
                          struct spans *code)
{
    struct slice table = slice_part(image->file, elf->e_shoff, elf->e_shnum * sizeof(Elf64_Shdr));
    struct slice names = {0};
    Elf64_Shdr section;
    if (SLICE_ITEM(table, elf->e_shstrndx, &section))
        names = section_content(image, &section);
    for (size_t i = 0; SLICE_ITEM(table, i, &section); i++) {
        struct span span = {section.sh_addr, section.sh_addr + section.sh_size};
        image->is_shim |= slice_has_string(names, section.sh_name, ".fstrace.shim");
        if (slice_has_string(names, section.sh_name, ".go.buildinfo") ||
            slice_has_string(names, section.sh_name, ".note.go.buildid") ||
            slice_has_string(names, section.sh_name, ".gopclntab"))
            image->flags |= PLAN_SMALL_STACKS;
        if (section.sh_type == SHT_SYMTAB)
            image->symbols = section_content(image, &section);
        if (!(section.sh_flags & SHF_ALLOC) || section.sh_type == SHT_NOBITS)
            continue;
        spans_add(described, span);
        if (section.sh_flags & SHF_EXECINSTR) {
            spans_add(code, span);
        } else if (section.sh_type == SHT_DYNSYM) {
            image->dynamic_symbols = section_content(image, &section);
        } else if (slice_has_string(names, section.sh_name, ".eh_frame")) {
            image->frames_address = section.sh_addr;
            image->frames_size = section.sh_size;
        }
    }
    spans_sort(described);
    spans_sort(code);
}

static void add_code(struct image *image, struct span span)
{
    struct slice content = regions_from(&image->loaded, span.start);
    add_region(&image->code, span.start, slice_part(content, 0, span.end - span.start));
}

static void add_code_sections(struct image *image, struct span segment, const struct spans *code)
{
    const struct span *first = spans_before(code, segment.start);
    for (size_t i = first ? first - code->items : 0;
         i < code->count && code->items[i].start < segment.end; i++)
        if (span_overlaps(code->items[i], segment))
            add_code(image, span_clip(code->items[i], segment));
}

/* The loader ignores sections, so they count only where they agree with the entry point. */
static void find_code(struct image *image, const Elf64_Ehdr *elf)
{
    struct spans described = {0};
    struct spans code = {0};
    read_sections(image, elf, &described, &code);
    bool is_program = image->fixed || image->interpreter.size > 0;
    bool entry_outside = is_program && image->has_entry && !spans_at(&code, image->entry);
    for (size_t i = 0; i < image->segment_count; i++) {
        const struct plan_segment *segment = &image->segments[i];
        struct span span = {segment->address, segment->address + segment->size};
        bool belied = code.count == 0 || (entry_outside && span_holds(span, image->entry));
        if (!belied && spans_overlap(&described, span))
            add_code_sections(image, span, &code);
        else if (belied || segment->size <= UNDESCRIBED_SEGMENT_LIMIT)
            add_code(image, span);
    }
    free(described.items);
    free(code.items);
}

/* Valgrind's tools are linked high, to leave the usual addresses to the program that they run. */
static bool is_valgrind_tool(const struct image *image)
{
    return image->kind == PLAN_STATIC && image->fixed && image->entry >= VALGRIND_LOWEST_BASE &&
           contains(image->file, "VALGRIND_LAUNCHER");
}

/* UPX drops the sections, and signs the file just after its program headers and notes. */
static bool is_packed(const struct image *image, const Elf64_Ehdr *elf)
{
    return image->kind == PLAN_STATIC && elf->e_shnum == 0 &&
           contains(slice_part(image->file, 0, PACKER_MARK_LIMIT), "UPX!");
}

static void read_elf(struct image *image)
{
    Elf64_Ehdr elf;
    if (!slice_read(image->file, 0, &elf, sizeof elf) || elf.e_machine != EM_X86_64 ||
        elf.e_phentsize == sizeof(Elf32_Phdr) || elf.e_ident[EI_CLASS] == ELFCLASS32) {
        image->kind = PLAN_FOREIGN;
        return;
    }
    image->kind = PLAN_STATIC;
    image->entry = elf.e_entry;
    image->has_entry = elf.e_entry != 0;
    image->fixed = elf.e_type == ET_EXEC;
    read_segments(image, &elf);
    find_code(image, &elf);
    /* Without sections, Go shows itself by the marks that its own tools look for. */
    if (elf.e_shnum == 0 &&
        (contains(image->file, "\xff Go buildinf:") || contains(image->file, "\xff Go build ID:")))
        image->flags |= PLAN_SMALL_STACKS;
    if (is_valgrind_tool(image) || is_packed(image, &elf))
        image->flags |= PLAN_EMULATOR;
}

static void read_script(struct image *image)
{
    char line[SHEBANG_LIMIT + 1] = {0};
    struct slice start = slice_part(image->file, 0, SHEBANG_LIMIT);
    slice_read(start, 0, line, start.size);
    size_t word = 2 + strspn(line + 2, " \t");
    image->kind = PLAN_SCRIPT;
    image->interpreter = slice_part(start, word, strcspn(line + word, " \t\n"));
}

/* Any other file can only be mapped by a program itself, which most likely calls its start. */
static void read_flat(struct image *image)
{
    image->has_entry = true;
    add_segment(image, (struct plan_segment){.size = image->file.size}, true);
    add_region(&image->code, 0, image->file);
}

static bool starts_with(struct slice file, const char *magic)
{
    return file.size >= strlen(magic) && memcmp(file.bytes, magic, strlen(magic)) == 0;
}

void image_read(struct image *image, struct slice file)
{
    *image = (struct image){.file = file, .kind = PLAN_OTHER};
    if (starts_with(file, ELFMAG))
        read_elf(image);
    else if (starts_with(file, "#!"))
        read_script(image);
    else
        read_flat(image);
}

void image_free(struct image *image)
{
    free(image->segments);
    free(image->loaded.items);
    free(image->code.items);
}

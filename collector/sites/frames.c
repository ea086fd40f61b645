#include "sites/frames.h"

/* DWARF's DW_EH_PE_ pointer encodings. */
enum {
    ENCODING_ABSOLUTE = 0x00,
    ENCODING_UDATA4 = 0x03,
    ENCODING_UDATA8 = 0x04,
    ENCODING_SDATA4 = 0x0b,
    ENCODING_SDATA8 = 0x0c,
    ENCODING_FORMAT = 0x0f,
    ENCODING_PC_RELATIVE = 0x10,
    ENCODING_UNUSABLE = 0xff,
};

enum {
    CIE_START_LIMIT = 64 /* all that is read of a CIE lies within this */
};

struct cursor {
    struct slice data;
    uint64_t at;
    bool failed;
};

static uint64_t take_number(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    cursor->failed |= !slice_read(cursor->data, cursor->at, &value, size);
    cursor->at += size;
    return value;
}

static void skip_leb128(struct cursor *cursor)
{
    while (take_number(cursor, 1) & 0x80)
        continue;
}

static uint64_t take_encoded(struct cursor *cursor, uint8_t encoding)
{
    switch (encoding & ENCODING_FORMAT) {
    case ENCODING_UDATA4:
        return take_number(cursor, 4);
    case ENCODING_SDATA4:
        return (int32_t)take_number(cursor, 4);
    case ENCODING_ABSOLUTE:
    case ENCODING_UDATA8:
    case ENCODING_SDATA8:
        return take_number(cursor, 8);
    default:
        cursor->failed = true;
        return 0;
    }
}

/* How the FDEs of the CIE at `offset` encode their addresses. */
static uint8_t address_encoding(struct slice frames, uint64_t offset)
{
    struct cursor cie = {slice_part(frames, offset, CIE_START_LIMIT), 9, false};
    char letters[8] = {0};
    for (size_t i = 0; i + 1 < sizeof letters && (letters[i] = take_number(&cie, 1)); i++)
        continue;
    /* A signal frame starts one byte early, inside an instruction. */
    if (strchr(letters, 'S'))
        return ENCODING_UNUSABLE;
    for (int field = 0; field < 3; field++) /* both alignments and the return register */
        skip_leb128(&cie);
    uint8_t encoding = ENCODING_ABSOLUTE;
    for (const char *letter = letters; *letter; letter++) {
        if (*letter == 'z' || *letter == 'L')
            skip_leb128(&cie);
        else if (*letter == 'P')
            take_encoded(&cie, take_number(&cie, 1));
        else if (*letter == 'R')
            encoding = take_number(&cie, 1);
    }
    return cie.failed ? ENCODING_UNUSABLE : encoding;
}

void frames_each(const struct image *image, void (*take)(void *context, struct span function),
                 void *context)
{
    struct slice frames =
        slice_part(regions_from(&image->loaded, image->frames_address), 0, image->frames_size);
    uint64_t known_cie = UINT64_MAX;
    uint8_t encoding = ENCODING_UNUSABLE;
    struct {
        uint32_t length, cie_distance;
    } head;
    for (uint64_t at = 0; slice_read(frames, at, &head, sizeof head) && head.length > 0;
         at += 4 + (uint64_t)head.length) {
        if (head.cie_distance == 0)
            continue;
        uint64_t cie = at + 4 - head.cie_distance;
        if (cie != known_cie)
            encoding = address_encoding(frames, known_cie = cie);
        struct cursor fde = {frames, at + sizeof head, false};
        uint64_t base = encoding & ENCODING_PC_RELATIVE ? image->frames_address + fde.at : 0;
        uint64_t start = base + take_encoded(&fde, encoding);
        uint64_t size = take_encoded(&fde, encoding);
        if (!fde.failed && encoding <= (ENCODING_PC_RELATIVE | ENCODING_FORMAT))
            take(context, (struct span){start, start + size});
    }
}

#include "sites/x86_64/decode.h"
#include "trace/memory.h"
#include <Zydis/Zydis.h>
#include <stdlib.h>

enum {
    MEMO_SIZE = 1 << 12,
    FIRST_RUN_UP = 32,
    LAST_RUN_UP = 2048,
    DECODE_LIMIT = 1 << 24,
    OPCODE_RETURN = 0xc3,
    MODRM_REGISTER = 0xc0,
    /* rbx, rsp, rbp and r12 to r15 */
    KEPT_BY_CALL = 0xf038,
    /* rax, rcx and r11 */
    CHANGED_BY_SYSCALL = 0x0803,
};

struct decoder {
    const struct image *image;
    const struct landmarks *marks;
    ZydisDecoder zydis;
    size_t work;
    struct instruction memo[MEMO_SIZE];
};

struct decoder *decoder_new(const struct image *image, const struct landmarks *marks)
{
    struct decoder *decoder = xcalloc(1, sizeof *decoder);
    decoder->image = image;
    decoder->marks = marks;
    ZydisDecoderInit(&decoder->zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return decoder;
}

void decoder_free(struct decoder *decoder)
{
    free(decoder);
}

bool decoder_is_exhausted(const struct decoder *decoder)
{
    return decoder->work > DECODE_LIMIT;
}

static bool run_zydis(struct decoder *decoder, uint64_t address, ZydisDecoderContext *context,
                      ZydisDecodedInstruction *decoded)
{
    struct slice code = regions_from(&decoder->image->code, address);
    return code.size > 0 && ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
                                &decoder->zydis, context, code.bytes, code.size, decoded));
}

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_SYSCALL:
        return FLOW_SYSCALL;
    case ZYDIS_MNEMONIC_SYSENTER:
        return FLOW_SYSCALL_32;
    case ZYDIS_MNEMONIC_INT:
        return decoded->raw.imm[0].value.u == 0x80 ? FLOW_SYSCALL_32 : FLOW_END;
    case ZYDIS_MNEMONIC_CALL:
        return FLOW_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return decoded->raw.imm[0].is_relative ? FLOW_JUMP : FLOW_END;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
        return FLOW_END;
    default:
        return decoded->raw.imm[0].is_relative ? FLOW_BRANCH : FLOW_NEXT;
    }
}

/* One-byte opcodes: port I/O, far transfers, segments, interrupt flags, and what zeros decode as.
 */
static bool is_odd(const ZydisDecodedInstruction *decoded)
{
    static const uint8_t opcodes[] = {0x6c, 0x6d, 0x6e, 0x6f, 0x8c, 0x8e, 0x9b, 0x9e, 0x9f, 0xa0,
                                      0xa1, 0xa2, 0xa3, 0xac, 0xad, 0xc2, 0xc8, 0xca, 0xcb, 0xcf,
                                      0xd7, 0xe0, 0xe1, 0xe2, 0xe4, 0xe5, 0xe6, 0xe7, 0xec, 0xed,
                                      0xee, 0xef, 0xf1, 0xfa, 0xfb, 0x10, 0x12, 0x1a};
    if (decoded->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT)
        return decoded->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED;
    if (decoded->opcode == 0x00)
        return decoded->raw.modrm.mod == 0;
    if (decoded->opcode == 0xcd)
        return flow_of(decoded) != FLOW_SYSCALL_32;
    return memchr(opcodes, decoded->opcode, sizeof opcodes);
}

static bool is_plain_branch(const ZydisDecodedInstruction *decoded)
{
    uint8_t family = decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT ? 0x70 : 0x80;
    return (decoded->opcode & 0xf0) == family && decoded->raw.prefix_count == 0;
}

static bool is_movable(const ZydisDecodedInstruction *decoded, enum flow flow)
{
    if (decoded->address_width != 64)
        return false;
    if (flow == FLOW_BRANCH)
        return is_plain_branch(decoded);
    if (flow == FLOW_END)
        return decoded->mnemonic == ZYDIS_MNEMONIC_RET || decoded->mnemonic == ZYDIS_MNEMONIC_JMP;
    return flow == FLOW_NEXT || flow == FLOW_JUMP;
}

static unsigned traits_of_mnemonic(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_INT3:
        return TRAIT_PADDING;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_LEA:
        return decoded->operand_width >= 32 ? TRAIT_MOVE : 0;
    case ZYDIS_MNEMONIC_ENDBR64:
        return TRAIT_LANDING;
    case ZYDIS_MNEMONIC_RET:
        return decoded->opcode == OPCODE_RETURN ? TRAIT_RETURN : 0;
    default:
        return 0;
    }
}

/*
 * The length of the zeros that align the next function, as Free Pascal's do, or 0. A single zero
 * might also start `add %reg, memory`, but not straight after a return.
 */
static uint8_t zero_padding(const struct regions *code, uint64_t address)
{
    struct slice rest = regions_from(code, address);
    size_t room = -address % FUNCTION_ALIGNMENT;
    if (room >= rest.size)
        return 0;
    for (size_t i = 0; i < room; i++)
        if (rest.bytes[i] != 0)
            return 0;
    if (room != 1)
        return room;
    struct slice before = regions_from(code, address - 1);
    return before.size > 0 && before.bytes[0] == OPCODE_RETURN && rest.bytes[1] < MODRM_REGISTER;
}

static struct instruction decode_afresh(struct decoder *decoder, uint64_t address)
{
    uint8_t zeros = zero_padding(&decoder->image->code, address);
    if (zeros > 0 && !spans_at(&decoder->marks->functions, address))
        return (struct instruction){address, .length = zeros, .flow = FLOW_END};
    ZydisDecodedInstruction decoded;
    if (!run_zydis(decoder, address, NULL, &decoded))
        return (struct instruction){address, .length = 1, .flow = FLOW_END, .traits = TRAIT_ODD};
    struct instruction result = {address, .length = decoded.length, .flow = flow_of(&decoded),
                                 .traits = traits_of_mnemonic(&decoded)};
    if (is_odd(&decoded))
        result.traits |= TRAIT_ODD;
    else if (is_movable(&decoded, result.flow))
        result.traits |= TRAIT_MOVABLE;
    if (decoded.raw.imm[0].is_relative) {
        result.traits |= TRAIT_TARGET;
        result.target = instruction_end(result) + decoded.raw.imm[0].value.s;
    } else if (decoded.raw.disp.size == 32 && decoded.attributes & ZYDIS_ATTRIB_HAS_MODRM &&
               decoded.raw.modrm.mod == 0 && decoded.raw.modrm.rm == 5) {
        result.displacement_at = decoded.raw.disp.offset;
        result.target = instruction_end(result) + decoded.raw.disp.value;
    }
    return result;
}

struct instruction decode(struct decoder *decoder, uint64_t address)
{
    struct instruction *memo = &decoder->memo[address % MEMO_SIZE];
    decoder->work++;
    if (memo->address != address || memo->length == 0)
        *memo = decode_afresh(decoder, address);
    return *memo;
}

/*
 * One of any 15 bytes in a row starts a true instruction. This follows all 15 readings from `from`
 * until they have met, and gives the meeting point, or an address past `limit` if there is none.
 */
static uint64_t converge(struct decoder *decoder, uint64_t from, uint64_t limit)
{
    uint32_t readings = (1 << INSTRUCTION_LIMIT) - 1;
    while (readings != 1 && from <= limit) {
        readings = (readings & ~1) | 1 << decode(decoder, from).length;
        int step = __builtin_ctz(readings);
        readings >>= step;
        from += step;
    }
    return from;
}

/* The start of some instruction at or shortly before `address`. */
static uint64_t boundary_before(struct decoder *decoder, uint64_t address)
{
    const struct region *code = regions_at(&decoder->image->code, address);
    if (!code)
        return address;
    uint64_t anchor = landmarks_edge_before(decoder->marks, address);
    if (anchor < code->span.start)
        anchor = code->span.start;
    for (uint64_t run_up = FIRST_RUN_UP; address - anchor > 2 * run_up; run_up *= 2) {
        uint64_t meeting = converge(decoder, address - run_up, address);
        if (meeting <= address)
            return meeting;
        if (run_up == LAST_RUN_UP)
            return address - run_up; /* a repeating pattern, which no program is */
    }
    return anchor;
}

struct instruction decode_holder(struct decoder *decoder, uint64_t address)
{
    struct instruction instruction = decode(decoder, boundary_before(decoder, address));
    while (instruction_end(instruction) <= address)
        instruction = decode(decoder, instruction_end(instruction));
    return instruction;
}

/* The bit of the general register that the operand is part of, or 0. */
static uint16_t register_bit(const ZydisDecodedOperand *operand)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return 0;
    ZydisRegister whole =
        ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);
    if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
        return 0;
    return 1 << (whole - ZYDIS_REGISTER_RAX);
}

/* For an instruction that writes at least 32 bits of its first operand, which is `written`. */
static struct effect effect_of_write(const ZydisDecodedInstruction *decoded,
                                     const ZydisDecodedOperand *source, uint16_t written)
{
    uint16_t read = register_bit(source);
    bool moves = decoded->mnemonic == ZYDIS_MNEMONIC_MOV ||
                 (decoded->mnemonic == ZYDIS_MNEMONIC_MOVSXD && read);
    if (moves && source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return (struct effect){EFFECT_CONSTANT, .constant = source->imm.value.u};
    if (moves && read)
        return (struct effect){EFFECT_COPY, .sources = read};
    if (decoded->meta.category == ZYDIS_CATEGORY_CMOV && read)
        return (struct effect){EFFECT_COPY, .sources = read | written};
    if (decoded->mnemonic == ZYDIS_MNEMONIC_XOR && read == written)
        return (struct effect){EFFECT_CONSTANT, .constant = 0};
    return (struct effect){.kind = EFFECT_UNKNOWN};
}

struct effect decode_effect(struct decoder *decoder, uint64_t address, unsigned register_number)
{
    uint16_t bit = 1 << register_number;
    struct effect kept = {EFFECT_COPY, .sources = bit};
    struct effect unknown = {.kind = EFFECT_UNKNOWN};
    ZydisDecoderContext context;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (!run_zydis(decoder, address, &context, &decoded))
        return unknown;
    enum flow flow = flow_of(&decoded);
    if (flow == FLOW_CALL || flow == FLOW_SYSCALL_32)
        return bit & KEPT_BY_CALL ? kept : unknown;
    if (flow == FLOW_SYSCALL)
        return bit & CHANGED_BY_SYSCALL ? unknown : kept;
    if (ZYAN_FAILED(ZydisDecoderDecodeOperands(&decoder->zydis, &context, &decoded, operands,
                                               COUNT_OF(operands))))
        return unknown;
    for (size_t i = 0; i < decoded.operand_count; i++) {
        if (register_bit(&operands[i]) != bit ||
            !(operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        bool whole = i == 0 && decoded.operand_count_visible == 2 && operands[0].size >= 32;
        return whole ? effect_of_write(&decoded, &operands[1], bit) : unknown;
    }
    return kept;
}

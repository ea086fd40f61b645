/*
 * Instructions, decoded on demand. Nothing is decoded from the start of a section: x86 falls into
 * step by itself within a few instructions, and decode_holder proves that it has.
 */
#ifndef FSTRACE_SITES_DECODE_H
#define FSTRACE_SITES_DECODE_H

#include "sites/landmarks.h"

enum {
    INSTRUCTION_LIMIT = 15,
    SYSCALL_LENGTH = 2,
    JUMP_LENGTH = 5,
    SHORT_REACH = 128,
    FUNCTION_ALIGNMENT = 16,
};

/* Where an instruction lets control go. */
enum flow {
    FLOW_NEXT,
    FLOW_BRANCH, /* to its target or the next */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_END, /* neither to the next nor to a known target */
    FLOW_SYSCALL,
    FLOW_SYSCALL_32,
};

enum trait {
    TRAIT_ODD = 1 << 0,     /* invalid, or common in data and all but absent from programs */
    TRAIT_PADDING = 1 << 1, /* nop or int3 */
    TRAIT_MOVABLE = 1 << 2, /* a trampoline can do the same */
    TRAIT_MOVE = 1 << 3,    /* a wide mov or lea, which make up much of any program */
    TRAIT_TARGET = 1 << 4,  /* `target` is where it branches to */
    TRAIT_LANDING = 1 << 5, /* endbr64 */
    TRAIT_RETURN = 1 << 6,  /* a plain ret */
};

struct instruction {
    uint64_t address;
    uint64_t target; /* of a direct branch, or of an operand relative to rip */
    uint8_t length;
    uint8_t flow;
    uint8_t traits;
    uint8_t displacement_at; /* of an operand relative to rip, or 0 */
};

/* General registers go by their numbers in the encoding. */
enum {
    REGISTER_RAX = 0,
    REGISTER_COUNT = 16
};

/* What an instruction leaves in the low half of a register. */
struct effect {
    enum {
        EFFECT_COPY, /* the value that one of `sources` had: itself, if it is left alone */
        EFFECT_CONSTANT,
        EFFECT_UNKNOWN
    } kind;
    uint16_t sources; /* a bit per register */
    uint32_t constant;
};

struct decoder;

struct decoder *decoder_new(const struct image *image, const struct landmarks *marks);
void decoder_free(struct decoder *decoder);

/* Whether far more has been decoded than any real program needs. */
bool decoder_is_exhausted(const struct decoder *decoder);

/* Bytes that are no instruction, or no code, give an odd one of length 1 that ends the flow. */
struct instruction decode(struct decoder *decoder, uint64_t address);

struct effect decode_effect(struct decoder *decoder, uint64_t address, unsigned register_number);

/* The instruction that holds the byte at `address`. */
struct instruction decode_holder(struct decoder *decoder, uint64_t address);

static inline uint64_t instruction_end(struct instruction instruction)
{
    return instruction.address + instruction.length;
}

static inline bool falls_through(struct instruction instruction)
{
    return instruction.flow != FLOW_JUMP && instruction.flow != FLOW_END;
}

#endif

/* A port is one source or result of an instruction's operation. It stands between the operation and a slot,
 * which is the register that a caller sees. */
#ifndef LIB_CORE_PORT_H
#define LIB_CORE_PORT_H

#include "tables/read.h"

enum {
    NO_SLOT = UINT8_MAX
};

/* The part of a warp's state that holds a port's value. */
enum home {
    HOME_NONE,    /* it is a constant, or is discarded */
    HOME_LANES,   /* in the warp's registers */
    HOME_MASK,    /* in its predicates */
    HOME_UNIFORM, /* in its uniform words */
    HOME_BANK,    /* the number is the bank above an offset of 24 bits */
    HOME_SPECIAL,
    HOME_SYMBOL,
};

/* Where the fast step finds an operand. */
enum operand_access {
    ACCESS_NONE,  /* no fast path; the general step handles it */
    ACCESS_WORDS, /* 32 plain bits in each lane */
    ACCESS_PAIR,
    ACCESS_ZERO, /* or a result that is discarded */
    ACCESS_CONSTANT,
    ACCESS_UNIFORM,
    ACCESS_MASK,
    ACCESS_MODIFIED, /* in each lane, with any width and modifiers */
};

typedef struct insn_port {
    /* The instruction set fills in these. */
    sem_operand operand;
    uint8_t slot;
    uint8_t bits; /* of the operation's value */
    uint8_t slot_bits;
    bool is_uniform;
    uint8_t parameter;
    uint8_t element;
    uint8_t home;
    bit_field displacement; /* the bits of M0 that are added to the number, if any */
    uint8_t declared_bits;  /* of a PTX register, which may be more than the slot has */
    uint32_t number;
    const char *name, *high_name;
    const gpusem_type *type;

    /* Binding works out the rest, for the native engine. */
    uint64_t clear, flip, addend; /* most modifiers come to (value & ~clear ^ flip) + addend */
    uint64_t constant;            /* what the operation takes from a source without a slot */
    uint8_t bytes, slot_bytes;
    bool is_plain;  /* the slot's value is the operation's */
    uint8_t access; /* operand_access */
    uint16_t tile;  /* of a fragment's register: where its first element is in the matrix, in bytes */
} insn_port;

static inline bool has_modifier(const insn_port *port, enum sem_modifier modifier)
{
    return port->operand.modifiers & modifier;
}

/* Applies an operand's |x| and -x flags (gpusem_operand_flags) to each of its packed floats. */
static inline void set_float_signs(sem_operand *operand, unsigned flags, unsigned float_bits, unsigned floats)
{
    operand->float_bits = (uint8_t)float_bits;
    operand->floats = (uint8_t)floats;
    operand->modifiers |= (flags & GPUSEM_OPERAND_ABSOLUTE ? SEM_MODIFIER_ABSOLUTE : 0) |
                          (flags & GPUSEM_OPERAND_NEGATE ? SEM_MODIFIER_NEGATE : 0);
}

/* One bit for each lane, where a uniform predicate is a byte. */
static inline bool is_lane_mask(const insn_port *port)
{
    return port->slot_bits == 1 && !port->is_uniform;
}

#endif

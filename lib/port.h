/* A port is one input or output of an instruction's operation. It stands between the operation and a slot,
 * and applies immediates, operand modifiers and the parts of registers. */
#ifndef LIB_PORT_H
#define LIB_PORT_H

#include "tables/tables.h"

enum {
    NO_SLOT = UINT8_MAX
};

/* Where a step finds a value. */
enum home {
    HOME_NONE,    /* it is a constant, or is discarded */
    HOME_LANES,   /* in the warp's registers */
    HOME_MASK,    /* in its predicates */
    HOME_UNIFORM, /* in its uniform words */
    HOME_BANK,    /* the number is the bank above an offset of 24 bits */
    HOME_SPECIAL,
    HOME_SYMBOL,
};

/* How a quick step reaches it. */
enum way {
    WAY_NONE,
    WAY_WORDS, /* 32 plain bits in each lane */
    WAY_PAIR,
    WAY_ZERO, /* or a result that is discarded */
    WAY_CONSTANT,
    WAY_UNIFORM,
    WAY_MASK,
    WAY_OTHER, /* in each lane, with any width and treatment */
};

enum port_treatment {
    PORT_FILLS_BOTH = 1,  /* an input's low half goes to both halves */
    PORT_SPARES_NAN = 2,  /* an f64 NaN keeps its sign */
    PORT_SPREADS = 4,     /* a predicate becomes all ones or all zeros */
    PORT_EXTENDS = 8,     /* an output's sign fills the rest of the slot */
    PORT_TESTS_ZERO = 16, /* an input is whether the slot is zero */
    PORT_TESTS_ANY = 32,  /* an output is whether the value is not zero */
    /* These need the whole wave; see wave.c. */
    PORT_LANES_BELOW = 64, /* an input is the mask of the lanes below this one */
    PORT_FROM_INPUT = 128, /* an output's `source` is an input */
    PORT_CLEARS = 256,     /* an output's inactive lanes become zero */
    PORT_KEEPS = 512,      /* an output's old value stays outside its `part` */
};

typedef struct insn_port {
    uint64_t clear, flip, addend;
    uint64_t constant;   /* of an input without a slot */
    uint8_t slot;        /* an input that has none is zero, before the rest is applied */
    uint8_t bits, bytes; /* of the operation's value */
    uint8_t slot_bits, slot_bytes;
    uint8_t shift;      /* to the right, first of all */
    uint16_t treatment; /* port_treatment */
    bit_field part;     /* what is left of an input last of all, or where an output goes in its slot */
    uint8_t source;     /* of an output after those of the operation */
    bool is_plain;      /* the slot's value is the operation's */
    bool is_uniform;
    uint8_t parameter;
    uint8_t element;
    uint8_t home;
    bool is_indirect;      /* M0 is added to the number */
    uint8_t declared_bits; /* of a PTX register, which may be more than the slot has */
    uint8_t way;
    uint16_t tile; /* of a fragment's register: where its first element is in the matrix, in bytes */
    uint32_t number;
    const char *name, *high_name;
    const gpusem_type *type;
} insn_port;

static inline uint64_t port_input(const insn_port *port, uint64_t value)
{
    value = (value & sem_ones(port->slot_bits)) >> port->shift;
    if (port->treatment & PORT_TESTS_ZERO)
        value = value == 0;
    if (port->treatment & PORT_FILLS_BOTH)
        value = (value & 0xffff) * 0x10001;
    bool is_spared = (port->treatment & PORT_SPARES_NAN) && value << 1 > UINT64_C(0x7ff) << 53;
    value = (is_spared ? value : (value & ~port->clear) ^ port->flip) + port->addend;
    if (port->part.width)
        value = value >> port->part.first & sem_ones(port->part.width);
    return (port->treatment & PORT_SPREADS ? -value : value) & sem_ones(port->bits);
}

static inline uint64_t port_output(const insn_port *port, uint64_t value)
{
    const uint64_t kept =
        sem_ones(port->part.width && port->part.width < port->bits ? port->part.width : port->bits);
    const uint64_t sign = port->treatment & PORT_EXTENDS
                              ? sem_ones(port->part.width ? port->part.width : port->bits) / 2 + 1
                              : 0;
    if (port->treatment & PORT_TESTS_ANY)
        return (value & kept) != 0;
    value = (((value & kept) ^ sign) - sign) >> port->shift << port->part.first;
    return (value ^ port->flip) & sem_ones(port->slot_bits);
}

/* One bit for each lane, where a uniform predicate is a byte. */
static inline bool is_lane_mask(const insn_port *port)
{
    return port->slot_bits == 1 && !port->is_uniform;
}

#endif

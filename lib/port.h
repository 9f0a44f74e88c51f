/* A port is one input or output of an instruction's operation. It stands between the operation and a slot,
 * and applies immediates, operand modifiers and the parts of registers. */
#ifndef LIB_PORT_H
#define LIB_PORT_H

#include "tables/tables.h"

enum {
    NO_SLOT = UINT8_MAX
};

enum port_treatment {
    PORT_FILLS_BOTH = 1, /* an input's low half goes to both halves */
    PORT_SPARES_NAN = 2, /* an f64 NaN keeps its sign */
    PORT_SPREADS = 4,    /* a predicate becomes all ones or all zeros */
    PORT_EXTENDS = 8,    /* an output's sign fills the rest of the slot */
};

typedef struct insn_port {
    uint64_t clear, flip, addend;
    uint8_t slot;        /* an input that has none is zero, before the rest is applied */
    uint8_t bits, bytes; /* of the operation's value */
    uint8_t slot_bits, slot_bytes;
    uint8_t shift;     /* to the right, first of all */
    uint8_t treatment; /* port_treatment */
    bool is_plain;     /* the slot's value is the operation's */
    bool is_uniform;
    uint8_t parameter;
    uint8_t element;
    const char *name, *high_name;
    const gpusem_type *type;
} insn_port;

static inline uint64_t port_input(const insn_port *port, uint64_t value)
{
    value = (value & sem_ones(port->slot_bits)) >> port->shift;
    if (port->treatment & PORT_FILLS_BOTH)
        value = (value & 0xffff) * 0x10001;
    bool is_spared = (port->treatment & PORT_SPARES_NAN) && value << 1 > UINT64_C(0x7ff) << 53;
    value = (is_spared ? value : (value & ~port->clear) ^ port->flip) + port->addend;
    return (port->treatment & PORT_SPREADS ? -value : value) & sem_ones(port->bits);
}

static inline uint64_t port_output(const insn_port *port, uint64_t value)
{
    uint64_t sign = port->treatment & PORT_EXTENDS ? sem_ones(port->bits) / 2 + 1 : 0;
    return (((value & sem_ones(port->bits)) ^ sign) - sign) >> port->shift & sem_ones(port->slot_bits);
}

#endif

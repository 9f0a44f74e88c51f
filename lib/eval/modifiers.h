/* The native engine's operand modifiers and SDWA selections, on one value. simd/ports.c has them on vectors.
 */
#ifndef LIB_EVAL_MODIFIERS_H
#define LIB_EVAL_MODIFIERS_H

#include "lib/core/port.h"

static inline uint64_t port_input(const insn_port *port, uint64_t value)
{
    const bit_field field = port->operand.field;
    const unsigned half = sem_half_bits(&port->operand);
    value &= sem_ones(port->slot_bits);
    if (has_modifier(port, SEM_MODIFIER_IS_ZERO))
        value = value == 0;
    value >>= port->operand.select.first;
    if (has_modifier(port, SEM_MODIFIER_BOTH_HALVES))
        value = (value & sem_ones(half)) * (sem_ones(half) + 2);
    if (has_modifier(port, SEM_MODIFIER_SWAP_HALVES))
        value = value >> half | value << half;
    const bool keeps_sign = has_modifier(port, SEM_MODIFIER_KEEPS_NAN_SIGN) && value << 1 > UINT64_C(0x7ff)
                                                                                                << 53;
    value = (keeps_sign ? value : (value & ~port->clear) ^ port->flip) + port->addend;
    if (field.width)
        value = value >> field.first & sem_ones(field.width);
    return (has_modifier(port, SEM_MODIFIER_PREDICATE_MASK) ? -value : value) & sem_ones(port->bits);
}

/* The bits of the operation's output, from its field's first, that reach the slot. */
static inline uint64_t kept_bits(const insn_port *port)
{
    const unsigned width = port->operand.select.width;
    const unsigned there = (unsigned)port->bits - port->operand.field.first;
    return sem_ones(width && width < there ? width : there);
}

/* The sign bit that is extended, or 0 if there is none. */
static inline uint64_t extended_sign(const insn_port *port)
{
    const unsigned width = port->operand.select.width;
    return has_modifier(port, SEM_MODIFIER_SIGN_EXTEND) ? sem_ones(width ? width : port->bits) / 2 + 1 : 0;
}

static inline uint64_t port_output(const insn_port *port, uint64_t value)
{
    value = value >> port->operand.field.first & kept_bits(port);
    if (has_modifier(port, SEM_MODIFIER_NOT_ZERO))
        return value != 0;
    const uint64_t sign = extended_sign(port);
    value = ((value ^ sign) - sign) << port->operand.select.first;
    return (value ^ port->flip) & sem_ones(port->slot_bits);
}

/* What the operation takes, given one value for each slot. */
static inline uint64_t input_from_slots(const insn_port *port, const uint64_t *slots)
{
    return port->slot == NO_SLOT ? port->constant : port_input(port, slots[port->slot]);
}

#endif

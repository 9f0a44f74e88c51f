/* port_input() and port_output() on vectors, for each lane width. */
#include "lib/eval/simd/simd.h"

#if LANE_BITS == 32
#define OF_THIS_WIDTH(function) AT_WIDTH(function, 32)
#else
#define OF_THIS_WIDTH(function) AT_WIDTH(function, 64)
#endif

INLINE vec modify_input(const insn_port *port, vec value)
{
    const bit_field field = port->operand.field;
    value &= low_ones(port->slot_bits);
    if (has_modifier(port, SEM_MODIFIER_IS_ZERO))
        value = is_zero(value) & 1;
    value >>= port->operand.select.first;
    const unsigned half = sem_half_bits(&port->operand) % LANE_BITS;
    if (has_modifier(port, SEM_MODIFIER_BOTH_HALVES))
        value = (value & low_ones(half)) | value << half;
    if (has_modifier(port, SEM_MODIFIER_SWAP_HALVES))
        value = value >> half | value << half;
    vec changed = (value & (lane)~port->clear) ^ (lane)port->flip;
    if (LANE_BITS == 64 && has_modifier(port, SEM_MODIFIER_KEEPS_NAN_SIGN))
        changed =
            choose(less_signed(splat((lane)UINT64_C(0x7ff0000000000000)), value & ~TOP_BIT), value, changed);
    value = changed + (lane)port->addend;
    if (field.width)
        value = value >> field.first & low_ones(field.width);
    return (has_modifier(port, SEM_MODIFIER_PREDICATE_MASK) ? -value : value) & low_ones(port->bits);
}

INLINE vec modify_output(const insn_port *port, vec value)
{
    value = value >> port->operand.field.first & (lane)kept_bits(port);
    if (has_modifier(port, SEM_MODIFIER_NOT_ZERO))
        return ~is_zero(value) & 1;
    const lane sign = (lane)extended_sign(port);
    value = ((value ^ sign) - sign) << port->operand.select.first;
    return (value ^ (lane)port->flip) & low_ones(port->slot_bits);
}

INLINE vec load_strided(const char *from, ptrdiff_t stride, size_t bytes, size_t count)
{
    if (stride == (ptrdiff_t)bytes && count >= LANES)
        return load_bytes(from, bytes);
    vec values = splat(0);
    if (count >= LANES) {
#pragma GCC unroll 8
        for (size_t i = 0; i < LANES; i++)
            values[i] = (lane)element_load(from + (ptrdiff_t)i * stride, bytes);
        return values;
    }
    for (size_t i = 0; i < count; i++)
        values[i] = (lane)element_load(from + (ptrdiff_t)i * stride, bytes);
    return values;
}

INLINE void store_strided(char *to, ptrdiff_t stride, size_t bytes, size_t count, uint64_t active, vec values)
{
    if (stride == (ptrdiff_t)bytes && count >= LANES) {
        store_some(to, bytes, mask_of_bits(active), values);
        return;
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < LANES; i++) {
        if (active >> i & 1)
            element_store(to + (ptrdiff_t)i * stride, bytes, values[i]);
    }
}

INLINE void read_lanes(const insn_port *port, gpusem_source from, const lane_batch *batch, buffer *to,
                       size_t slot_bytes, size_t bytes, bool is_plain)
{
    const size_t lanes = batch->lanes;
    ptrdiff_t offset = (ptrdiff_t)batch->first * from.stride;
    for (size_t i = 0; i < padded(batch->lanes); i += LANES, offset += (ptrdiff_t)LANES * from.stride) {
        const size_t left = i < lanes ? lanes - i : 0;
        vec values =
            left ? load_strided((const char *)from.base + offset, from.stride, slot_bytes, left) : splat(0);
        if (LANE_BITS == 64 && from.high && left)
            values |= load_strided((const char *)from.high + offset, from.stride, 4, left) << LANE_BITS / 2;
        if (!is_plain)
            values = modify_input(port, port->slot_bits == 1 ? ~is_zero(values) : values);
        store_at(to, i, bytes, values);
    }
}

void OF_THIS_WIDTH(read_port)(const insn_port *shared, const gpusem_source *source, const lane_batch *batch,
                              buffer *to)
{
    const size_t slot_bytes = bytes_in_slot(shared, batch, source->high);
    if (shared->is_plain && shared->bytes == sizeof(lane)) {
        if (slot_bytes == 4)
            read_lanes(shared, *source, batch, to, 4, sizeof(lane), true);
        else
            read_lanes(shared, *source, batch, to, sizeof(lane), sizeof(lane), true);
        return;
    }
    const insn_port port = *shared;
    if (slot_bytes == 4)
        read_lanes(&port, *source, batch, to, 4, port.bytes, false);
    else
        read_lanes(&port, *source, batch, to, slot_bytes, port.bytes, false);
}

INLINE void write_lanes(const insn_port *port, gpusem_destination to, const lane_batch *batch,
                        const void *from, size_t slot_bytes, size_t bytes, bool is_plain)
{
    const size_t lanes = batch->lanes;
    uint64_t active = batch->active;
    ptrdiff_t offset = (ptrdiff_t)batch->first * to.stride;
    for (size_t i = 0; i < lanes; i += LANES, offset += (ptrdiff_t)LANES * to.stride, active >>= LANES) {
        const vec values = is_plain ? load_at(from, i, bytes) : modify_output(port, load_at(from, i, bytes));
        store_strided((char *)to.base + offset, to.stride, slot_bytes, lanes - i, active, values);
        if (LANE_BITS == 64 && to.high)
            store_strided((char *)to.high + offset, to.stride, 4, lanes - i, active, values >> LANE_BITS / 2);
    }
}

void OF_THIS_WIDTH(write_port)(const insn_port *shared, const gpusem_destination *to, const lane_batch *batch,
                               const void *from)
{
    const size_t slot_bytes = bytes_in_slot(shared, batch, to->high);
    if (shared->is_plain && shared->bytes == sizeof(lane)) {
        if (slot_bytes == 4)
            write_lanes(shared, *to, batch, from, 4, sizeof(lane), true);
        else
            write_lanes(shared, *to, batch, from, sizeof(lane), sizeof(lane), true);
        return;
    }
    const insn_port port = *shared;
    if (slot_bytes == 4)
        write_lanes(&port, *to, batch, from, 4, port.bytes, false);
    else
        write_lanes(&port, *to, batch, from, slot_bytes, port.bytes, false);
}

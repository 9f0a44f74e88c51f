/* Moves a port's lanes between a slot and a kernel's array. The files of this folder are compiled for each
 * CPU level, so that a kernel loads vectors as wide as were stored. */
#ifndef LIB_LANES_H
#define LIB_LANES_H

#include "lib/stage.h"
#include "semantics/native/element.h"
#include "semantics/native/kernel.h"

#define AT_WIDTH(function, bits) NATIVE_NAME(function##_##bits, NATIVE_LEVEL)
#define EACH_BYTE UINT64_C(0x0101010101010101)

/* Any layout but a bit mask, and any treatment. Each takes ports of up to so many bits. */
typedef void port_reader(const insn_port *port, const gpusem_source *source, const stage_batch *batch,
                         buffer *to);
typedef void port_writer(const insn_port *port, const gpusem_destination *to, const stage_batch *batch,
                         const void *from);
port_reader AT_WIDTH(read_port, 32), AT_WIDTH(read_port, 64);
port_writer AT_WIDTH(write_port, 32), AT_WIDTH(write_port, 64);

size_t NATIVE_AT_LEVEL(step_quickly)(const gpusem_insn *const *insns, size_t count, const gpusem_warp *warp);
void NATIVE_AT_LEVEL(evaluate_one)(const gpusem_insn *insn, gpusem_engine engine, const uint64_t *inputs,
                                   uint64_t *outputs);

INLINE bool is_wide(const insn_port *port)
{
    return port->bits > 32 || port->slot_bits > 32 || port->part.first + port->part.width > 32;
}

INLINE size_t padded(unsigned lanes)
{
    return ((size_t)lanes + NATIVE_BLOCK - 1) / NATIVE_BLOCK * NATIVE_BLOCK;
}

typedef uint64_t doubles __attribute__((vector_size(VECTOR_BYTES)));

/* The value is what the operation takes. */
INLINE doubles in_every_lane(const insn_port *port, uint64_t value)
{
    static const uint64_t repeaters[] = {
        [1] = EACH_BYTE, [2] = 0x0001000100010001, [4] = 0x100000001, [8] = 1};
    return (doubles){0} + value * repeaters[port->bytes];
}

INLINE void broadcast(buffer *to, const insn_port *port, unsigned lanes, uint64_t value)
{
    const doubles repeated = in_every_lane(port, value);
    const size_t group = 128;
    for (size_t first = 0; first < padded(lanes) * port->bytes; first += group) {
#pragma GCC unroll 8
        for (size_t at = 0; at < group; at += sizeof repeated)
            memcpy(to->bytes + first + at, &repeated, sizeof repeated);
    }
}

INLINE void spread_bits(buffer *to, unsigned lanes, uint64_t mask)
{
    for (size_t first = 0; first < lanes; first += 8) {
        uint64_t own_bits = (mask >> first & 0xff) * EACH_BYTE & UINT64_C(0x8040201008040201);
        uint64_t word = (own_bits + 0x7f * EACH_BYTE) >> 7 & EACH_BYTE;
        memcpy(to->bytes + first, &word, sizeof word);
    }
}

INLINE size_t mask_bytes(unsigned lanes)
{
    return lanes > 32 ? sizeof(uint64_t) : sizeof(uint32_t);
}

INLINE void store_mask(const insn_port *port, void *to, unsigned lanes, uint64_t active, const void *from)
{
    uint64_t mask = 0;
    for (size_t first = 0; first < lanes; first += 8)
        mask |= (element_load((const char *)from + first, 8) & EACH_BYTE) * UINT64_C(0x0102040810204080) >>
                56 << first;
    const uint64_t replaced = port->treatment & PORT_CLEARS ? sem_ones(lanes) : active;
    const uint64_t kept = element_load(to, mask_bytes(lanes)) & ~replaced;
    element_store(to, mask_bytes(lanes), kept | ((mask ^ -port->flip) & active));
}

/* The lanes of `chosen` replace those of a vector in memory. The empty statement keeps clang from a masked
 * store, which is slow on Zen. */
INLINE void store_some(void *to, size_t bytes, vec chosen, vec values)
{
    vec old = load_bytes(to, bytes);
#ifdef NATIVE_USES_AVX2
    __asm__("" : "+x"(old));
#endif
    store_bytes(to, bytes, choose(chosen, values, old));
}

/* Runs the instruction's own operation under that MODE, if it has one. */
INLINE void compute(const gpusem_insn *insn, gpusem_engine engine, uint32_t mode, const void *const *in,
                    void *const *out, unsigned count)
{
    if (engine == GPUSEM_ENGINE_NATIVE && !insn->has_mode_or_finish) {
        insn->kernel(&insn->lean, in, out, count);
        return;
    }
    sem_op op = *operation_for(insn, engine);
    if (insn->wave.mode)
        gpusem_apply_mode(&insn->meaning, mode, &op);
    gpusem_stage_compute(insn, &op, engine, in, out, count);
}

#endif

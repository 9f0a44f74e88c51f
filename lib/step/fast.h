/* Moves operands between a kernel's arrays and a register file whose lanes are consecutive words. Each port
 * says where its operand is (plan.c). Files that include this are compiled for each CPU level. */
#ifndef LIB_STEP_FAST_H
#define LIB_STEP_FAST_H

#include "lib/eval/simd/simd.h"
#include "lib/step/step.h"

typedef struct register_file {
    char *registers;
    ptrdiff_t stride;
    const gpusem_warp *warp;
    unsigned lanes;
} register_file;

static const buffer zeros;

INLINE char *words_of(register_file file, const insn_port *port)
{
    return file.registers + (ptrdiff_t)port->number * file.stride;
}

/* False if a constant is refused, which the general step then reports. */
INLINE bool read_uniform(const gpusem_warp *warp, const insn_port *port, uint64_t *value)
{
    if (port->home == HOME_BANK)
        return fetch_from_bank(warp, port, value);
    *value = element_load(&warp->uniforms[port->number], port->slot_bytes);
    *value = port->slot_bits == 1 ? *value != 0 : *value;
    return true;
}

INLINE const uint32_t *mask_of(const gpusem_warp *warp, const insn_port *port)
{
    return (port->home == HOME_MASK ? warp->predicates : warp->uniforms) + port->number;
}

static __attribute__((noinline, unused)) void read_modified(register_file file, const insn_port *port,
                                                            buffer *to)
{
    const gpusem_source source = {words_of(file, port), 4,
                                  port->slot_bits > 32 ? words_of(file, port) + file.stride : NULL};
    const lane_batch batch = {.lanes = file.lanes, .has_words = true};
    (is_wide(port) ? AT_WIDTH(read_port, 64) : AT_WIDTH(read_port, 32))(port, &source, &batch, to);
}

static __attribute__((noinline, unused)) void write_modified(register_file file, const insn_port *port,
                                                             uint64_t active, const buffer *from)
{
    const gpusem_destination to = {words_of(file, port), 4,
                                   port->slot_bits > 32 ? words_of(file, port) + file.stride : NULL};
    const lane_batch batch = {.lanes = file.lanes, .active = active, .has_words = true};
    (is_wide(port) ? AT_WIDTH(write_port, 64) : AT_WIDTH(write_port, 32))(port, &to, &batch, from);
}

/* A half or a byte of a register, whose other bits stay. */
static __attribute__((noinline, unused)) void merge_part(register_file file, const insn_port *port,
                                                         uint64_t active, const buffer *from)
{
    char *const words = words_of(file, port);
    const bit_field part = port->operand.select;
    const lane replaced = low_ones(part.width) << part.first;

    const size_t bytes = port->bytes;
    for (size_t i = 0; i < file.lanes; i += LANES) {

        const vec taken = mask_of_bits(active >> i) & replaced;
        store_at(words, i, 4,
                 (load_at(words, i, 4) & ~taken) | (load_at(from, i, bytes) << part.first & taken));
    }
}

/* NULL if a constant is refused. */
INLINE const void *read_input(register_file file, const insn_port *port, buffer *to)
{
    uint64_t value = 0;
    if (port->access == ACCESS_WORDS)
        return words_of(file, port);
    if (port->access == ACCESS_ZERO)
        return &zeros;
    if (port->access == ACCESS_CONSTANT) {
        broadcast(to, port, file.lanes, port->constant);
    } else if (port->access == ACCESS_PAIR) {
        join_halves(words_of(file, port), words_of(file, port) + file.stride, file.lanes, to);
    } else if (port->access == ACCESS_UNIFORM) {
        if (!read_uniform(file.warp, port, &value))
            return NULL;
        broadcast(to, port, file.lanes, port->is_plain && port->bits >= 32 ? value : port_input(port, value));
    } else if (port->access == ACCESS_MASK) {
        spread_bits(to, file.lanes,
                    element_load(mask_of(file.warp, port), mask_bytes(file.lanes)) ^ -port->flip);
    } else {
        read_modified(file, port, to);
    }
    return to;
}

INLINE void write_output(register_file file, const insn_port *port, uint64_t active, bool is_whole,
                         const buffer *from)
{
    char *const words = words_of(file, port);
    if (port->access == ACCESS_MASK) {
        store_mask(port, (void *)mask_of(file.warp, port), file.lanes, active, from);
    } else if (port->access == ACCESS_PAIR) {
        store_halves(words, words + file.stride, file.lanes, active, is_whole, from);
    } else if (port->access == ACCESS_WORDS) {
        store_words(words, file.lanes, active, from);
    } else if (has_modifier(port, SEM_MODIFIER_PRESERVE)) {
        merge_part(file, port, active, from);
    } else if (port->access == ACCESS_MODIFIED) {
        write_modified(file, port, active, from);
    }
}

INLINE void write_uniform(const gpusem_warp *warp, const insn_port *port, const uint64_t *outputs)
{
    if (port->slot != NO_SLOT)
        element_store(&warp->uniforms[port->number], port->slot_bytes, outputs[port->slot]);
}

static __attribute__((noinline, unused)) bool step_once(const gpusem_warp *warp, const gpusem_insn *insn)
{
    uint64_t inputs[SEM_MAX_INPUTS + 1];
    uint64_t outputs[SEM_MAX_OUTPUTS];
    for (const insn_port *port = insn->inputs; port < insn->outputs; port++) {
        if (port->slot != NO_SLOT && !read_uniform(warp, port, &inputs[port->slot]))
            return false;
    }
    NATIVE_AT_LEVEL(one_lane)(insn, inputs, outputs);
    for (unsigned turn = 0; turn < insn->port_counts[GPUSEM_OUTPUT]; turn++)
        write_uniform(warp, stored_in_turn(insn, turn), outputs);
    return true;
}

#endif

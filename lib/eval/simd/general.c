/* The native engine's general path, for any instruction and for slots in any layout: gather each source into
 * an array, permute lanes, compute, and scatter the results. */
#include "lib/eval/matrix_registers.h"
#include "lib/eval/simd/simd.h"

INLINE bool is_contiguous(const insn_port *port, const lane_batch *batch, ptrdiff_t stride, const void *high)
{
    return port->is_plain && stride == port->bytes && !high && port->bits > 1 &&
           batch->lanes % LEVEL_BLOCK == 0;
}

INLINE uint64_t load_first(const gpusem_source *source, const insn_port *port)
{
    if (source->high)
        return element_load(source->base, 4) | element_load(source->high, 4) << 32;
    return port->slot_bits == 1 ? *(const char *)source->base != 0
                                : element_load(source->base, port->slot_bytes);
}

static void gather_mask(const insn_port *port, unsigned lanes, uint64_t mask, buffer *to)
{
    if (port->bits == 1) {
        spread_bits(to, lanes, mask ^ -port->flip);
        return;
    }
    const vec values[] = {splat((lane)port_input(port, 0)), splat((lane)port_input(port, 1))};
    for (size_t i = 0; i < lanes; i += LANES)
        store_at(to, i, port->bytes, choose(mask_of_bits(mask >> i), values[1], values[0]));
}

/* The port's lanes as a kernel takes them: in place if they already are, or else in the buffer. */
INLINE const void *gather(const insn_port *port, const lane_batch *batch, buffer *to)
{
    if (port->slot == NO_SLOT) {
        broadcast(to, port, batch->lanes, port->constant);
        return to;
    }
    const gpusem_source *source = &batch->inputs[port->slot];
    if (is_contiguous(port, batch, source->stride, source->high))
        return (const char *)source->base + (ptrdiff_t)batch->first * source->stride;
    if (is_lane_mask(port) && batch->masks_are_bits)
        gather_mask(port, batch->lanes, element_load(source->base, mask_bytes(batch->lanes)), to);
    else if (source->stride == 0)
        broadcast(to, port, batch->lanes, port_input(port, load_first(source, port)));
    else
        (is_wide(port) ? AT_WIDTH(read_port, 64) : AT_WIDTH(read_port, 32))(port, source, batch, to);
    return to;
}

/* Stores the batch's active lanes in the port's slot. */
INLINE void scatter(const insn_port *port, const lane_batch *batch, const void *from)
{
    const gpusem_destination *to = &batch->outputs[port->slot];
    if (is_lane_mask(port) && batch->masks_are_bits) {
        store_mask(port, to->base, batch->lanes, batch->active, from);
    } else if (is_contiguous(port, batch, to->stride, to->high) && port->bytes == sizeof(lane)) {
        char *const first = (char *)to->base + (ptrdiff_t)batch->first * to->stride;
        const uint64_t active = batch->active;
        for (size_t i = 0, lanes = batch->lanes; i < lanes; i += LANES)
            store_some(first + i * sizeof(lane), sizeof(lane), mask_of_bits(active >> i),
                       load_at(from, i, sizeof(lane)));
    } else {
        (is_wide(port) ? AT_WIDTH(write_port, 64) : AT_WIDTH(write_port, 32))(port, to, batch, from);
    }
}

/* Where a kernel can write the port's lanes: in place if every one is active, or else in the buffer. */
INLINE void *output_array(const insn_port *port, const lane_batch *batch, buffer *spare)
{
    if (port->slot == NO_SLOT || batch->active != sem_ones(batch->lanes))
        return spare;
    const gpusem_destination *to = &batch->outputs[port->slot];
    return is_contiguous(port, batch, to->stride, to->high)
               ? (char *)to->base + (ptrdiff_t)batch->first * to->stride
               : (void *)spare;
}

/* Returns the first active lane's MODE, and deactivates the lanes that have another. A wave has one MODE, but
 * each element of an array has its own. */
INLINE uint32_t take_mode(const gpusem_insn *insn, lane_batch *batch)
{
    const gpusem_source *source = &batch->inputs[insn->inputs[insn->wave.mode].slot];
    if (batch->masks_are_bits || source->stride == 0)
        return (uint32_t)element_load(source->base, 4);
    const char *modes = (const char *)source->base + (ptrdiff_t)batch->first * source->stride;
    const uint64_t mode = element_load(modes + __builtin_ctzll(batch->active) * source->stride, 4);
    for (ptrdiff_t i = 0; i < batch->lanes; i++)
        batch->active &= ~((uint64_t)(element_load(modes + i * source->stride, 4) != mode) << i);
    return (uint32_t)mode;
}

/* An atomic returns old values, which its own results may overwrite in the caller's arrays. */
static void copy_sources(const gpusem_insn *insn, lane_arrays *arrays, size_t lanes)
{
    for (size_t i = 0; i < insn->gathered_count; i++)
        arrays->in[i] =
            memmove(&arrays->sources[i], arrays->in[i], padded((unsigned)lanes) * insn->inputs[i].bytes);
}

static void multiply(const gpusem_insn *insn, const void *const *in, void *d, uint32_t illegal_rows)
{
    (void)illegal_rows;
    insn->kernel(&insn->simplified, in, (void *const[]){d}, 0);
}

/* A kernel can write straight to the slot unless the result still has to be merged or derived from, or
 * another lane may need a source that it overwrites. A matrix is read whole before it is written. */
INLINE bool computes_in_place(const gpusem_insn *insn, unsigned lanes)
{
    if (insn->is_lanewise)
        return !insn->meaning.extra_outputs;
    return insn->simplified.code == SEM_CODE_MATRIX && lanes % SEM_WARP == 0;
}

INLINE void compute(const gpusem_insn *insn, const lane_batch *batch, uint32_t mode, lane_arrays *arrays)
{
    const sem_op *op = &insn->simplified;
    const bool is_in_place = computes_in_place(insn, batch->lanes);
    for (unsigned i = 0; i < insn->result_count; i++)
        arrays->out[i] =
            is_in_place ? output_array(&insn->outputs[i], batch, &arrays->results[i]) : &arrays->results[i];
    if (op->code == SEM_CODE_MATRIX) {
        if (batch->lanes != SEM_WARP || !multiply_in_registers(insn, arrays->in, arrays->out))
            gpusem_multiply_fragments(insn, arrays, batch->lanes, multiply);
        return;
    }
    run_kernel(insn, mode, arrays->in, arrays->out, batch->lanes);
    for (size_t i = 1; i < insn->meaning.atomic_count; i++)
        insn->kernel(op, arrays->in + i * op->inputs, arrays->out + i * op->outputs, batch->lanes);
}

/* Every result is merged before any is stored, since a destination may be the old value's own register. */
static __attribute__((noinline)) void scatter_merged(const gpusem_insn *insn, const lane_batch *batch,
                                                     const lane_arrays *arrays)
{
    buffer merged[MAX_RESULTS];
    for (unsigned i = 0; i < insn->result_count; i++)
        gpusem_merge_old(insn, &insn->outputs[i], arrays, batch->lanes, &merged[i]);
    for (unsigned i = 0; i < insn->result_count; i++) {
        insn_port plain = insn->outputs[i];
        plain.bits = plain.slot_bits;
        plain.bytes = plain.slot_bytes;
        plain.flip = 0;
        plain.operand = (sem_operand){.modifiers = plain.operand.modifiers & SEM_MODIFIER_CLEARS_INACTIVE};
        plain.is_plain = true;
        if (plain.slot != NO_SLOT)
            scatter(&plain, batch, &merged[i]);
    }
}

INLINE void scatter_results(const gpusem_insn *insn, const lane_batch *batch, const lane_arrays *arrays)
{
    if (insn->wave.old || insn->meaning.crossing == SEM_CROSSING_DPP) {
        scatter_merged(insn, batch, arrays);
        return;
    }
    for (unsigned turn = 0; turn < insn->port_counts[GPUSEM_OUTPUT]; turn++) {
        const insn_port *port = stored_in_turn(insn, turn);
        const unsigned from = port->operand.from;
        const bool is_source = has_modifier(port, SEM_MODIFIER_FROM_SOURCE);
        if (port->slot != NO_SLOT && (is_source || arrays->out[from] == &arrays->results[from]))
            scatter(port, batch, is_source ? arrays->in[from] : arrays->out[from]);
    }
}

void NATIVE_AT_LEVEL(general)(const gpusem_insn *insn, lane_batch *batch)
{
    lane_arrays arrays;
    for (unsigned i = 0; i < insn->gathered_count; i++)
        arrays.in[i] = gather(&insn->inputs[i], batch, &arrays.sources[i]);
    if (insn->meaning.atomic_count)
        copy_sources(insn, &arrays, batch->lanes);
    else if (!insn->is_lanewise)
        gpusem_permute(insn, batch, &arrays);
    uint64_t left = batch->active;
    do {
        const uint32_t mode = insn->wave.mode ? take_mode(insn, batch) : 0;
        compute(insn, batch, mode, &arrays);
        scatter_results(insn, batch, &arrays);
        batch->active = left &= ~batch->active;
    } while (left);
}

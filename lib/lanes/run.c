/* The stages around a kernel, for slots in any layout. */
#include "lib/lanes/lanes.h"

INLINE bool is_contiguous(const insn_port *port, const stage_batch *batch, ptrdiff_t stride, const void *high)
{
    return port->is_plain && stride == port->bytes && !high && port->bits > 1 &&
           batch->lanes % NATIVE_BLOCK == 0;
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

INLINE const void *gather(const insn_port *port, const stage_batch *batch, buffer *to)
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

INLINE void scatter(const insn_port *port, const stage_batch *batch, const void *from)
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
INLINE void *place(const insn_port *port, const stage_batch *batch, buffer *spare)
{
    if (port->slot == NO_SLOT || batch->active != sem_ones(batch->lanes))
        return spare;
    const gpusem_destination *to = &batch->outputs[port->slot];
    return is_contiguous(port, batch, to->stride, to->high)
               ? (char *)to->base + (ptrdiff_t)batch->first * to->stride
               : (void *)spare;
}

static void run(const gpusem_insn *insn, gpusem_engine engine, const stage_batch *batch)
{
    const gpusem_source mode = insn->wave.mode ? batch->inputs[insn->wave.mode->slot] : (gpusem_source){0};
    if (mode.stride && !batch->masks_are_bits) {
        gpusem_wave_run(insn, engine, batch);
        return;
    }
    const sem_op *op = operation_for(insn, engine);
    const unsigned output_count = op->outputs;
    buffer sources[SEM_MAX_INPUTS];
    buffer results[SEM_MAX_OUTPUTS];
    const void *in[SEM_MAX_INPUTS];
    void *out[SEM_MAX_OUTPUTS];
    for (unsigned i = 0; i < op->inputs; i++)
        in[i] = gather(&insn->inputs[i], batch, &sources[i]);
    for (unsigned i = 0; i < output_count; i++)
        out[i] = insn->meaning.extra_outputs ? &results[i] : place(&insn->outputs[i], batch, &results[i]);
    compute(insn, engine, mode.base ? (uint32_t)element_load(mode.base, 4) : 0, in, out, batch->lanes);
    /* The further outputs go first, while an input that one of them repeats is still there. */
    for (unsigned i = insn->port_counts[GPUSEM_OUTPUT]; i-- > insn->meaning.op.outputs;)
        scatter(&insn->outputs[i], batch,
                insn->outputs[i].treatment & PORT_FROM_INPUT ? in[insn->outputs[i].source]
                                                             : &results[insn->outputs[i].source]);
    for (unsigned i = 0; i < output_count; i++) {
        if (out[i] == &results[i] && insn->outputs[i].slot != NO_SLOT)
            scatter(&insn->outputs[i], batch, &results[i]);
    }
}

void NATIVE_AT_LEVEL(evaluate_one)(const gpusem_insn *insn, gpusem_engine engine, const uint64_t *inputs,
                                   uint64_t *outputs)
{
    const sem_op *op = operation_for(insn, engine);
    doubles sources[SEM_MAX_INPUTS][8 * NATIVE_BLOCK / VECTOR_BYTES];
    doubles results[SEM_MAX_OUTPUTS][8 * NATIVE_BLOCK / VECTOR_BYTES];
    const void *in[SEM_MAX_INPUTS];
    void *out[SEM_MAX_OUTPUTS];
    for (unsigned i = 0; i < op->inputs; i++) {
        const insn_port *port = &insn->inputs[i];
        const uint64_t value = port->slot == NO_SLOT ? port->constant
                               : port->is_plain      ? inputs[port->slot] & sem_ones(port->bits)
                                                     : port_input(port, inputs[port->slot]);
        for (size_t k = 0; k < sizeof *sources / sizeof **sources; k++)
            sources[i][k] = in_every_lane(port, value);
        in[i] = sources[i];
    }
    for (unsigned i = 0; i < op->outputs; i++)
        out[i] = results[i];
    compute(insn, engine, insn->wave.mode ? (uint32_t)inputs[insn->wave.mode->slot] : 0, in, out, 1);
    for (unsigned i = 0; i < insn->port_counts[GPUSEM_OUTPUT]; i++) {
        const insn_port *port = &insn->outputs[i];
        if (port->slot == NO_SLOT)
            continue;
        const void *array = port->treatment & PORT_FROM_INPUT
                                ? in[port->source]
                                : results[i < insn->meaning.op.outputs ? i : port->source];
        const uint64_t value = element_load(array, port->bytes);
        outputs[port->slot] = port->is_plain ? value & sem_ones(port->bits) : port_output(port, value);
    }
}

static const void *gather_port(const insn_port *port, const stage_batch *batch, buffer *to)
{
    return gather(port, batch, to);
}

static void scatter_port(const insn_port *port, const stage_batch *batch, const void *from)
{
    scatter(port, batch, from);
}

const stages NATIVE_AT_LEVEL(stages) = {gather_port, scatter_port, run, NATIVE_AT_LEVEL(evaluate_one),
                                        NATIVE_AT_LEVEL(step_quickly)};

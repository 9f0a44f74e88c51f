#include "lib/stage.h"

#include "semantics/native/element.h"

#ifdef GPUSEM_WITH_REFERENCE
#include "semantics/reference/reference.h"
#endif

#define EACH_BYTE UINT64_C(0x0101010101010101)

static size_t padded(unsigned lanes)
{
    return ((size_t)lanes + NATIVE_BLOCK - 1) / NATIVE_BLOCK * NATIVE_BLOCK;
}

static size_t mask_bytes(const stage_batch *batch)
{
    return batch->lanes > 32 ? sizeof(uint64_t) : sizeof(uint32_t);
}

static ptrdiff_t offset_of(const stage_batch *batch, size_t lane, ptrdiff_t stride)
{
    return (ptrdiff_t)(batch->first + lane) * stride;
}

static bool is_contiguous(const insn_port *port, const stage_batch *batch, ptrdiff_t stride, const void *high)
{
    return port->is_plain && stride == port->bytes && !high && port->bits > 1 &&
           batch->lanes % NATIVE_BLOCK == 0;
}

static void broadcast(buffer *to, const insn_port *port, const stage_batch *batch, uint64_t value)
{
    static const uint64_t repeaters[] = {
        [1] = EACH_BYTE, [2] = 0x0001000100010001, [4] = 0x100000001, [8] = 1};
    uint64_t word = port_input(port, value) * repeaters[port->bytes];
    for (size_t at = 0; at < padded(batch->lanes) * port->bytes; at += sizeof word)
        memcpy(to->bytes + at, &word, sizeof word);
}

static void spread_bits(buffer *to, const stage_batch *batch, uint64_t mask)
{
    for (size_t lane = 0; lane < batch->lanes; lane += 8) {
        uint64_t own_bits = (mask >> lane & 0xff) * EACH_BYTE & UINT64_C(0x8040201008040201);
        uint64_t word = (own_bits + 0x7f * EACH_BYTE) >> 7 & EACH_BYTE;
        memcpy(to->bytes + lane, &word, sizeof word);
    }
}

static uint64_t collect_bits(const buffer *from, const stage_batch *batch)
{
    uint64_t mask = 0;
    for (size_t lane = 0; lane < batch->lanes; lane += 8)
        mask |=
            (element_load(from->bytes + lane, 8) & EACH_BYTE) * UINT64_C(0x0102040810204080) >> 56 << lane;
    return mask;
}

static inline uint64_t load_lane(const gpusem_source *source, const insn_port *port, ptrdiff_t offset)
{
    const char *low = (const char *)source->base + offset;
    if (source->high)
        return element_load(low, 4) | element_load((const char *)source->high + offset, 4) << 32;
    return port->slot_bits == 1 ? *low != 0 : element_load(low, port->slot_bytes);
}

static void gather_mask(const insn_port *port, const stage_batch *batch, uint64_t mask, buffer *to)
{
    if (port->bits == 1)
        spread_bits(to, batch, mask ^ -port->flip);
    for (size_t lane = 0; port->bits > 1 && lane < padded(batch->lanes); lane++)
        element_store(to->bytes + lane * port->bytes, port->bytes, port_input(port, mask >> lane));
}

const void *gpusem_stage_gather(const insn_port *shared_port, const stage_batch *batch, buffer *to)
{
    if (shared_port->slot == NO_SLOT) {
        broadcast(to, shared_port, batch, 0);
        return to;
    }
    const gpusem_source source = batch->inputs[shared_port->slot];
    if (is_contiguous(shared_port, batch, source.stride, source.high))
        return (const char *)source.base + offset_of(batch, 0, source.stride);

    const insn_port port = *shared_port;
    if (is_lane_mask(&port) && batch->masks_are_bits) {
        gather_mask(&port, batch, element_load(source.base, mask_bytes(batch)), to);
    } else if (source.stride == 0) {
        broadcast(to, &port, batch, load_lane(&source, &port, 0));
    } else {
        const size_t lanes = batch->lanes;
        ptrdiff_t offset = offset_of(batch, 0, source.stride);
        for (size_t lane = 0; lane < padded((unsigned)lanes); lane++, offset += source.stride) {
            uint64_t value = lane < lanes ? load_lane(&source, &port, offset) : 0;
            element_store(to->bytes + lane * port.bytes, port.bytes,
                          port.is_plain ? value : port_input(&port, value));
        }
    }
    return to;
}

void gpusem_stage_scatter(const insn_port *port, const stage_batch *batch, const buffer *from)
{
    const gpusem_destination to = batch->outputs[port->slot];
    if (is_lane_mask(port) && batch->masks_are_bits) {
        const uint64_t replaced = port->treatment & PORT_CLEARS ? sem_ones(batch->lanes) : batch->active;
        const uint64_t kept = element_load(to.base, mask_bytes(batch)) & ~replaced;
        element_store(to.base, mask_bytes(batch),
                      kept | ((collect_bits(from, batch) ^ -port->flip) & batch->active));
        return;
    }
    const size_t bytes = port->bytes;
    const ptrdiff_t start = offset_of(batch, 0, to.stride);
    for (uint64_t left = batch->active; left; left &= left - 1) {
        size_t lane = (size_t)__builtin_ctzll(left);
        ptrdiff_t offset = start + (ptrdiff_t)lane * to.stride;
        uint64_t value = element_load(from->bytes + lane * bytes, bytes);
        if (!port->is_plain)
            value = port_output(port, value);
        element_store((char *)to.base + offset, to.high ? 4 : port->slot_bytes, value);
        if (to.high)
            element_store((char *)to.high + offset, 4, value >> 32);
    }
}

/* Where a kernel can write the port's lanes: in place if every one is active, or else in the buffer. */
static void *place(const insn_port *port, const stage_batch *batch, buffer *spare)
{
    if (port->slot == NO_SLOT || batch->active != sem_ones(batch->lanes))
        return spare;
    const gpusem_destination *to = &batch->outputs[port->slot];
    if (!is_contiguous(port, batch, to->stride, to->high))
        return spare;
    return (char *)to->base + offset_of(batch, 0, to->stride);
}

#ifdef GPUSEM_WITH_REFERENCE
static void run_reference(const gpusem_insn *insn, const sem_op *op, const void *const *in, void *const *out,
                          unsigned count)
{
    ref_lane lanes[STAGE_LANES];
    for (unsigned i = 0; i < op->inputs; i++) {
        size_t bytes = insn->inputs[i].bytes;
        for (size_t lane = 0; lane < count; lane++)
            lanes[lane].in[i] = element_load((const char *)in[i] + lane * bytes, bytes);
        for (size_t lane = count; sem_is_warp_wide(op) && lane < STAGE_LANES; lane++)
            lanes[lane].in[i] = 0;
    }
    gpusem_ref_evaluate(op, lanes, count);
    for (unsigned i = 0; i < op->outputs; i++) {
        size_t bytes = insn->outputs[i].bytes;
        for (size_t lane = 0; lane < padded(count); lane++)
            element_store((char *)out[i] + lane * bytes, bytes, lane < count ? lanes[lane].out[i] : 0);
    }
}
#endif

void gpusem_stage_compute(const gpusem_insn *insn, const sem_op *op, gpusem_engine engine,
                          const void *const *in, void *const *out, unsigned count)
{
#ifdef GPUSEM_WITH_REFERENCE
    if (engine == GPUSEM_ENGINE_REFERENCE) {
        run_reference(insn, op, in, out, count);
        return;
    }
#endif
    (void)engine;
    insn->kernel(op, in, out, count);
    if (sem_has_finish(op))
        gpusem_native_finish(op, out[0], count);
}

void gpusem_stage_run(const gpusem_insn *insn, gpusem_engine engine, const stage_batch *batch)
{
    if (insn->own_stage) {
        insn->own_stage(insn, engine, batch);
        return;
    }
    const sem_op *op = &insn->meaning.op;
    const unsigned output_count = op->outputs;
    buffer sources[SEM_MAX_INPUTS];
    buffer results[SEM_MAX_OUTPUTS];
    const void *in[SEM_MAX_INPUTS];
    void *out[SEM_MAX_OUTPUTS];
    for (unsigned i = 0; i < op->inputs; i++)
        in[i] = gpusem_stage_gather(&insn->inputs[i], batch, &sources[i]);
    for (unsigned i = 0; i < output_count; i++)
        out[i] = place(&insn->outputs[i], batch, &results[i]);

    gpusem_stage_compute(insn, op, engine, in, out, batch->lanes);
    for (unsigned i = 0; i < output_count; i++) {
        if (out[i] == &results[i] && insn->outputs[i].slot != NO_SLOT)
            gpusem_stage_scatter(&insn->outputs[i], batch, &results[i]);
    }
}

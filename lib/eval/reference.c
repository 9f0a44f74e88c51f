/* Copies the caller's slots to the reference engine and back, bit for bit. */
#include "semantics/reference/reference.h"

#include "lib/eval/eval.h"
#include "semantics/reference/instruction.h"

static ref_register *describe(ref_register *made, const insn_port *port)
{
    made->operand = &port->operand;
    made->register_bits = port->slot_bits;
    made->value_bits = port->bits;
    return made;
}

static void load(const insn_port *port, const lane_batch *batch, gpusem_source from, ref_register *to)
{
    const size_t bytes = bytes_in_slot(port, batch, from.high);
    const bool is_mask = is_lane_mask(port) && batch->masks_are_bits;
    const uint64_t mask = is_mask ? element_load(from.base, mask_bytes(batch->lanes)) : 0;
    const unsigned lanes = batch->lanes;
    const unsigned bits = port->slot_bits;
    ptrdiff_t offset = (ptrdiff_t)batch->first * from.stride;
    for (unsigned lane = 0; lane < lanes; lane++, offset += from.stride) {
        uint64_t value = is_mask ? mask >> lane & 1 : element_load((const char *)from.base + offset, bytes);
        if (from.high)
            value |= element_load((const char *)from.high + offset, 4) << 32;
        to->lanes[lane] = bits == 1 ? value != 0 : value & sem_ones(bits);
    }
}

static void store(const insn_port *port, const lane_batch *batch, const ref_register *from)
{
    const gpusem_destination to = batch->outputs[port->slot];
    if (is_lane_mask(port) && batch->masks_are_bits) {
        uint64_t mask = element_load(to.base, mask_bytes(batch->lanes)) & ~from->written;
        for (size_t lane = 0; lane < batch->lanes; lane++)
            mask |= (from->lanes[lane] << lane) & from->written;
        element_store(to.base, mask_bytes(batch->lanes), mask);
        return;
    }
    const size_t bytes = bytes_in_slot(port, batch, to.high);
    for (size_t lane = 0; lane < batch->lanes; lane++) {
        const ptrdiff_t offset = (ptrdiff_t)(batch->first + lane) * to.stride;
        if (!(from->written >> lane & 1))
            continue;
        element_store((char *)to.base + offset, bytes, from->lanes[lane]);
        if (to.high)
            element_store((char *)to.high + offset, 4, from->lanes[lane] >> 32);
    }
}

static void multiply(const gpusem_insn *insn, const void *const *in, void *d, uint32_t illegal_rows)
{
    (void)illegal_rows;
    gpusem_ref_matrix(&insn->meaning.op, in, d);
}

/* The layouts of fragments exist once, for both engines. */
static __attribute__((noinline)) void execute_matrix(const gpusem_insn *insn, ref_instruction *work)
{
    lane_arrays arrays;
    for (size_t i = 0; i < insn->port_counts[GPUSEM_INPUT]; i++) {
        const size_t bytes = insn->inputs[i].bytes;
        arrays.in[i] = &arrays.sources[i];
        for (unsigned lane = 0; lane < work->lane_count; lane++)
            element_store(arrays.sources[i].bytes + lane * bytes, bytes,
                          gpusem_ref_own_source(work, (unsigned)i, lane));
    }
    for (size_t i = 0; i < work->result_count; i++)
        arrays.out[i] = &arrays.results[i];
    gpusem_multiply_fragments(insn, &arrays, work->lane_count, multiply);
    for (size_t i = 0; i < work->result_count; i++) {
        const size_t bytes = insn->outputs[i].bytes;
        work->results[i].written = work->active;
        for (size_t lane = 0; lane < work->lane_count; lane++)
            work->results[i].lanes[lane] = element_load(arrays.results[i].bytes + lane * bytes, bytes);
    }
}

void gpusem_convert_block_by_reference(element_block *block)
{
    static const sem_op stepping = {.code = SEM_CODE_NEXT_RANDOM, .inputs = 1, .outputs = 1, .elements = 1};
    const sem_op op = gpusem_ref_under_mode(&block->op, block->mode);
    ref_lane random = {.in = {block->seed}};
    for (size_t i = 0; i < BLOCK_ELEMENTS; i++) {
        ref_lane element = {.in = {block->sources[i], 0, block->scale, random.in[0]}};
        gpusem_ref_evaluate(&op, &element, 1);
        block->results[i] = (uint32_t)element.out[0];
        gpusem_ref_evaluate(&stepping, &random, 1);
        random.in[0] = random.out[0];
    }
}

void gpusem_evaluate_by_reference(const gpusem_insn *insn, lane_batch *batch)
{
    static const uint64_t zero = 0;
    ref_instruction work;
    work.op = &insn->meaning.op;
    work.wave = &insn->wave;
    work.crossing = insn->meaning.crossing;
    work.repeats = insn->meaning.atomic_count ? insn->meaning.atomic_count : 1;
    work.active = batch->active;
    work.result_count = insn->port_counts[GPUSEM_OUTPUT];
    for (size_t i = 0; i < insn->port_counts[GPUSEM_INPUT]; i++) {
        const insn_port *port = &insn->inputs[i];
        gpusem_source from =
            port->slot == NO_SLOT ? (gpusem_source){&zero, 0, NULL} : batch->inputs[port->slot];
        if (i > 0 && i == insn->wave.mode && batch->masks_are_bits)
            from.stride = 0;
        load(port, batch, from, describe(&work.sources[i], port));
    }
    work.lane_count = batch->lanes;
    for (size_t i = 0; i < work.result_count; i++)
        describe(&work.results[i], &insn->outputs[i]);
    if (work.op->code == SEM_CODE_MATRIX)
        execute_matrix(insn, &work);
    else
        gpusem_ref_execute(&work);
    for (unsigned turn = 0; turn < work.result_count; turn++) {
        const insn_port *port = stored_in_turn(insn, turn);
        if (port->slot != NO_SLOT)
            store(port, batch, &work.results[port - insn->outputs]);
    }
}

/* Which bits of a result are guaranteed for given inputs. */
#include "lib/eval/matrix_wave.h"
#include "semantics/native/scalar.h"

static void slots_to_inputs(const insn_port *first, unsigned count, const uint64_t *slots, uint64_t *inputs)
{
    for (unsigned i = 0; i < count; i++)
        inputs[i] = input_from_slots(&first[i], slots);
}

static void outputs_to_slots(const insn_port *first, unsigned count, const uint64_t *outputs, uint64_t *slots)
{
    for (unsigned i = 0; i < count; i++) {
        if (first[i].slot != NO_SLOT)
            slots[first[i].slot] = port_output(&first[i], outputs[i]);
    }
}

/* For AMD. Output modifiers and flags depend on the whole result, so either every bit is guaranteed or none
 * is. */
static void guarantee_all_or_nothing(const gpusem_insn *insn, const uint64_t *inputs, const uint64_t *in,
                                     uint64_t *masks)
{
    sem_op op = insn->meaning.op;
    if (insn->wave.mode)
        gpusem_apply_mode_with_doubts(&insn->meaning, &op,
                                      (uint32_t)inputs[insn->inputs[insn->wave.mode].slot]);
    const bool is_guaranteed = (~gpusem_native_guaranteed(&op, in) & sem_ones(insn->outputs->bits)) == 0;
    for (const insn_port *port = insn->outputs; port < insn->outputs + insn->port_counts[GPUSEM_OUTPUT];
         port++) {
        if (port->slot != NO_SLOT)
            masks[port->slot] = is_guaranteed && !(op.doubt == SEM_DOUBT_FLAG && port->operand.from == 1)
                                    ? sem_ones(port->slot_bits)
                                    : 0;
    }
}

static void guarantee_block(const gpusem_insn *insn, const uint64_t *inputs, uint64_t *masks)
{
    element_block block;
    gpusem_unpack_block(insn, inputs, &block);
    gpusem_apply_mode(&block.op, block.mode);
    bool is_guaranteed = true;
    for (size_t i = 0; i < BLOCK_ELEMENTS; i++)
        is_guaranteed &=
            gpusem_native_guaranteed(&block.op,
                                     (const uint64_t[SEM_MAX_INPUTS]){block.sources[i], 0, block.scale}) != 0;
    for (size_t i = 0; i < insn->slot_counts[GPUSEM_OUTPUT]; i++)
        masks[i] = is_guaranteed ? UINT64_MAX : 0;
}

static void guarantee_dual(const gpusem_insn *insn, const uint64_t *inputs, uint64_t *masks)
{
    for (size_t which = 0; which < 2; which++) {
        const gpusem_insn *half = insn->halves[which];
        uint64_t slots[SEM_MAX_INPUTS] = {0};
        uint64_t in[SEM_MAX_INPUTS] = {0};
        for (size_t i = 0; i < half->slot_counts[GPUSEM_INPUT]; i++)
            slots[i] = inputs[slot_in_dual(insn, which, i)];
        slots_to_inputs(half->inputs, half->meaning.op.inputs, slots, in);
        guarantee_all_or_nothing(half, slots, in, &masks[which]);
    }
}

static void guarantee_atomics(const gpusem_insn *insn, const uint64_t *inputs, uint64_t *masks)
{
    const sem_op *op = &insn->meaning.op;
    sem_op alternative = *op;
    alternative.flush ^= insn->meaning.doubt_flush ? SEM_FLUSH_BOTH : SEM_FLUSH_NONE;
    uint64_t out[SEM_MAX_OPERANDS];
    memset(out, 0xff, sizeof out);
    for (size_t i = 0; i < insn->meaning.atomic_count; i++) {
        uint64_t in[SEM_MAX_INPUTS] = {0};
        slots_to_inputs(insn->inputs + i * op->inputs, op->inputs, inputs, in);
        out[i] = gpusem_native_once(op, in) == gpusem_native_once(&alternative, in)
                     ? gpusem_native_guaranteed(op, in)
                     : 0;
    }
    outputs_to_slots(insn->outputs, insn->port_counts[GPUSEM_OUTPUT], out, masks);
}

static bool needs_whole_warp(const gpusem_insn *insn)
{
    return insn->meaning.op.code >= SEM_CODE_SHUFFLE;
}

gpusem_status gpusem_guaranteed(const gpusem_insn *insn, const uint64_t *inputs, uint64_t *masks)
{
    gpusem_status status = check_call(insn, GPUSEM_ENGINE_NATIVE, inputs, masks);
    if (status != GPUSEM_OK)
        return status;
    if (needs_whole_warp(insn))
        return GPUSEM_ERROR_UNSUPPORTED;
    if (insn->compound) {
        (insn->halves[0] ? guarantee_dual : guarantee_block)(insn, inputs, masks);
        return GPUSEM_OK;
    }
    if (insn->meaning.atomic_count) {
        guarantee_atomics(insn, inputs, masks);
        return GPUSEM_OK;
    }
    uint64_t in[SEM_MAX_INPUTS] = {0};
    uint64_t out[SEM_MAX_OUTPUTS];
    memset(out, insn->meaning.op.doubt == SEM_DOUBT_EVERYTHING ? 0 : 0xff, sizeof out);
    slots_to_inputs(insn->inputs, insn->meaning.op.inputs, inputs, in);
    if (arch_of(insn)->isa == GPUSEM_ISA_AMDGPU) {
        guarantee_all_or_nothing(insn, inputs, in, masks);
        return GPUSEM_OK;
    }
    out[0] = gpusem_native_guaranteed(&insn->meaning.op, in);
    outputs_to_slots(insn->outputs, insn->meaning.op.outputs, out, masks);
    /* The zeros above a narrow integer are guaranteed if the integer is. The bits above a 16-bit float are
     * unknown. */
    const insn_port *first = insn->outputs;
    if (first->slot != NO_SLOT && first->bits < first->slot_bits && !sem_is_float(insn->meaning.op.d) &&
        masks[first->slot])
        masks[first->slot] = sem_ones(first->slot_bits);
    return GPUSEM_OK;
}

/* A member mask has to include its own lane, and be the same in all the lanes that it names. A shuffle also
 * has to read from one of them. */
static bool lane_is_guaranteed(const gpusem_insn *insn, const uint64_t *inputs, unsigned lanes,
                               uint64_t active, unsigned lane)
{
    const sem_op *op = &insn->meaning.op;
    const size_t slots = insn->slot_counts[GPUSEM_INPUT];
    const unsigned first = lane - lane % SEM_WARP;
    uint32_t columns[4][SEM_WARP] = {0};
    for (unsigned i = 0; i < SEM_WARP && first + i < lanes; i++) {
        uint64_t in[SEM_MAX_INPUTS] = {0};
        slots_to_inputs(insn->inputs, op->inputs, inputs + (first + i) * slots, in);
        columns[0][i] = i;
        columns[1][i] = (uint32_t)in[1];
        columns[2][i] = (uint32_t)in[2];
        columns[3][i] =
            insn->meaning.crossing == SEM_CROSSING_MEMBERS ? (uint32_t)in[op->inputs - 1] : UINT32_MAX;
    }
    const uint32_t named = columns[3][lane - first];
    const uint32_t members = members_of(&insn->meaning, active, lane, named);
    bool is_guaranteed = op->doubt != SEM_DOUBT_EVERYTHING && (named >> (lane - first) & 1);
    for (unsigned i = 0; i < SEM_WARP; i++)
        is_guaranteed &= !(members >> i & 1) || columns[3][i] == named;
    if (op->code != SEM_CODE_SHUFFLE)
        return is_guaranteed && (op->code != SEM_CODE_TRANSPOSE || members == UINT32_MAX);
    uint32_t sources[2][SEM_WARP];
    insn->kernel(op, (const void *const[]){columns[0], columns[1], columns[2], columns[3]},
                 (void *const[]){sources[0], sources[1]}, SEM_WARP);
    return is_guaranteed && (members >> sources[0][lane - first] & 1);
}

static void guarantee_product(const gpusem_insn *insn, const void *const *in, void *d, uint32_t illegal_rows)
{
    const sem_op *op = &insn->meaning.op;
    const size_t row_bytes = (size_t)op->n * sem_format_of(op->d)->storage / 8;
    gpusem_native_matrix_guaranteed(op, in, d);
    for (; illegal_rows; illegal_rows &= illegal_rows - 1)
        memset((char *)d + (size_t)__builtin_ctz(illegal_rows) * row_bytes, 0, row_bytes);
}

/* A result is guaranteed only if all 32 lanes of its warp are active. */
static void guarantee_matrices(const gpusem_insn *insn, const uint64_t *inputs, uint64_t *masks,
                               unsigned lanes, uint64_t active)
{
    const uint8_t *slots = insn->slot_counts;
    lane_arrays arrays;
    for (size_t i = 0; i < insn->port_counts[GPUSEM_INPUT]; i++) {
        const insn_port *port = &insn->inputs[i];
        arrays.in[i] = &arrays.sources[i];
        for (size_t lane = 0; lane < lanes; lane++)
            element_store(arrays.sources[i].bytes + lane * port->bytes, port->bytes,
                          input_from_slots(port, inputs + lane * slots[GPUSEM_INPUT]));
    }
    for (size_t i = 0; i < insn->result_count; i++)
        arrays.out[i] = &arrays.results[i];
    gpusem_multiply_fragments(insn, &arrays, lanes, guarantee_product);
    for (size_t lane = 0; lane < lanes; lane++) {
        if ((uint32_t)(active >> (lane - lane % SEM_WARP)) != UINT32_MAX)
            continue;
        uint64_t out[MAX_RESULTS];
        for (size_t i = 0; i < insn->result_count; i++)
            out[i] =
                element_load(arrays.results[i].bytes + lane * insn->outputs[i].bytes, insn->outputs[i].bytes);
        outputs_to_slots(insn->outputs, insn->result_count, out, masks + lane * slots[GPUSEM_OUTPUT]);
    }
}

gpusem_status gpusem_guaranteed_lanes(const gpusem_insn *insn, const uint64_t *inputs, uint64_t *masks,
                                      unsigned lanes, uint64_t mask)
{
    const gpusem_status status = check_call(insn, GPUSEM_ENGINE_NATIVE, inputs, masks);
    if (status != GPUSEM_OK || lanes > SEM_MAX_LANES)
        return status != GPUSEM_OK ? status : GPUSEM_ERROR_ARGUMENT;
    const size_t results = insn->slot_counts[GPUSEM_OUTPUT];
    const uint64_t none = 0;
    inputs = inputs ? inputs : &none;
    if (results == 0)
        return GPUSEM_OK;
    mask &= sem_ones(lanes);
    memset(masks, 0, lanes * results * sizeof *masks);
    if (insn->meaning.op.code == SEM_CODE_MATRIX) {
        (has_wave_fragments(&insn->meaning) ? gpusem_guarantee_wave : guarantee_matrices)(insn, inputs, masks,
                                                                                          lanes, mask);
        return GPUSEM_OK;
    }
    const uint64_t all[] = {UINT64_MAX, UINT64_MAX};
    for (uint64_t left = mask; left; left &= left - 1) {
        const unsigned lane = (unsigned)__builtin_ctzll(left);
        if (!needs_whole_warp(insn))
            gpusem_guaranteed(insn, inputs + (size_t)lane * insn->slot_counts[GPUSEM_INPUT],
                              masks + lane * results);
        else if (lane_is_guaranteed(insn, inputs, lanes, mask, lane))
            outputs_to_slots(insn->outputs, insn->meaning.op.outputs > 1 ? 2 : 1, all,
                             masks + lane * results);
    }
    return GPUSEM_OK;
}

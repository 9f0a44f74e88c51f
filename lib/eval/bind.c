/* Prepares an instruction, once, for the native engine: its modifiers, its kernel, and whether that can take
 * the caller's arrays in place. */
#include "lib/eval/matrix_wave.h"

static uint64_t float_signs(const sem_operand *operand)
{
    uint64_t signs = 0;
    for (unsigned i = 0; i < operand->floats; i++)
        signs = signs << operand->float_bits % 64 | UINT64_C(1) << (operand->float_bits - 1);
    return signs;
}

/* Turns a source's selection, signs and inversion into one AND, one XOR and one addition. */
static void fold_modifiers(insn_port *port)
{
    const sem_operand *operand = &port->operand;
    const uint64_t signs = float_signs(operand);
    if (operand->select.width)
        port->clear = ~sem_ones(operand->select.width);
    if (has_modifier(port, SEM_MODIFIER_SIGN_EXTEND)) {
        port->flip = sem_ones(operand->select.width) / 2 + 1;
        port->addend = -port->flip;
    }
    if (has_modifier(port, SEM_MODIFIER_ABSOLUTE))
        port->clear |= signs;
    if (has_modifier(port, SEM_MODIFIER_NEGATE)) {
        port->flip ^= signs ? signs : sem_ones(port->bits);
        port->addend += !signs;
    }
    if (has_modifier(port, SEM_MODIFIER_NEGATE_HIGH))
        port->flip ^= UINT64_C(1) << (2 * sem_half_bits(operand) - 1);
    if (has_modifier(port, SEM_MODIFIER_INVERT))
        port->flip ^= sem_ones(port->slot_bits);
    if (has_modifier(port, SEM_MODIFIER_ALL_ONES))
        port->clear = port->flip = UINT64_MAX;
    if (port->slot == NO_SLOT)
        port->constant = port_input(port, operand->value);
    else
        port->addend += operand->value;
}

static void prepare_port(insn_port *port, bool is_source)
{
    const sem_operand *operand = &port->operand;
    port->bytes = (uint8_t)((port->bits + 7) / 8);
    port->slot_bytes = (uint8_t)((port->slot_bits + 7) / 8);
    port->is_plain = port->bits == port->slot_bits &&
                     !(operand->value | operand->modifiers | operand->select.first | operand->select.width |
                       operand->field.first | operand->field.width);
    if (is_source)
        fold_modifiers(port);
    else if (has_modifier(port, SEM_MODIFIER_INVERT))
        port->flip = sem_ones(port->slot_bits);
}

/* The operation without trailing sources that are zero, or trailing results that are discarded. */
static sem_op simplify(const gpusem_insn *insn)
{
    const sem_op *op = &insn->meaning.op;
    if (insn->meaning.atomic_count || insn->meaning.crossing)
        return *op;
    unsigned inputs = op->inputs;
    unsigned outputs = op->outputs;
    while (inputs > 0 && insn->inputs[inputs - 1].slot == NO_SLOT && !insn->inputs[inputs - 1].constant)
        inputs--;
    while (outputs > 1 && insn->outputs[outputs - 1].slot == NO_SLOT)
        outputs--;
    return gpusem_native_simplify(op, inputs, outputs);
}

static bool is_in_place(const insn_port *port, unsigned index)
{
    return port->slot == index && port->is_plain && port->bits > 1;
}

static void plan_in_place(gpusem_insn *insn)
{
    const unsigned inputs = insn->simplified.inputs;
    bool fits = inputs <= MAX_IN_PLACE_INPUTS && inputs == insn->slot_counts[GPUSEM_INPUT] &&
                insn->simplified.outputs == 1 && !insn->meaning.extra_outputs && !insn->has_mode_or_finish &&
                is_in_place(insn->outputs, 0);
    insn->in_place_bytes[0] = insn->outputs->bytes;
    for (unsigned i = 0; fits && i < inputs; i++) {
        fits = is_in_place(&insn->inputs[i], i);
        insn->in_place_bytes[1 + i] = insn->inputs[i].bytes;
    }
    insn->in_place_inputs = fits ? (uint8_t)inputs : 0;
    if (fits)
        insn->shortcuts = gpusem_native_shortcuts(&insn->simplified, insn->target->level);
}

/* A matrix instruction has an in-place size only if all its registers are plain words. */
static void plan_matrix(gpusem_insn *insn)
{
    bool fits = true;
    for (unsigned i = 0; i < insn->gathered_count; i++)
        fits &= is_in_place(&insn->inputs[i], i) && insn->inputs[i].bytes == sizeof(uint32_t);
    for (unsigned i = 0; i < insn->result_count; i++)
        fits &= is_in_place(&insn->outputs[i], i) && insn->outputs[i].bytes == sizeof(uint32_t);
    insn->in_place_bytes[0] = fits ? sizeof(uint32_t) : 0;
    gpusem_plan_tiles(insn);
}

static void choose_level(gpusem_insn *insn)
{
    static general_function *const general[NATIVE_LEVELS] = NATIVE_BY_LEVEL(general);
    static one_lane_function *const one_lane[NATIVE_LEVELS] = NATIVE_BY_LEVEL(one_lane);
    static const direct_callers *const callers[NATIVE_LEVELS] = NATIVE_BY_LEVEL(direct_callers);
    insn->around_direct = callers[insn->target->level];
    insn->general = general[insn->target->level];
    insn->one_lane = one_lane[insn->target->level];
}

/* Nothing calls the kernel of a dual instruction, which only says that there are values. */
static void bind_compound(gpusem_insn *insn)
{
    const gpusem_insn *half = insn->halves[0];
    const bool is_matrix = has_wave_fragments(&insn->meaning);
    insn->compound = half ? gpusem_evaluate_dual : is_matrix ? gpusem_multiply_wave : gpusem_evaluate_block;
    insn->runs_without_lanes = is_matrix;
    insn->kernel = half ? half->kernel : gpusem_native_bind(&insn->meaning.op, insn->target->level);
}

void gpusem_insn_bind(gpusem_insn *insn)
{
    const meaning *of = &insn->meaning;
    const uint8_t output_count = insn->port_counts[GPUSEM_OUTPUT];
    const bool is_matrix = of->op.code == SEM_CODE_MATRIX;
    for (insn_port *port = insn->inputs; port < insn->outputs + output_count; port++)
        prepare_port(port, port < insn->outputs);
    if (output_count == 0)
        return;
    if (of->packing == PACKING_DUAL || of->packing == PACKING_BLOCK || has_wave_fragments(of)) {
        bind_compound(insn);
        return;
    }
    insn->result_count =
        is_matrix ? output_count : (uint8_t)(of->op.outputs * (of->atomic_count ? of->atomic_count : 1));
    insn->runs_without_lanes = of->crossing;
    for (uint8_t i = 0; i < output_count; i++) {
        if (i < insn->result_count)
            insn->outputs[i].operand.from = i;
        insn->runs_without_lanes |= has_modifier(&insn->outputs[i], SEM_MODIFIER_CLEARS_INACTIVE);
    }
    insn->simplified = simplify(insn);
    insn->kernel = gpusem_native_bind(&insn->simplified, insn->target->level);
    insn->has_mode_or_finish = insn->wave.mode || sem_has_finish(&of->op);
    const bool is_by_lane = insn->kernel && !of->crossing && !of->atomic_count && !is_matrix;
    insn->is_lanewise = is_by_lane && !insn->wave.old;
    insn->steps_lanewise =
        is_by_lane &&
        (!insn->wave.old || (insn->outputs->bits <= 32 && insn->inputs[insn->wave.old].slot != NO_SLOT));
    insn->gathered_count = insn->is_lanewise
                               ? insn->simplified.inputs
                               : (uint8_t)(insn->port_counts[GPUSEM_INPUT] - (insn->wave.mode != 0));
    choose_level(insn);
    if (is_matrix)
        plan_matrix(insn);
    if (insn->dpp_sources)
        gpusem_plan_dpp(insn);
    if (insn->is_lanewise)
        plan_in_place(insn);
}

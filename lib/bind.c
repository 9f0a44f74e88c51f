/* Chooses, once, how an instruction is evaluated. */
#include "lib/stage.h"

static enum way way_of(const insn_port *port)
{
    if (port->slot == NO_SLOT)
        return port->constant ? WAY_CONSTANT : WAY_ZERO;
    if (port->is_indirect || port->home > HOME_BANK || port->home == HOME_NONE)
        return WAY_NONE;
    if (is_lane_mask(port))
        return port->bits == 1 ? WAY_MASK : WAY_NONE;
    if (port->home != HOME_LANES)
        return WAY_UNIFORM;
    return !port->is_plain || port->bits < 32 ? WAY_OTHER : port->bits == 32 ? WAY_WORDS : WAY_PAIR;
}

static void measure_ports(gpusem_insn *insn)
{
    for (insn_port *port = insn->inputs; port < insn->outputs + insn->port_counts[GPUSEM_OUTPUT]; port++) {
        port->bytes = (uint8_t)((port->bits + 7) / 8);
        port->slot_bytes = (uint8_t)((port->slot_bits + 7) / 8);
        port->is_plain = port->bits == port->slot_bits && !(port->clear | port->flip | port->addend |
                                                            port->shift | port->treatment | port->part.width);
        port->constant = port->slot == NO_SLOT && port < insn->outputs ? port_input(port, 0) : 0;
        port->way = (uint8_t)way_of(port);
    }
}

static sem_op lean_operation(const gpusem_insn *insn)
{
    const sem_op *op = &insn->meaning.op;
    if (insn->meaning.updates || insn->meaning.crossing)
        return *op;
    unsigned inputs = op->inputs;
    unsigned outputs = op->outputs;
    while (inputs > 0 && insn->inputs[inputs - 1].way == WAY_ZERO)
        inputs--;
    while (outputs > 1 && insn->outputs[outputs - 1].slot == NO_SLOT)
        outputs--;
    return gpusem_native_lean(op, inputs, outputs);
}

static bool is_direct(const insn_port *port, unsigned index)
{
    return port->slot == index && port->is_plain && port->bits > 1;
}

static void find_direct_path(gpusem_insn *insn)
{
    const unsigned inputs = insn->lean.inputs;
    bool fits = inputs <= MAX_DIRECT_INPUTS && inputs == insn->slot_counts[GPUSEM_INPUT] &&
                insn->lean.outputs == 1 && !insn->meaning.extra_outputs && !insn->has_mode_or_finish &&
                is_direct(insn->outputs, 0);
    insn->direct_bytes[0] = insn->outputs->bytes;
    for (unsigned i = 0; fits && i < inputs; i++) {
        fits = is_direct(&insn->inputs[i], i);
        insn->direct_bytes[1 + i] = insn->inputs[i].bytes;
    }
    insn->direct_inputs = fits ? (uint8_t)inputs : 0;
    if (fits)
        insn->shortcuts = gpusem_native_shortcuts(&insn->lean, insn->target->level);
}

static enum pace pace_of(const gpusem_insn *insn)
{
    const meaning *of = &insn->meaning;
    const bool runs_once = of->uniform || of->schedule == GPUSEM_SCHEDULE_SCALAR;
    bool fits = insn->is_scalar && !of->action && !(insn->code.hidden & HIDES_VALUE) &&
                (runs_once || !of->extra_outputs) && insn->outputs->declared_bits <= insn->outputs->bits;
    for (const insn_port *port = insn->inputs; port < insn->outputs + insn->port_counts[GPUSEM_OUTPUT];
         port++) {
        if (runs_once)
            fits &= port->slot == NO_SLOT || port->way == WAY_UNIFORM;
        else
            fits &= port->way != WAY_NONE && (port < insn->outputs || port->way != WAY_UNIFORM);
    }
    return !fits ? PACE_GENERAL : runs_once ? PACE_ONCE : PACE_LANES;
}

static const stages *stages_of(enum native_level level)
{
#ifdef __x86_64__
    if (level == NATIVE_AVX2)
        return &gpusem_native_stages_avx2;
#endif
    (void)level;
    return &gpusem_native_stages_baseline;
}

void gpusem_insn_bind(gpusem_insn *insn)
{
    const meaning *of = &insn->meaning;
    measure_ports(insn);
    if (insn->port_counts[GPUSEM_OUTPUT] == 0)
        return;
    insn->lean = lean_operation(insn);
    insn->kernel = gpusem_native_bind(&insn->lean, insn->target->level);
    insn->stages = stages_of(insn->target->level);
    insn->has_mode_or_finish = insn->wave.mode || sem_has_finish(&of->op);
    unsigned treatments = 0;
    for (const insn_port *port = insn->inputs; port < insn->outputs + insn->port_counts[GPUSEM_OUTPUT];
         port++)
        treatments |= port->treatment;
    const bool needs_wave = of->crossing || insn->wave.old;
    insn->run = needs_wave ? gpusem_wave_run : insn->stages->run;
    if (of->updates || of->op.code == SEM_CODE_MATRIX)
        insn->run = of->updates ? gpusem_update_run : gpusem_matrix_run;
    if (of->op.code == SEM_CODE_MATRIX)
        gpusem_plan_tiles(insn);
    insn->runs_without_lanes = of->crossing || (treatments & PORT_CLEARS);
    insn->is_scalar = insn->kernel && insn->run == insn->stages->run;
    if (insn->is_scalar)
        find_direct_path(insn);
    insn->pace = (uint8_t)pace_of(insn);
}

/* Decides, once, whether the fast step (block.c) can take an instruction, and where it finds each operand. */
#include "lib/step/step.h"

static enum operand_access access_of(const insn_port *port)
{
    if (port->slot == NO_SLOT)
        return port->constant ? ACCESS_CONSTANT : ACCESS_ZERO;
    if (port->displacement.width || port->home > HOME_BANK || port->home == HOME_NONE)
        return ACCESS_NONE;
    if (is_lane_mask(port))
        return port->bits == 1 ? ACCESS_MASK : ACCESS_NONE;
    if (port->home != HOME_LANES)
        return ACCESS_UNIFORM;
    return !port->is_plain || port->bits < 32 ? ACCESS_MODIFIED
           : port->bits == 32                 ? ACCESS_WORDS
                                              : ACCESS_PAIR;
}

void gpusem_plan_step(gpusem_insn *insn)
{
    const meaning *of = &insn->meaning;
    if (!insn->steps_lanewise)
        return;
    bool fits = !of->action && !(insn->code.hidden & HIDES_VALUE) && (runs_once(of) || !of->extra_outputs) &&
                insn->outputs->declared_bits <= insn->outputs->bits;
    for (insn_port *port = insn->inputs; port < insn->outputs + insn->port_counts[GPUSEM_OUTPUT]; port++) {
        port->access = (uint8_t)access_of(port);
        if (runs_once(of))
            fits &= port->slot == NO_SLOT || port->access == ACCESS_UNIFORM;
        else
            fits &= port->access != ACCESS_NONE && (port < insn->outputs || port->access != ACCESS_UNIFORM);
    }
    insn->step_path = !fits ? STEP_GENERAL : runs_once(of) ? STEP_FAST_ONCE : STEP_FAST_LANES;
}

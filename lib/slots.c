/* Slots: the side of the ports that a caller sees. */
#include "lib/stage.h"

/* Returns whether a kernel can take the slots' arrays as they are. */
static bool measure_ports(insn_port *ports, unsigned count)
{
    bool are_direct = true;
    for (insn_port *port = ports; port < ports + count; port++) {
        port->bytes = (uint8_t)((port->bits + 7) / 8);
        port->slot_bytes = (uint8_t)((port->slot_bits + 7) / 8);
        port->is_plain = port->bits == port->slot_bits && !(port->clear | port->flip | port->addend |
                                                            port->shift | port->treatment | port->part.width);
        are_direct &= port->slot == port - ports && port->is_plain && port->bits > 1;
    }
    return are_direct;
}

void gpusem_insn_find_short_paths(gpusem_insn *insn)
{
    bool needs_wave = insn->meaning.extra_inputs || insn->meaning.extra_outputs || insn->meaning.crossing ||
                      sem_has_finish(&insn->meaning.op);
    for (unsigned i = 0; i < insn->meaning.op.outputs; i++)
        needs_wave |= insn->outputs[i].treatment >= PORT_LANES_BELOW;
    insn->own_stage = needs_wave ? gpusem_wave_run : NULL;
    if (insn->meaning.updates || insn->meaning.op.code == SEM_CODE_MATRIX)
        insn->own_stage = insn->meaning.updates ? gpusem_update_run : gpusem_matrix_run;
    insn->direct = measure_ports(insn->inputs, insn->port_counts[GPUSEM_INPUT]);
    insn->direct &=
        measure_ports(insn->outputs, insn->port_counts[GPUSEM_OUTPUT]) && insn->kernel && !insn->own_stage;
}

size_t gpusem_insn_slot_count(const gpusem_insn *insn, gpusem_direction direction)
{
    return insn && (unsigned)direction <= GPUSEM_OUTPUT ? insn->slot_counts[direction] : 0;
}

const insn_port *gpusem_insn_port(const gpusem_insn *insn, gpusem_direction direction, size_t slot)
{
    if (slot >= gpusem_insn_slot_count(insn, direction))
        return NULL;
    const insn_port *port = direction == GPUSEM_INPUT ? insn->inputs : insn->outputs;
    while (port->slot != slot)
        port++;
    return port;
}

gpusem_status gpusem_insn_slot(const gpusem_insn *insn, gpusem_direction direction, size_t index,
                               gpusem_slot *slot)
{
    const insn_port *port = gpusem_insn_port(insn, direction, index);
    if (!port)
        return GPUSEM_ERROR_ARGUMENT;
    gpusem_slot_kind kind = port->is_uniform ? GPUSEM_SLOT_UNIFORM : GPUSEM_SLOT_PER_LANE;
    const gpusem_slot described = {
        .size = sizeof described,
        .name = port->name,
        .type = port->type,
        .kind = is_lane_mask(port) ? GPUSEM_SLOT_LANE_MASK : kind,
        .bits = port->slot_bits,
        .operand = port->parameter,
        .element = port->element,
        .high_name = port->high_name,
    };
    return gpusem_copy_sized(slot, &described);
}

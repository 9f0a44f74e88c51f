/* Slots and access sets. Both come from the form's parameters and the instruction's operands. */
#include "lib/insn.h"

static bool sorts_before(const gpusem_insn *insn, const insn_port *left, const insn_port *right)
{
    return strcmp(insn->operands[left->parameter].name, insn->operands[right->parameter].name) < 0;
}

static void sort_input_slots(gpusem_insn *insn)
{
    insn_port *const end = insn->inputs + insn->meaning.op.inputs;
    for (insn_port *port = insn->inputs; port < end; port++) {
        if (port->slot == NO_SLOT)
            continue;
        port->slot = 0;
        for (const insn_port *other = insn->inputs; other < end; other++)
            port->slot = (uint8_t)(port->slot + (other->slot != NO_SLOT && sorts_before(insn, other, port)));
    }
}

static bool are_direct(const insn_port *ports, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        if (ports[i].slot != i || ports[i].addend != 0 || ports[i].bits == 1)
            return false;
    }
    return true;
}

void gpusem_insn_connect(gpusem_insn *insn, bool slots_by_name)
{
    const gpusem_form *form = insn->chosen.form;
    insn_port *next[] = {[GPUSEM_INPUT] = insn->inputs, [GPUSEM_OUTPUT] = insn->outputs};
    for (uint8_t i = 0; i < form->parameter_count; i++) {
        const table_parameter *parameter = &form->parameters[i];
        const insn_operand *operand = &insn->operands[i];
        gpusem_direction direction = parameter->flags & GPUSEM_PARAMETER_WRITE ? GPUSEM_OUTPUT : GPUSEM_INPUT;
        uint8_t bits = parameter->type->bits < 64 ? parameter->type->bits : 64;
        uint64_t addend = operand->flags & GPUSEM_OPERAND_NOT ? 1 : operand->value;
        for (uint8_t element = 0; !parameter->is_table && element < parameter->type->bits / bits; element++) {
            uint8_t slot = operand->name ? insn->slot_counts[direction]++ : NO_SLOT;
            *next[direction]++ =
                (insn_port){element ? 0 : addend, slot, bits, (uint8_t)((bits + 7) / 8), i, element};
        }
    }
    if (slots_by_name)
        sort_input_slots(insn);
    insn->direct = insn->kernel && are_direct(insn->inputs, insn->meaning.op.inputs) &&
                   are_direct(insn->outputs, insn->meaning.op.outputs);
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
    const insn_operand *operand = &insn->operands[port->parameter];
    gpusem_slot_kind kind =
        operand->kind == GPUSEM_OPERAND_SYMBOL ? GPUSEM_SLOT_UNIFORM : GPUSEM_SLOT_PER_LANE;
    const gpusem_slot described = {
        .size = sizeof described,
        .name = operand->name,
        .type = insn->chosen.form->parameters[port->parameter].type,
        .kind = port->bits == 1 ? GPUSEM_SLOT_LANE_MASK : kind,
        .bits = port->bits,
        .operand = port->parameter,
        .element = port->element,
    };
    return gpusem_copy_sized(slot, &described);
}

static gpusem_access operand_access(const gpusem_insn *insn, uint32_t index)
{
    const table_parameter *parameter = &insn->chosen.form->parameters[index];
    const insn_operand *operand = &insn->operands[index];
    uint32_t flags = parameter->flags & GPUSEM_PARAMETER_WRITE ? GPUSEM_ACCESS_WRITE : GPUSEM_ACCESS_READ;
    if (parameter->flags & GPUSEM_PARAMETER_IMPLICIT)
        flags |= GPUSEM_ACCESS_IMPLICIT;
    if (insn->guard.name)
        flags |= GPUSEM_ACCESS_CONDITIONAL;
    unsigned file = operand->kind == GPUSEM_OPERAND_SPECIAL ? GPUSEM_FILE_SPECIAL : parameter->file;
    return (gpusem_access){operand->name, (gpusem_register_file)file, 0, 1, index, flags};
}

size_t gpusem_insn_accesses(const gpusem_insn *insn, gpusem_access_view view, gpusem_access *accesses,
                            size_t capacity)
{
    if (!insn)
        return 0;
    gpusem_access all[TABLE_MAX_PARAMETERS + 1];
    size_t all_count = 0;
    if (insn->guard.name)
        all[all_count++] = (gpusem_access){insn->guard.name,     GPUSEM_FILE_PREDICATE, 0, 1,
                                           GPUSEM_GUARD_OPERAND, GPUSEM_ACCESS_READ};
    for (uint32_t i = 0; i < insn->chosen.form->parameter_count; i++) {
        if (insn->operands[i].name && insn->operands[i].kind != GPUSEM_OPERAND_SYMBOL)
            all[all_count++] = operand_access(insn, i);
    }

    const uint32_t deciding = GPUSEM_ACCESS_WRITE | GPUSEM_ACCESS_CONDITIONAL | GPUSEM_ACCESS_PARTIAL;
    size_t count = 0;
    for (size_t i = 0; i < all_count; i++) {
        if (view == GPUSEM_VIEW_OVERWRITTEN && (all[i].flags & deciding) != GPUSEM_ACCESS_WRITE)
            continue;
        if (accesses && count < capacity)
            accesses[count] = all[i];
        count++;
    }
    return count;
}

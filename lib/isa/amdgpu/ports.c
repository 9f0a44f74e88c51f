/* Ties an instruction's operands to its operation. */
#include "lib/isa/amdgpu/gcn.h"

#include <limits.h>

enum {
    UNUSED_SEXT = 1
};

static bit_field displacement_of(const gcn_view *view, const table_parameter *parameter)
{
    if (!(parameter_field(parameter)->flags & FIELD_IS_INDIRECT))
        return (bit_field){0};
    return view->meaning->splits_m0 ? (bit_field){parameter->role == ROLE_D ? 16 : 0, 10}
                                    : (bit_field){0, 32};
}

/* The slot's side of a port. An operand of more than two registers has an `element` for each pair. */
static insn_port slot_side(const gpusem_insn *insn, const gcn_view *view, uint8_t index, unsigned element)
{
    const table_parameter *parameter = &form_parameters(view->form)[index];
    const table_field *field = parameter_field(parameter);
    const coded found = field->kind == FIELD_CODED ? gpusem_gcn_coded(view, parameter) : (coded){0};
    insn_port port = {
        .slot = NO_SLOT, .parameter = index, .type = parameter_type(parameter), .slot_bits = 64};
    if (found.count == 0) {
        const uint64_t sign = field->at.width == 16 && port.type->kind == GPUSEM_TYPE_SIGNED ? 0x8000 : 0;
        const bool takes_high_half = found.kind == TAKES_LITERAL && gpusem_gcn_is_high(view, parameter);
        port.operand.value = takes_high_half ? literal_of(view) : (insn->operands[index].value ^ sign) - sign;
        return port;
    }
    const bool is_vector = found.kind == TAKES_VECTOR;
    const bool is_predicate =
        port.type->kind == GPUSEM_TYPE_PREDICATE || (!is_vector && found.first == GPUSEM_SCALAR_SCC);
    port.slot = 0;
    port.element = (uint8_t)(found.count > 2 ? element : 0);
    port.name = gpusem_gcn_name(view->arch, found, 2U * port.element);
    port.high_name = found.count > 1 ? gpusem_gcn_name(view->arch, found, 2U * port.element + 1) : NULL;
    port.home = is_vector ? HOME_LANES : HOME_UNIFORM;
    port.number = found.first + 2U * port.element;
    port.displacement = displacement_of(view, parameter);
    port.slot_bits = is_predicate ? 1 : found.count > 1 ? 64 : 32;
    port.is_uniform = !is_vector && !port.type->is_lane_mask;
    if (found.kind == TAKES_STATUS || found.count > 2)
        port.type = gpusem_gcn_type(is_predicate ? "bit" : "b64");
    port.operand.modifiers = found.kind == TAKES_STATUS && !is_predicate ? SEM_MODIFIER_IS_ZERO : 0;
    return port;
}

static void add_modifiers(const gpusem_insn *insn, const gcn_view *view, insn_port *port)
{
    const table_parameter *parameter = &form_parameters(view->form)[port->parameter];
    const unsigned flags = insn->operands[port->parameter].flags;
    sem_operand *operand = &port->operand;
    operand->select = gpusem_gcn_selection(view, parameter);
    if (operand->select.width && (flags & GPUSEM_OPERAND_EXTEND))
        operand->modifiers |= SEM_MODIFIER_SIGN_EXTEND;
    /* abs and neg change the top bit, whatever the type. */
    if (flags & (GPUSEM_OPERAND_ABSOLUTE | GPUSEM_OPERAND_NEGATE))
        set_float_signs(operand, flags, parameter_type(parameter)->bits / parameter_type(parameter)->elements,
                        parameter_type(parameter)->elements);
    gpusem_gcn_unpack_source(view, parameter, flags, port);
}

static insn_port input_port(const gpusem_insn *insn, const gcn_view *view, const table_argument *argument,
                            unsigned index)
{
    const sem_op *op = &insn->meaning.op;
    const uint8_t types[] = {op->a, op->b, op->c, op->e};
    insn_port port = {.slot = NO_SLOT, .slot_bits = 64};
    bool is_packed = false;
    if (argument->kind == ARGUMENT_LANES_BELOW) {
        port.operand = (sem_operand){.modifiers = SEM_MODIFIER_LANES_BELOW, .field = argument->part};
    } else if (argument->kind == ARGUMENT_SIZE) {
        port.operand.value = (insn->operands[argument->parameter].value >> 11) + 1;
    } else if (argument->kind == ARGUMENT_PLAIN) {
        port = slot_side(insn, view, argument->parameter, argument->part.first / 64U);
        port.operand.field = argument->part.width < 64 ? argument->part : (bit_field){0};
        is_packed = index == 0 || parameter_type(&form_parameters(view->form)[port.parameter])->elements > 1;
        add_modifiers(insn, view, &port);
    } else {
        port.operand.value = argument->part.first;
    }
    const unsigned bits = sem_format_of(types[index])->storage * (is_packed ? op->elements : 1U);
    port.bits = (uint8_t)(types[index] == SEM_TYPE_PRED ? 1 : bits < 8 ? 8 : bits);
    port.operand.modifiers |= argument->inverts ? SEM_MODIFIER_INVERT : 0;
    return port;
}

/* v_swap_b16 moves the four halves of its two registers, so that it holds where they are one register. This
 * is the port of half `index`: its own, or else the one that it is swapped with. */
static insn_port swapped_half(const gpusem_insn *insn, const gcn_view *view, unsigned index)
{
    insn_port named[2];
    for (uint8_t i = 0; i < 2; i++) {
        named[i] = slot_side(insn, view, i, 0);
        named[i].operand.select = gpusem_gcn_selection(view, &form_parameters(view->form)[i]);
        named[i].bits = 16;
    }
    insn_port own = named[index / 2];
    own.operand.select.first = (uint8_t)(index % 2 * 16);
    for (unsigned i = 0; i < 2; i++) {
        if (named[i].number == own.number && named[i].operand.select.first == own.operand.select.first)
            return named[1 - i];
    }
    return own;
}

static uint8_t result_bits(const sem_op *op, unsigned output, const gpusem_type *type)
{
    if (op->d == SEM_TYPE_PRED ||
        (output > 0 && op->code != SEM_CODE_SAD_WINDOWS && op->code != SEM_CODE_MOVE))
        return 1;
    if (type && type->elements > 1)
        return (uint8_t)type->bits;
    return (uint8_t)(sem_format_of(op->d)->storage *
                     (op->code == SEM_CODE_PACK_SATURATE ? op->inputs : sem_result_floats(op)));
}

static insn_port output_port(const gpusem_insn *insn, const gcn_view *view, const table_argument *argument,
                             uint8_t index)
{
    const sem_op *op = &insn->meaning.op;
    insn_port port = argument->kind == ARGUMENT_CONSTANT
                         ? (insn_port){.slot = NO_SLOT, .slot_bits = 64}
                         : slot_side(insn, view, argument->parameter, argument->part.first / 64U);
    sem_operand *operand = &port.operand;
    operand->from = argument->kind == ARGUMENT_SECOND_INPUT ? 1 : index < op->outputs ? index : 0;
    port.bits = result_bits(op, argument->kind == ARGUMENT_SECOND_INPUT ? 0 : operand->from, port.type);
    operand->field.first = argument->part.first % 64;
    operand->modifiers = argument->kind == ARGUMENT_ANY            ? SEM_MODIFIER_NOT_ZERO
                         : argument->kind == ARGUMENT_SECOND_INPUT ? SEM_MODIFIER_FROM_SOURCE
                         : is_lane_mask(&port)                     ? SEM_MODIFIER_CLEARS_INACTIVE
                                                                   : 0;
    operand->modifiers |= argument->inverts ? SEM_MODIFIER_INVERT : 0;
    if (insn->meaning.packing == PACKING_SWAPPED_HALVES)
        return port;
    const table_parameter *parameter = &form_parameters(view->form)[port.parameter];
    operand->select = gpusem_gcn_selection(view, parameter);
    if (operand->select.width && gpusem_gcn_survives(view, parameter))
        operand->modifiers = SEM_MODIFIER_PRESERVE;
    else if (operand->select.width && gpusem_gcn_setting(view, ROLE_DST_UNUSED) == UNUSED_SEXT)
        operand->modifiers = SEM_MODIFIER_SIGN_EXTEND;
    return port;
}

/* A pair of registers of an operand that has 32 elements. */
static insn_port block_port(const gpusem_insn *insn, const gcn_view *view, const table_argument *argument,
                            unsigned element)
{
    insn_port port = slot_side(insn, view, argument->parameter, element);
    port.bits = 64;
    const sem_op *op = &insn->meaning.op;
    if ((argument->parameter ? op->a : op->d) == SEM_TYPE_F32)
        port.type = gpusem_gcn_type("f32x2");
    return port;
}

/* In the order of the parameters, or of the vector and then the scalar registers, but with MODE last. Ports
 * of one operand, or of one register, share a slot. */
static uint8_t number_slots(insn_port *ports, size_t count, const insn_port *last, bool by_register)
{
    unsigned ranks[SEM_MAX_OPERANDS];
    for (size_t i = 0; i < count; i++)
        ranks[i] = ports[i].slot == NO_SLOT ? UINT_MAX
                   : &ports[i] == last      ? UINT_MAX - 1
                   : by_register            ? ports[i].number + (ports[i].home == HOME_LANES ? 0 : NO_CODE)
                                 : (unsigned)SEM_MAX_OPERANDS * ports[i].parameter + ports[i].element;
    uint8_t slots = 0;
    for (unsigned least = 0;; slots++) {
        unsigned next = UINT_MAX;
        for (size_t i = 0; i < count; i++)
            next = ranks[i] >= least && ranks[i] < next ? ranks[i] : next;
        if (next == UINT_MAX)
            return slots;
        for (size_t i = 0; i < count; i++)
            ports[i].slot = ranks[i] == next ? slots : ports[i].slot;
        least = next + 1;
    }
}

/* Appends a whole operand that the operation itself does not see, and returns its index. */
static uint8_t add_extra(const gpusem_insn *insn, const gcn_view *view, enum role role, insn_port **next)
{
    insn_port *port = (*next)++;
    *port = slot_side(insn, view,
                      (uint8_t)(parameter_in_role(view->form, role) - form_parameters(view->form)), 0);
    port->bits =
        port->slot == NO_SLOT || port->operand.modifiers || port->slot_bits == 1 ? 32 : port->slot_bits;
    return (uint8_t)(port - insn->inputs);
}

static void add_extras(gpusem_insn *insn, const gcn_view *view, bool is_intrinsic, insn_port *next)
{
    sem_wave *wave = &insn->wave;
    wave->old = gpusem_gcn_takes_old(view) ? add_extra(insn, view, ROLE_D, &next) : 0;
    /* An intrinsic's 16-bit result has no other half to keep, unless it is a pair of small floats. */
    if (wave->old && is_intrinsic && parameter_type(form_parameters(view->form))->bits == 16 &&
        view->meaning->packing != PACKING_SMALL)
        insn->inputs[wave->old] = (insn_port){.slot = NO_SLOT, .slot_bits = 64, .bits = 32};
    const enum role *roles = gpusem_gcn_lane_roles(view);
    wave->lane = roles[0] ? add_extra(insn, view, roles[0], &next) : 0;
    wave->high_lanes = roles[0] && roles[1] ? add_extra(insn, view, roles[1], &next) : 0;
    wave->mode = gpusem_gcn_takes_mode(view) ? add_extra(insn, view, ROLE_MODE, &next) : 0;
}

static sem_dpp read_dpp(const gcn_view *view)
{
    const table_parameter *route = parameter_in_role(view->form, ROLE_ROUTE);
    const table_parameter *fi = parameter_in_role(view->form, ROLE_FI);
    sem_dpp dpp = {.kind = view->meaning->lane_pattern,
                   .row_mask = 15,
                   .bank_mask = 15,
                   .fetches_inactive =
                       fi && gpusem_gcn_setting(view, ROLE_FI) != parameter_field(fi)->omitted,
                   .bound_ctrl = gpusem_gcn_setting(view, ROLE_BOUND_CTRL)};
    if (route) {
        const uint32_t control = gpusem_gcn_setting(view, ROLE_ROUTE);
        const table_name *named = name_of(parameter_field(route), control);
        dpp.kind = named ? named->dpp : SEM_DPP_QUAD_PERM;
        dpp.argument = named ? control % 16 : control;
        dpp.row_mask = (uint8_t)gpusem_gcn_setting(view, ROLE_ROW_MASK);
        dpp.bank_mask = (uint8_t)gpusem_gcn_setting(view, ROLE_BANK_MASK);
    } else if (parameter_in_role(view->form, ROLE_DPP8)) {
        dpp.kind = SEM_DPP_EIGHT;
        dpp.argument = gpusem_gcn_setting(view, ROLE_DPP8);
        dpp.bound_ctrl = true;
    } else if (*gpusem_gcn_lane_roles(view)) {
        dpp.fetches_inactive = gpusem_gcn_setting(view, ROLE_OP_SEL) & 1;
        dpp.bound_ctrl = gpusem_gcn_setting(view, ROLE_OP_SEL) & 2;
    } else if (view->meaning->crossing == SEM_CROSSING_DPP) {
        /* v_permlane64_b32 has no controls, and reads any lane. */
        dpp.fetches_inactive = dpp.bound_ctrl = true;
    }
    return dpp;
}

/* The source that comes from another lane is the first in the text, which v_subrev takes second, and
 * v_sat_pk_u8_i16 twice. */
static uint8_t find_moved(const gpusem_insn *insn, const table_argument *arguments)
{
    uint8_t moved = 0;
    for (unsigned i = 0; i < insn->meaning.op.inputs; i++) {
        if (arguments[i].kind == ARGUMENT_PLAIN &&
            form_parameters(insn->chosen.form)[arguments[i].parameter].role == ROLE_A)
            moved |= (uint8_t)(1U << i);
    }
    return moved;
}

static void connect_matrices(gpusem_insn *insn, const gcn_view *view)
{
    insn_port *next[] = {[GPUSEM_INPUT] = insn->inputs, [GPUSEM_OUTPUT] = insn->outputs};
    for (uint8_t i = 0; i < view->form->parameter_count; i++) {
        const table_parameter *parameter = &form_parameters(view->form)[i];
        for (unsigned element = 0; element < gpusem_gcn_matrix_ports(view, parameter); element++) {
            insn_port port = slot_side(insn, view, i, element);
            gpusem_gcn_shape_matrix_port(view, &insn->meaning.op, &port);
            if (parameter->flags & GPUSEM_PARAMETER_READ)
                *next[GPUSEM_INPUT]++ = port;
            if (parameter->flags & GPUSEM_PARAMETER_WRITE)
                *next[GPUSEM_OUTPUT]++ = port;
        }
    }
    insn->slot_counts[GPUSEM_INPUT] =
        number_slots(insn->inputs, insn->port_counts[GPUSEM_INPUT], NULL, false);
    insn->slot_counts[GPUSEM_OUTPUT] =
        number_slots(insn->outputs, insn->port_counts[GPUSEM_OUTPUT], NULL, false);
}

void gpusem_gcn_connect(gpusem_insn *insn, const draft *written)
{
    const sem_op *op = &insn->meaning.op;
    if (insn->halves[0])
        gpusem_gcn_connect_halves(insn);
    if (op->code == SEM_CODE_NONE)
        return;
    const gcn_view view = view_of(insn);
    if (op->code == SEM_CODE_MATRIX) {
        connect_matrices(insn, &view);
        return;
    }
    const table_argument *const arguments = row_arguments(insn->chosen.row);
    insn_port *port = insn->inputs;
    for (unsigned i = 0; i < op->inputs; i++) {
        const unsigned count = gpusem_gcn_ports_of(&view, &arguments[i]);
        for (unsigned element = 0; element < count; element++)
            *port++ = count > 1 ? block_port(insn, &view, &arguments[i], element)
                      : insn->meaning.packing == PACKING_SWAPPED_HALVES
                          ? swapped_half(insn, &view, i)
                          : input_port(insn, &view, &arguments[i], i);
    }
    add_extras(insn, &view, written->slots_by_name, port);
    const table_argument *const results = arguments + op->inputs;
    for (uint8_t i = 0; i < insn->port_counts[GPUSEM_OUTPUT]; i++)
        insn->outputs[i] = insn->meaning.packing == PACKING_BLOCK ? block_port(insn, &view, results, i)
                                                                  : output_port(insn, &view, &results[i], i);
    insn->slot_counts[GPUSEM_INPUT] =
        number_slots(insn->inputs, insn->port_counts[GPUSEM_INPUT],
                     insn->wave.mode ? &insn->inputs[insn->wave.mode] : NULL, written->slots_by_name);
    insn->slot_counts[GPUSEM_OUTPUT] =
        number_slots(insn->outputs, insn->port_counts[GPUSEM_OUTPUT], NULL, false);
    insn->wave.lanes = view.arch->lanes;
    if (insn->meaning.crossing)
        insn->wave.moved = find_moved(insn, arguments);
    if (insn->dpp_sources)
        insn->wave.dpp = read_dpp(&view);
}

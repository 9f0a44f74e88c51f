/* Ties an instruction's operands to its operation. */
#include "lib/isa/amdgpu/gcn.h"

enum {
    UNUSED_SEXT = 1
};

static bool takes_mode(const gcn_view *view)
{
    const table_parameter *mode = parameter_in_role(view->form, ROLE_MODE);
    return mode && gpusem_gcn_is_in_use(view, mode) && view->meaning->schedule < GPUSEM_SCHEDULE_SCALAR;
}

static void plan_result(const gcn_view *view, meaning *result)
{
    sem_op *op = &result->op;
    const table_parameter *factor = parameter_in_role(view->form, ROLE_OMOD);
    const bool clamps = gpusem_gcn_setting(view, ROLE_CLAMP);
    if (sem_is_float(op->d)) {
        op->output_power =
            factor ? name_of(parameter_field(factor), number_at(view->bits, parameter_field(factor)))->power
                   : 0;
        op->output_clamp = clamps;
    } else if (clamps && result->saturable) {
        op->clamp = SEM_CLAMP_EXACT;
    }
    /* Nothing says what clamp does to other integers, to a part of one, or to a packed pair. */
    const bool is_part = gpusem_gcn_selection(view, form_parameters(view->form)).width;
    const bool is_pair = op->code == SEM_CODE_CONVERT && op->inputs > 1;
    if ((clamps && !sem_is_float(op->a) && !sem_is_float(op->d) && (is_part || !result->saturable)) ||
        (is_pair && sem_has_finish(op)))
        op->doubt = SEM_DOUBT_EVERYTHING;
}

void gpusem_gcn_plan(const gcn_view *view, const machine_code *code, meaning *result)
{
    sem_op *op = &result->op;
    for (const table_parameter *each = form_parameters(view->form);
         each < form_parameters(view->form) + view->form->parameter_count; each++) {
        const coded found =
            parameter_field(each)->kind == FIELD_CODED ? gpusem_gcn_coded(view, each) : (coded){0};
        result->effects |= found.kind == TAKES_LDS ? EFFECT_LOAD : EFFECT_NONE;
        if (found.kind == TAKES_LDS || (!gpusem_gcn_is_in_use(view, each) && !result->mode_for_omod))
            op->code = SEM_CODE_NONE;
        /* gpusem_warp does not model XNACK_MASK, which the hardware sets when an access has to be
         * replayed. */
        if (found.kind == TAKES_SCALAR && found.first >= GPUSEM_SCALAR_XNACK_MASK) {
            op->code = SEM_CODE_NONE;
            result->action = ACTION_NONE;
        }
        if (found.kind == TAKES_INLINE && is_inline_float(found.code) && parameter_type(each)->bits == 16 &&
            parameter_type(each)->kind != GPUSEM_TYPE_FLOAT)
            op->doubt = SEM_DOUBT_EVERYTHING;
    }
    /* The ports know nothing of halves, packed operands and waves of 32, so these chips are only described.
     */
    if (view->arch->has_apertures) {
        op->code = SEM_CODE_NONE;
        result->action = ACTION_NONE;
    }
    if (op->code == SEM_CODE_NONE) {
        op->inputs = op->outputs = result->extra_outputs = 0;
        return;
    }
    plan_result(view, result);
    if (code->hidden & HIDES_VALUE)
        op->doubt = SEM_DOUBT_EVERYTHING;
    result->extra_inputs =
        (uint8_t)(takes_mode(view) + gpusem_gcn_survives(view, form_parameters(view->form)) +
                  (result->crossing >= SEM_CROSSING_READ));
}

/* The slot's side of a port. An argument's part picks one half of a 128-bit operand. */
static insn_port slot_side(const gpusem_insn *insn, const gcn_view *view, const table_argument *argument)
{
    const table_parameter *parameter = &form_parameters(view->form)[argument->parameter];
    const table_field *field = parameter_field(parameter);
    const coded found = field->kind == FIELD_CODED ? gpusem_gcn_coded(view, parameter) : (coded){0};
    insn_port port = {.slot = NO_SLOT,
                      .parameter = argument->parameter,
                      .type = parameter_type(parameter),
                      .slot_bits = 64};
    if (found.count == 0) {
        const uint64_t sign = field->at.width == 16 && port.type->kind == GPUSEM_TYPE_SIGNED ? 0x8000 : 0;
        port.operand.value = (insn->operands[argument->parameter].value ^ sign) - sign;
        return port;
    }
    const unsigned file = found.kind == TAKES_VECTOR ? GPUSEM_FILE_VECTOR : GPUSEM_FILE_SCALAR;
    const bool is_predicate = port.type->kind == GPUSEM_TYPE_PREDICATE ||
                              found.first == (file == GPUSEM_FILE_SCALAR ? GPUSEM_SCALAR_SCC : NO_CODE);
    port.slot = 0;
    port.element = found.count > 2 ? argument->part.first / 64 : 0;
    port.name = gpusem_register_name(file, found.first + 2U * port.element);
    port.high_name = found.count > 1 ? gpusem_register_name(file, found.first + 2U * port.element + 1) : NULL;
    port.home = file == GPUSEM_FILE_VECTOR ? HOME_LANES : HOME_UNIFORM;
    port.number = found.first + 2U * port.element;
    port.is_indirect = field->flags & FIELD_IS_INDIRECT;
    port.slot_bits = is_predicate ? 1 : found.count > 1 ? 64 : 32;
    port.is_uniform = file == GPUSEM_FILE_SCALAR && !(is_predicate && found.count == 2);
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
        set_float_signs(operand, flags, parameter_type(parameter)->bits, 1);
}

static insn_port input_port(const gpusem_insn *insn, const gcn_view *view, const table_argument *argument,
                            unsigned type)
{
    insn_port port = {.slot = NO_SLOT, .slot_bits = 64};
    if (argument->kind == ARGUMENT_LANES_BELOW) {
        port.operand = (sem_operand){.modifiers = SEM_MODIFIER_LANES_BELOW, .field = argument->part};
    } else if (argument->kind == ARGUMENT_SIZE) {
        port.operand.value = (insn->operands[argument->parameter].value >> 11) + 1;
    } else if (argument->kind == ARGUMENT_PLAIN) {
        port = slot_side(insn, view, argument);
        port.operand.field = argument->part.width < 64 ? argument->part : (bit_field){0};
        add_modifiers(insn, view, &port);
    } else {
        port.operand.value = argument->part.first;
    }
    port.bits = type == SEM_TYPE_PRED              ? 1
                : sem_format_of(type)->storage < 8 ? 8
                                                   : sem_format_of(type)->storage;
    port.operand.modifiers |= argument->inverts ? SEM_MODIFIER_INVERT : 0;
    return port;
}

static uint8_t result_bits(const sem_op *op, unsigned output)
{
    if (op->d == SEM_TYPE_PRED || (output > 0 && op->code != SEM_CODE_SAD_WINDOWS))
        return 1;
    return (uint8_t)(sem_format_of(op->d)->storage *
                     (op->code == SEM_CODE_CONVERT || op->code == SEM_CODE_PACK_SATURATE ? op->inputs : 1));
}

static insn_port output_port(const gpusem_insn *insn, const gcn_view *view, const table_argument *argument,
                             uint8_t index)
{
    const sem_op *op = &insn->meaning.op;
    insn_port port = argument->kind == ARGUMENT_CONSTANT ? (insn_port){.slot = NO_SLOT, .slot_bits = 64}
                                                         : slot_side(insn, view, argument);
    sem_operand *operand = &port.operand;
    operand->from = argument->kind == ARGUMENT_SECOND_INPUT ? 1 : index < op->outputs ? index : 0;
    port.bits = result_bits(op, argument->kind == ARGUMENT_SECOND_INPUT ? 0 : operand->from);
    operand->field.first = argument->part.first % 64;
    operand->modifiers = argument->kind == ARGUMENT_ANY            ? SEM_MODIFIER_NOT_ZERO
                         : argument->kind == ARGUMENT_SECOND_INPUT ? SEM_MODIFIER_FROM_SOURCE
                         : is_lane_mask(&port)                     ? SEM_MODIFIER_CLEARS_INACTIVE
                                                                   : 0;
    operand->modifiers |= argument->inverts ? SEM_MODIFIER_INVERT : 0;
    const table_parameter *parameter = &form_parameters(view->form)[port.parameter];
    operand->select = gpusem_gcn_selection(view, parameter);
    if (operand->select.width && gpusem_gcn_survives(view, parameter))
        operand->modifiers = SEM_MODIFIER_PRESERVE;
    else if (operand->select.width && gpusem_gcn_setting(view, ROLE_DST_UNUSED) == UNUSED_SEXT)
        operand->modifiers = SEM_MODIFIER_SIGN_EXTEND;
    return port;
}

static unsigned names_before(const insn_port *ports, size_t count, const char *name)
{
    unsigned before = 0;
    for (size_t i = 0; i < count; i++)
        before += ports[i].slot != NO_SLOT && strcmp(ports[i].name, name) < 0;
    return before;
}

/* In the order of the parameters or of the registers' names, but with MODE last. Ports of one operand, or of
 * one name, share a slot. */
static uint8_t number_slots(insn_port *ports, size_t count, const insn_port *last, bool by_name)
{
    uint8_t ranks[SEM_MAX_INPUTS + 1];
    for (size_t i = 0; i < count; i++)
        ranks[i] = ports[i].slot == NO_SLOT ? NO_SLOT
                   : &ports[i] == last      ? NO_SLOT - 1
                   : by_name                ? (uint8_t)names_before(ports, count, ports[i].name)
                                            : (uint8_t)(2 * ports[i].parameter + ports[i].element);
    uint8_t slots = 0;
    for (unsigned least = 0;; slots++) {
        unsigned next = NO_SLOT;
        for (size_t i = 0; i < count; i++)
            next = ranks[i] >= least && ranks[i] < next ? ranks[i] : next;
        if (next == NO_SLOT)
            return slots;
        for (size_t i = 0; i < count; i++)
            ports[i].slot = ranks[i] == next ? slots : ports[i].slot;
        least = next + 1;
    }
}

/* Appends a whole operand that the operation itself does not see, and returns its index. */
static uint8_t add_extra(const gpusem_insn *insn, const gcn_view *view, enum role role, insn_port **next)
{
    const table_argument argument = {
        .parameter = (uint8_t)(parameter_in_role(view->form, role) - form_parameters(view->form))};
    insn_port *port = (*next)++;
    *port = slot_side(insn, view, &argument);
    port->bits =
        port->slot == NO_SLOT || port->operand.modifiers || port->slot_bits == 1 ? 32 : port->slot_bits;
    return (uint8_t)(port - insn->inputs);
}

static sem_dpp read_dpp(const gcn_view *view)
{
    const uint32_t control = gpusem_gcn_setting(view, ROLE_ROUTE);
    const table_name *named = name_of(parameter_field(parameter_in_role(view->form, ROLE_ROUTE)), control);
    return (sem_dpp){
        .kind = named ? named->dpp : SEM_DPP_QUAD_PERM,
        .argument = (uint8_t)(named ? control % 16 : control),
        .row_mask = (uint8_t)gpusem_gcn_setting(view, ROLE_ROW_MASK),
        .bank_mask = (uint8_t)gpusem_gcn_setting(view, ROLE_BANK_MASK),
        .bound_ctrl = gpusem_gcn_setting(view, ROLE_BOUND_CTRL),
    };
}

/* The source that comes from another lane is the first in the text, which v_subrev takes second. */
static uint8_t find_moved(const gpusem_insn *insn)
{
    const table_parameter *first = parameter_in_role(insn->chosen.form, ROLE_A);
    uint8_t index = 0;
    while (index + 1 < insn->meaning.op.inputs &&
           &form_parameters(insn->chosen.form)[insn->inputs[index].parameter] != first)
        index++;
    return index;
}

void gpusem_gcn_connect(gpusem_insn *insn, const draft *written)
{
    const sem_op *op = &insn->meaning.op;
    if (op->code == SEM_CODE_NONE)
        return;
    const gcn_view view = view_from(insn->target, &insn->chosen, &insn->code);
    const uint8_t types[] = {op->a, op->b, op->c, op->e};
    const table_argument *argument = row_arguments(insn->chosen.row);
    insn_port *port = insn->inputs;
    for (unsigned i = 0; i < op->inputs && i < sizeof types; i++)
        *port++ = input_port(insn, &view, argument++, types[i]);
    insn->wave.old =
        gpusem_gcn_survives(&view, form_parameters(view.form)) ? add_extra(insn, &view, ROLE_D, &port) : 0;
    insn->wave.lane =
        insn->meaning.crossing >= SEM_CROSSING_READ ? add_extra(insn, &view, ROLE_LANE, &port) : 0;
    insn->wave.mode = takes_mode(&view) ? add_extra(insn, &view, ROLE_MODE, &port) : 0;
    for (uint8_t i = 0; i < insn->port_counts[GPUSEM_OUTPUT]; i++)
        insn->outputs[i] = output_port(insn, &view, argument++, i);
    insn->slot_counts[GPUSEM_INPUT] =
        number_slots(insn->inputs, insn->port_counts[GPUSEM_INPUT],
                     insn->wave.mode ? &insn->inputs[insn->wave.mode] : NULL, written->slots_by_name);
    insn->slot_counts[GPUSEM_OUTPUT] =
        number_slots(insn->outputs, insn->port_counts[GPUSEM_OUTPUT], NULL, false);
    if (insn->meaning.crossing)
        insn->wave.moved = find_moved(insn);
    if (insn->meaning.crossing == SEM_CROSSING_DPP)
        insn->wave.dpp = read_dpp(&view);
}

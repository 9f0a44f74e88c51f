/* Ties an instruction's operands to its operation. */
#include "lib/core/fragments.h"
#include "lib/isa/sass/sass.h"

enum {
    PREDICATES = 7
};

static bool is_every_predicate(const table_parameter *parameter)
{
    return parameter_field(parameter)->kind == FIELD_KEYWORD && is_predicate_file(parameter->file);
}

static bool is_negated_integer(const sass_view *view, const table_parameter *parameter)
{
    return (parameter->flags & GPUSEM_PARAMETER_NEGATE) &&
           has_bit(view->bits, parameter_field(parameter)->neg) &&
           gpusem_sass_type(view, parameter)->kind != GPUSEM_TYPE_FLOAT;
}

static unsigned count_negations(const sass_view *view)
{
    unsigned count = 0;
    for (size_t i = 0; i < view->chosen->form->parameter_count; i++)
        count += is_negated_integer(view, &form_parameters(view->chosen->form)[i]);
    return count;
}

static unsigned count_carries(const table_row *row)
{
    unsigned count = 0;
    for (const uint8_t *source = row_inputs(row); *source != PORT_END; source++)
        count += *source == PORT_NEGATION;
    return count;
}

/* Counts the ports, and gives each of the first ones its operand's type unless the row says another. */
static uint8_t plan(const sass_view *view, const uint8_t *sources, uint8_t *const *types, size_t type_count)
{
    uint8_t count = 0;
    for (; *sources != PORT_END; sources++) {
        const table_parameter *parameter =
            *sources < PORT_ZERO ? &form_parameters(view->chosen->form)[*sources] : NULL;
        unsigned type = *sources == PORT_ZERO ? SEM_TYPE_U32 : SEM_TYPE_PRED;
        if (parameter)
            type = parameter_field(parameter)->flags & FIELD_IS_SPREAD
                       ? *types[0]
                       : gpusem_sass_type(view, parameter)->element;
        if (count < type_count && *types[count] == SEM_TYPE_NONE)
            *types[count] = (uint8_t)type;
        count = (uint8_t)(count + (parameter && is_every_predicate(parameter) ? PREDICATES : 1));
    }
    return count;
}

/* What .XORSIGN makes of a negative source without bars is not known. An immediate has no bars, and ptxas
 * gives it only values for which that cannot matter: none below zero. */
static bool is_magnitude(const sass_view *view, const table_parameter *parameter)
{
    const table_field *field = parameter_field(parameter);
    if (field->kind != FIELD_NUMBER)
        return has_bit(view->bits, field->abs) && !has_bit(view->bits, field->neg);
    const sem_format *format = sem_format_of(gpusem_sass_type(view, parameter)->element);
    const uint64_t sign = UINT64_C(1) << (format->bits - 1);
    const uint64_t infinity = sem_ones(format->exponent_bits) << format->fraction_bits;
    for (uint64_t rest = gpusem_sass_number(view->bits, field); rest; rest >>= format->bits) {
        const uint64_t element = rest & sem_ones(format->bits);
        if (element > sign && element <= (sign | infinity))
            return false;
    }
    return true;
}

void gpusem_sass_plan_ports(const sass_view *view, meaning *result)
{
    const gpusem_form *form = view->chosen->form;
    const table_row *row = view->chosen->row;
    sem_op *op = &result->op;
    uint8_t *table = &op->table;
    for (const table_parameter *each = form_parameters(form);
         each < form_parameters(form) + form->parameter_count; each++) {
        const table_name *named =
            parameter_field(each)->kind == FIELD_NUMBER ? NULL : name_at(view->bits, parameter_field(each));
        result->effects |= named && named->changes ? EFFECT_OTHER : EFFECT_NONE;
        if (named && named->is_unknown)
            op->code = SEM_CODE_NONE;
        if ((parameter_field(each)->flags & FIELD_IS_IDLE) && !gpusem_sass_is_idle(view, each))
            op->code = SEM_CODE_NONE;
        if (needs_bare_magnitude(view, each) && !is_magnitude(view, each))
            op->code = SEM_CODE_NONE;
        if ((result->effects & EFFECT_END) && is_predicate_file(each->file) &&
            !gpusem_sass_is_idle(view, each))
            result->conditional = 1;
        if (each->traits & TRAIT_TABLE) {
            *table = (uint8_t)gpusem_sass_number(view->bits, parameter_field(each));
            table = &op->second_table;
        }
    }
    if (count_carries(row) > 0 && count_negations(view) > count_carries(row))
        op->code = SEM_CODE_NONE;
    if (op->code == SEM_CODE_NONE)
        return;
    if (op->code == SEM_CODE_MATRIX) {
        const table_field *last = parameter_field(&form_parameters(form)[form->parameter_count - 1]);
        result->selector = op->sparse ? (uint8_t)gpusem_sass_number(view->bits, last) : 0;
        gpusem_plan_matrix_ports(result);
        return;
    }
    op->elements = op->elements ? op->elements : 1;
    op->inputs = plan(view, row_inputs(row), (uint8_t *const[]){&op->a, &op->b, &op->c, &op->e}, 4);
    op->outputs = plan(view, row_outputs(row), (uint8_t *const[]){&op->d}, 1);
}

static insn_port constant_port(uint8_t bits, uint64_t value)
{
    return (insn_port){.operand.value = value, .slot = NO_SLOT, .bits = bits, .slot_bits = bits};
}

/* The operand's slot, if it has one. The operation's side is left to the caller. */
static insn_port operand_port(gpusem_insn *insn, uint8_t index, gpusem_direction direction)
{
    const sass_view view = view_of(insn);
    const table_parameter *parameter = &form_parameters(insn->chosen.form)[index];
    const insn_operand *operand = &insn->operands[index];
    insn_port port = {.slot = NO_SLOT,
                      .parameter = index,
                      .name = operand->name,
                      .type = gpusem_sass_type(&view, parameter)};
    port.bits = port.slot_bits = (uint8_t)port.type->bits;
    port.is_uniform = parameter->file == GPUSEM_FILE_UNIFORM ||
                      parameter->file == GPUSEM_FILE_UNIFORM_PREDICATE ||
                      operand->kind == GPUSEM_OPERAND_CONSTANT;
    bool is_constant = !operand->name || strcmp(operand->name, "SRZ") == 0;
    if (parameter_field(parameter)->kind == FIELD_REGISTER) {
        const uint32_t number = register_at(view.bits, parameter_field(parameter));
        is_constant = number == arch_of(insn)->zero_registers[parameter->file];
        port.high_name =
            port.slot_bits == 64 ? register_name_on(arch_of(insn), parameter->file, number + 1) : NULL;
        port.home = home_of_file(parameter->file);
        port.number = number_in_home(parameter->file, number);
    } else if (parameter_field(parameter)->kind == FIELD_CONSTANT) {
        port.home = HOME_BANK;
        port.number = (uint32_t)(get_field(view.bits, parameter_field(parameter)->second) << 24 |
                                 (operand->value & 0xffff));
    } else {
        port.home = HOME_SPECIAL;
    }
    if (!is_constant)
        port.slot = insn->slot_counts[direction]++;
    else if (port.slot_bits == 1)
        port.operand.value = 1;
    else if (!operand->name)
        /* An immediate of 32 plain bits is the high word of a wider integer, as it is of an f64. */
        port.operand.value = operand->value
                             << (port.slot_bits == 64 && port.type->kind != GPUSEM_TYPE_FLOAT &&
                                         parameter_field(parameter)->at.width == 32
                                     ? 32
                                     : 0);
    return port;
}

/* The predicates in the mask have slots. Returns the port after them. */
static insn_port *add_every_predicate(gpusem_insn *insn, uint8_t index, gpusem_direction direction,
                                      insn_port *port)
{
    const table_parameter *parameter = &form_parameters(insn->chosen.form)[index];
    for (unsigned i = 0; i < PREDICATES; i++, port++) {
        *port = constant_port(1, 0);
        port->name = gpusem_register_name(parameter->file, i);
        port->type = parameter_type(parameter);
        port->parameter = index;
        port->home = home_of_file(parameter->file);
        port->number = number_in_home(parameter->file, i);
        port->is_uniform = port->home == HOME_UNIFORM;
        if (insn->meaning.op.table >> i & 1)
            port->slot = insn->slot_counts[direction]++;
    }
    return port;
}

static void add_signs(gpusem_insn *insn, insn_port *port, unsigned type)
{
    const unsigned flags = insn->operands[port->parameter].flags;
    sem_operand *operand = &port->operand;
    sem_op *op = &insn->meaning.op;
    if (!(flags & (GPUSEM_OPERAND_ABSOLUTE | GPUSEM_OPERAND_NEGATE | GPUSEM_OPERAND_NOT)))
        return;
    if (sem_is_float(type)) {
        const unsigned float_bits = sem_format_of(type)->storage;
        set_float_signs(operand, flags, float_bits, port->bits / float_bits);
        operand->modifiers |= type == SEM_TYPE_F64 && port->slot != NO_SLOT ? SEM_MODIFIER_KEEPS_NAN_SIGN : 0;
    } else if (op->code == SEM_CODE_SHIFT_ADD && port == insn->inputs) {
        /* The negation applies to the shifted value. */
        op->negate_product = 1;
    } else if (op->code == SEM_CODE_DPX && (flags & GPUSEM_OPERAND_NEGATE)) {
        /* Each element is negated by itself. */
        *(port == insn->inputs ? &op->negate_product : &op->negate_addend) = 1;
    } else if (flags & (GPUSEM_OPERAND_NEGATE | GPUSEM_OPERAND_NOT)) {
        /* Where the row has a carry for a negation, the 1 of the two's complement comes in there. */
        const bool adds_one = (flags & GPUSEM_OPERAND_NEGATE) && count_carries(insn->chosen.row) == 0;
        operand->modifiers |= adds_one ? SEM_MODIFIER_NEGATE : SEM_MODIFIER_INVERT;
    }
}

static void shape_input(gpusem_insn *insn, insn_port *port)
{
    const sem_op *op = &insn->meaning.op;
    const table_field *field = parameter_field(&form_parameters(insn->chosen.form)[port->parameter]);
    const uint8_t types[SEM_MAX_INPUTS] = {op->a, op->b, op->c, op->e, SEM_TYPE_PRED};
    const unsigned type = types[port - insn->inputs];
    const table_name *part = field->kind == FIELD_KEYWORD ? NULL : name_at(&insn->code.bits, field);
    if (type == SEM_TYPE_PRED)
        port->bits = 1;
    else if (op->elements == 1)
        port->bits = sem_format_of(type)->storage;
    else if (op->code == SEM_CODE_CONVERT && port == insn->inputs)
        port->bits = (uint8_t)(sem_format_of(type)->storage * op->elements);
    if (field->flags & FIELD_IS_SPREAD) {
        port->bits = 32;
        port->operand.modifiers = SEM_MODIFIER_PREDICATE_MASK;
    }
    if (op->elements == 2 && type == SEM_TYPE_F32 && op->code != SEM_CODE_CONVERT) {
        /* A single f32 stands for both of a pair. */
        port->operand.modifiers |= port->bits == 32 ? SEM_MODIFIER_BOTH_HALVES : 0;
        port->bits = 64;
        set_float_signs(&port->operand, 0, 32, 2);
    }
    if (part) {
        port->operand.select.first = part->bits.first;
        port->operand.modifiers |= (part->fills_both ? SEM_MODIFIER_BOTH_HALVES : 0) |
                                   (part->swaps ? SEM_MODIFIER_SWAP_HALVES : 0) |
                                   (part->negates_high ? SEM_MODIFIER_NEGATE_HIGH : 0);
    }
    const sass_view view = view_of(insn);
    if (!needs_bare_magnitude(&view, &form_parameters(insn->chosen.form)[port->parameter]))
        add_signs(insn, port, type);
    if (part && part->negates_low) {
        set_float_signs(&port->operand, 0, 16, 2);
        port->operand.modifiers ^= SEM_MODIFIER_NEGATE | SEM_MODIFIER_NEGATE_HIGH;
    }
}

static void shape_first_output(const gpusem_insn *insn, insn_port *port)
{
    const sem_op *op = &insn->meaning.op;
    const sem_format *format = sem_format_of(op->d);
    if (parameter_field(&form_parameters(insn->chosen.form)[port->parameter])->flags & FIELD_IS_TOP) {
        port->bits = 64;
        port->operand.field.first = 32;
    } else if (op->inputs == 1 && op->elements == 1 && format->storage < port->slot_bits) {
        port->bits = format->storage;
        port->operand.modifiers =
            port->type->kind == GPUSEM_TYPE_SIGNED && format->is_signed ? SEM_MODIFIER_SIGN_EXTEND : 0;
    }
}

/* A port for each register, or pair of them. Returns the port after them. */
static insn_port *add_fragment(gpusem_insn *insn, uint8_t index, gpusem_matrix_role role, insn_port *port)
{
    const gpusem_type *type = gpusem_fragment_type(insn->target->tables, &insn->meaning.op, role);
    const uint32_t first =
        register_at(&insn->code.bits, parameter_field(&form_parameters(insn->chosen.form)[index]));
    for (unsigned i = 0; i < gpusem_fragment_registers(&insn->meaning, role); i++, port++) {
        const size_t number = first + i * type->bits / 32;
        *port = constant_port((uint8_t)type->bits, 0);
        port->parameter = index;
        port->type = type;
        port->home = HOME_LANES;
        port->number = (uint32_t)number;
        if (first != arch_of(insn)->zero_registers[GPUSEM_FILE_GENERAL]) {
            port->slot = insn->slot_counts[role == GPUSEM_MATRIX_D]++;
            port->name = register_name_on(arch_of(insn), GPUSEM_FILE_GENERAL, number);
            port->high_name =
                type->bits == 64 ? register_name_on(arch_of(insn), GPUSEM_FILE_GENERAL, number + 1) : NULL;
        }
        if (sem_is_float(type->element))
            add_signs(insn, port, type->element);
    }
    return port;
}

/* One word of an operand that is in general registers. */
static insn_port word_port(gpusem_insn *insn, uint8_t index, unsigned word, gpusem_matrix_role role)
{
    insn_port port = operand_port(insn, index, GPUSEM_INPUT);
    port.bits = port.slot_bits = 32;
    port.type = gpusem_fragment_type(insn->target->tables, &insn->meaning.op, role);
    port.name = word ? port.high_name : port.name;
    port.high_name = NULL;
    port.number += word;
    return port;
}

/* The last operands are A's scales, after any metadata in one pair; B's scales; a uniform word with the byte
 * and the thread of A's, and then of B's; and any sparsity selector. */
static void connect_scales(gpusem_insn *insn, insn_port *port)
{
    static const bit_field selectors[2][2] = {{{0, 2}, {2, 1}}, {{3, 2}, {5, 2}}};
    const sem_op *op = &insn->meaning.op;
    const uint8_t first = (uint8_t)(insn->chosen.form->parameter_count - 3 - op->sparse);
    if (op->sparse) {
        *port = word_port(insn, first, 0, GPUSEM_MATRIX_SCALE_A);
        port++->type = parameter_type(&form_parameters(insn->chosen.form)[first + 1]);
    }
    port[SCALE_DATA] = word_port(insn, first, op->sparse, GPUSEM_MATRIX_SCALE_A);
    port[SCALE_PORTS + SCALE_DATA] = word_port(insn, first + 1, 0, GPUSEM_MATRIX_SCALE_B);
    insn_port selector = operand_port(insn, first + 2, GPUSEM_INPUT);
    selector.bits = 16;
    for (size_t i = 0; i < 4; i++) {
        selector.operand.select = selectors[i / 2][i % 2];
        port[i / 2 * SCALE_PORTS + SCALE_BYTE + i % 2] = selector;
    }
}

/* The operands are D, A, B, C, a predicate on most chips, and any metadata with its selector. */
static void connect_matrices(gpusem_insn *insn)
{
    insn_port *port = insn->inputs;
    for (gpusem_matrix_role role = GPUSEM_MATRIX_A; role <= GPUSEM_MATRIX_C; role++)
        port = add_fragment(insn, (uint8_t)(role + 1), role, port);
    if (insn->meaning.op.scale_type)
        connect_scales(insn, port);
    else if (insn->meaning.op.sparse)
        *port = operand_port(insn, (uint8_t)(insn->chosen.form->parameter_count - 2), GPUSEM_INPUT);
    add_fragment(insn, 0, GPUSEM_MATRIX_D, insn->outputs);
}

void gpusem_sass_connect(gpusem_insn *insn, const draft *written)
{
    (void)written;
    sem_op *op = &insn->meaning.op;
    insn->guard.index = (uint32_t)get_field(&insn->code.bits, GUARD_FIELD);
    if (insn->port_counts[GPUSEM_OUTPUT] == 0)
        return;
    if (op->code == SEM_CODE_MATRIX) {
        connect_matrices(insn);
        return;
    }
    const sass_view view = view_of(insn);
    const table_parameter *parameters = form_parameters(insn->chosen.form);
    unsigned negations = count_negations(&view);
    insn_port *port = insn->inputs;
    for (const uint8_t *source = row_inputs(insn->chosen.row); *source != PORT_END; source++) {
        if (*source == PORT_ZERO) {
            *port++ = constant_port(32, 0);
        } else if (*source == PORT_NEGATION) {
            *port++ = constant_port(1, negations > 0);
            negations -= negations > 0;
        } else if (is_every_predicate(&parameters[*source])) {
            port = add_every_predicate(insn, *source, GPUSEM_INPUT, port);
        } else {
            *port = operand_port(insn, *source, GPUSEM_INPUT);
            shape_input(insn, port++);
        }
    }
    for (const uint8_t *source = row_outputs(insn->chosen.row); *source != PORT_END; source++) {
        if (is_every_predicate(&parameters[*source]))
            port = add_every_predicate(insn, *source, GPUSEM_OUTPUT, port);
        else
            *port++ = operand_port(insn, *source, GPUSEM_OUTPUT);
    }
    shape_first_output(insn, insn->outputs);
    if (insn->meaning.crossing == SEM_CROSSING_FIRST)
        insn->wave = (sem_wave){.lanes = SEM_WARP, .moved = 1};
    if (insn->code.hidden & HIDES_VALUE)
        op->doubt = SEM_DOUBT_EVERYTHING;
}

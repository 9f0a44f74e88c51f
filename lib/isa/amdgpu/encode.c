/* From a draft's operands to the bits of one form. */
#include "lib/isa/amdgpu/gcn.h"

#define NO_VALUE "has a symbol without a known value"

typedef struct encoder {
    gcn_view view;
    machine_code code;
    uint32_t literal_bits; /* those that an operand has spoken for */
    bool has_symbol;       /* as its literal */
    /* The operands whose fields depend on later ones: what they have to be in the end. */
    uint32_t unsettled;
    coded wanted[TABLE_MAX_FIELDS];
    const char *why; /* the last refusal, if there is more to say than that the operand is of another kind */
} encoder;

static bool refuse(encoder *state, const char *why)
{
    state->why = why;
    return false;
}

/* A 16-bit operand reads only the low half, so it can share the literal of a wider one. */
static bool put_literal(encoder *state, uint64_t value, unsigned width)
{
    const uint32_t bits = width == 16 && value <= UINT16_MAX ? UINT16_MAX : UINT32_MAX;
    const uint32_t earlier = state->literal_bits ? literal_of(&state->view) : 0;
    if (state->has_symbol || ((earlier ^ value) & bits & state->literal_bits))
        return refuse(state, "is a second literal");
    state->literal_bits |= bits;
    set_field(&state->code.bits, literal_field(&state->view), earlier | value);
    return true;
}

static bool put_code(encoder *state, const table_field *field, unsigned kind, uint32_t code)
{
    if (kind == TAKES_LITERAL && (field->takes & TAKES_INLINE) && !(field->takes & kind))
        return refuse(state, "would be a literal, which this encoding cannot have");
    gpusem_gcn_set_code(&state->code.bits, field, code);
    return (field->takes & kind) &&
           (code % field->scale == 0 || field->opposite || refuse(state, "is not aligned to its size"));
}

static uint32_t scalar_number(const architecture *arch, named_registers given)
{
    if (given.is_trap)
        return given.first + given.count <= arch->trap_temporaries ? first_trap_temporary(arch) + given.first
                                                                   : NO_CODE;
    const uint32_t numbered = arch->registers[GPUSEM_FILE_SCALAR];
    if (!given.is_special)
        return given.first < numbered && given.first + given.count <= (numbered > 104 ? numbered : 104)
                   ? given.first
                   : NO_CODE;
    /* Later chips give these numbers to other registers. */
    const bool is_taken = given.first < numbered ||
                          (given.first < GPUSEM_SCALAR_TTMP && given.first >= first_trap_temporary(arch));
    return is_taken ? NO_CODE : given.first;
}

/* Its code is NO_CODE if the chip lacks it. */
static coded on_chip(const architecture *arch, named_registers given)
{
    coded found = {given.kind, false, given.first, given.first, given.count};
    if (given.kind == TAKES_SCALAR) {
        found.first = scalar_number(arch, given);
        found.code = gpusem_gcn_scalar_code(arch, found.first);
    } else if (given.kind == TAKES_VECTOR || given.kind == TAKES_ACCUMULATOR) {
        const bool is_accumulator = given.kind == TAKES_ACCUMULATOR;
        const uint32_t most = arch->registers[is_accumulator ? GPUSEM_FILE_ACCUMULATOR : GPUSEM_FILE_VECTOR];
        const bool is_there = given.first + given.count <= most && (!given.half || arch->names_halves);
        found = (coded){TAKES_VECTOR, false, is_there ? CODE_VECTOR + given.first : NO_CODE,
                        given.first + (is_accumulator ? FIRST_ACCUMULATOR : 0), given.count};
    } else if (given.kind == TAKES_NULL) {
        found.code = arch->has_null ? null_code(arch) : NO_CODE;
    } else if (given.first != CODE_SCC &&
               !(given.kind == TAKES_LDS ? arch->has_lds_direct : arch->has_zero_tests)) {
        found.code = NO_CODE;
    }
    return found;
}

/* A 16-bit operand without .l or .h is the half that op_sel picks. */
static bool put_half(encoder *state, const table_field *field, char half, uint32_t number)
{
    if (has_half_in_number(field) && number >= 128)
        return refuse(state, "is a half above v127, which only the long encoding can have");
    if (half == 'l' && has_bit(&state->code.bits, field->half))
        return refuse(state, "is a low half, but op_sel picks the high one");
    set_bit(&state->code.bits, half == 'h' ? field->half : 0);
    return !half || field->half;
}

static bool refuse_count(encoder *state, const table_parameter *parameter, coded found)
{
    if (!parameter_type(parameter)->is_lane_mask || !state->view.arch->has_null || found.count > 2)
        return refuse(state, "has the wrong number of registers");
    return refuse(state, found.count == 2
                             ? "is a mask of 64 lanes, which needs a target whose name ends in :wave64"
                             : "is a mask of 32 lanes, which needs the target without :wave64");
}

static bool settle_later(encoder *state, const table_parameter *parameter, coded wanted)
{
    const size_t index = (size_t)(parameter - form_parameters(state->view.form));
    state->unsettled |= 1U << index;
    state->wanted[index] = wanted;
    return true;
}

static bool follows_scalar_base(const table_field *field)
{
    return field->counted == COUNTED_GLOBAL_ADDRESS || field->counted == COUNTED_SCRATCH_ADDRESS;
}

static bool put_registers(encoder *state, const table_parameter *parameter, named_registers given)
{
    const table_field *field = parameter_field(parameter);
    const coded found = on_chip(state->view.arch, given);
    if (found.code == NO_CODE)
        return refuse(state, "is a register that this generation lacks");
    if (field->at.width == 0)
        return found.kind == TAKES_SCALAR && found.first == field->omitted &&
               (found.count == mask_words(state->view.arch) ||
                (state->view.arch->has_null && refuse_count(state, parameter, found)));
    set_field(&state->code.bits, field->part, 1);
    if (field->counted == COUNTED_IMAGE_ADDRESS)
        set_field(&state->code.bits, field->second, found.count);
    const bool is_m0 = found.kind == TAKES_SCALAR && found.first == GPUSEM_SCALAR_M0;
    const unsigned kind = found.kind == TAKES_NULL ? TAKES_SCALAR
                          : is_m0                  ? TAKES_SCALAR | TAKES_M0
                                                   : found.kind;
    if (!put_code(state, field, kind, found.code) ||
        (found.kind == TAKES_VECTOR && !put_half(state, field, given.half, given.first)))
        return false;
    set_bit(&state->code.bits, given.kind == TAKES_ACCUMULATOR ? field->accumulator : 0);
    settle_later(state, parameter, found);
    return !found.count || follows_scalar_base(field) ||
           found.count == gpusem_gcn_register_count(&state->view, parameter) ||
           refuse_count(state, parameter, found);
}

static bool put_image_list(encoder *state, const table_field *field, span text)
{
    coded members[MAX_IMAGE_ADDRESSES];
    const unsigned count = gpusem_gcn_image_list(&state->view, field, members);
    if (!text.text || (!unwrap(&text, "[", ']') && count > 1))
        return false;
    for (unsigned i = 0; i < count; i++, skip(&text, ",")) {
        named_registers given;
        if (!gpusem_gcn_read_registers(trimmed(cut_at(&text, ",")), &given) || given.kind != TAKES_VECTOR ||
            given.half || given.count != members[i].count || given.first >= FIRST_ACCUMULATOR)
            return refuse(state, "is not the list of registers that the dimension needs");
        gpusem_gcn_set_image_address(&state->code, field, i, given.first);
    }
    return text.length == 0 || refuse(state, "is not the list of registers that the dimension needs");
}

static bool put_off(encoder *state, const table_parameter *parameter)
{
    const table_field *field = parameter_field(parameter);
    if (field->off)
        set_field(&state->code.bits, field->at, field->off);
    if (field->counted == COUNTED_SCRATCH_ADDRESS)
        return settle_later(state, parameter, (coded){0});
    return field->off || gpusem_gcn_register_count(&state->view, parameter) == 0;
}

/* Why an operand does not read back as it was given, or NULL. */
static const char *unsettled_fault(const encoder *state, size_t *index)
{
    for (uint32_t left = state->unsettled; left; left &= left - 1) {
        *index = (size_t)__builtin_ctz(left);
        const table_parameter *parameter = &form_parameters(state->view.form)[*index];
        const coded wanted = state->wanted[*index];
        const coded found = gpusem_gcn_coded(&state->view, parameter);
        if (follows_scalar_base(parameter_field(parameter)) && found.count != wanted.count)
            return "has the wrong number of registers for its scalar base";
        if (found.kind == TAKES_VECTOR && parameter_field(parameter)->opposite && found.code != wanted.code)
            return "has to be odd if the first half's result is even, and even if that is odd";
        if (found.kind == TAKES_VECTOR && found.first != wanted.first)
            return found.first < FIRST_ACCUMULATOR ? "cannot be an accumulator" : "has to be an accumulator";
        if (wanted.kind && (!found.kind || found.code != wanted.code))
            return "is a register that this operand cannot be";
    }
    return NULL;
}

static bool fits_in(int64_t value, unsigned bits)
{
    return value >= -(INT64_C(1) << (bits - 1)) && value <= (int64_t)sem_ones(bits);
}

/* The bits that the operand's type takes, and the literal that would give them. */
typedef struct constant {
    uint64_t value;
    uint64_t literal;
    bool has_literal;
} constant;

static constant from_integer(const gpusem_type *type, int64_t integer)
{
    const bool is_float = type->kind == GPUSEM_TYPE_FLOAT;
    const bool is_small = integer >= -16 && integer <= 64;
    constant made = {(uint64_t)integer, (uint64_t)integer, fits_in(integer, type->bits == 16 ? 16 : 32)};
    if (is_float && type->bits == 64 && !is_small && made.has_literal)
        made.value <<= 32;
    else if (type->bits == 32 || (is_float && type->bits == 16))
        made.literal = made.value = made.has_literal ? made.value & sem_ones(type->bits) : UINT32_MAX / 2;
    return made;
}

static constant from_bits(const gpusem_type *type, uint64_t bits)
{
    if (type->bits == 64 && type->kind == GPUSEM_TYPE_FLOAT)
        return (constant){bits, bits >> 32, (uint32_t)bits == 0};
    return (constant){bits, bits, gpusem_gcn_constant(type, CODE_LITERAL, (uint32_t)bits) == bits};
}

static bool read_constant(const draft_operand *operand, span text, const gpusem_type *type, constant *found)
{
    int64_t integer = 0;
    uint64_t bits = operand->value;
    if (text.text && gpusem_gcn_read_integer(text, &integer)) {
        *found = from_integer(type, integer);
        return true;
    }
    if (text.text && !gpusem_gcn_read_float(text, type, &bits))
        return false;
    *found = text.text && !gpusem_gcn_float_fits(text, type) ? (constant){.value = UINT32_MAX / 2}
                                                             : from_bits(type, bits);
    found->has_literal &= !text.text || type->bits == 32 || type->kind == GPUSEM_TYPE_FLOAT;
    return true;
}

/* Where the encoding has no bits for a float's modifiers, they go into the constant. Clears those flags. */
static void fold_signs(const table_parameter *parameter, uint8_t *flags, constant *number)
{
    const gpusem_type *type = parameter_type(parameter);
    const uint64_t sign = sem_ones(type->bits) / 2 + 1;
    if (type->kind != GPUSEM_TYPE_FLOAT || parameter_field(parameter)->neg ||
        !(*flags & (GPUSEM_OPERAND_ABSOLUTE | GPUSEM_OPERAND_NEGATE)) || !number->has_literal)
        return;
    *number = from_bits(type, (number->value & ~(*flags & GPUSEM_OPERAND_ABSOLUTE ? sign : 0)) ^
                                  (*flags & GPUSEM_OPERAND_NEGATE ? sign : 0));
    *flags &= (uint8_t) ~(GPUSEM_OPERAND_ABSOLUTE | GPUSEM_OPERAND_NEGATE);
}

static uint32_t inline_code_of(const encoder *state, const gpusem_type *type, constant number)
{
    /* A 16-bit integer takes the float constants as f32. */
    const uint32_t code = gpusem_gcn_inline_code(state->view.arch, type, number.value);
    const bool is_f32 =
        code == NO_CODE && type->bits == 16 && !number.has_literal && number.value <= INT32_MAX * UINT64_C(2);
    return is_f32 && type->kind != GPUSEM_TYPE_FLOAT
               ? gpusem_gcn_inline_code(state->view.arch, gpusem_gcn_type("f32"), number.value)
               : code;
}

static bool put_scalar_offset(encoder *state, const table_field *field, int64_t offset)
{
    if (offset >= 0 && offset <= (int64_t)sem_ones(field->at.width)) {
        set_field(&state->code.bits, field->at, (uint64_t)offset);
        set_bit(&state->code.bits, field->shown);
        return true;
    }
    if (!(field->takes & TAKES_LITERAL) || offset < 0 || offset > UINT32_MAX)
        return refuse(state, "is out of range");
    return put_code(state, field, TAKES_LITERAL, CODE_LITERAL) && put_literal(state, (uint64_t)offset, 32);
}

/* A linker can fill in a literal, and nothing else but a branch's target. */
static bool put_symbol(encoder *state, const table_field *field)
{
    if (field->shown)
        return refuse(state, NO_VALUE);
    if (!put_code(state, field, TAKES_LITERAL, CODE_LITERAL))
        return false;
    if (state->literal_bits || state->has_symbol)
        return refuse(state, "is a second literal");
    state->code.hidden |= HIDES_VALUE;
    return state->has_symbol = true;
}

static bool put_source(encoder *state, const table_parameter *parameter, draft_operand *operand)
{
    const table_field *field = parameter_field(parameter);
    span text = operand->name;
    const gpusem_type *type = gpusem_gcn_constant_type(parameter_type(parameter));
    named_registers registers;
    constant number;
    if (field->counted == COUNTED_IMAGE_LIST)
        return put_image_list(state, field, text);
    if (field->counted == COUNTED_BY_DIMENSION && first_of(text) == '[' &&
        memchr(text.text, ',', text.length))
        return false;
    if (text.text && span_is(text, "off"))
        return put_off(state, parameter);
    if (gpusem_gcn_read_registers(text, &registers))
        return put_registers(state, parameter, registers);
    if (gpusem_gcn_is_symbol(text))
        return put_symbol(state, field);
    const bool is_forced = text.text && unwrap(&text, "lit(", ')');
    if (!read_constant(operand, text, type, &number))
        return false;
    if (field->shown)
        return put_scalar_offset(state, field, number.has_literal ? (int64_t)number.value : -1);
    fold_signs(parameter, &operand->flags, &number);
    const uint32_t code = is_forced ? NO_CODE : inline_code_of(state, type, number);
    if (code != NO_CODE)
        return put_code(state, field, TAKES_INLINE, code);
    return put_code(state, field, TAKES_LITERAL, CODE_LITERAL) &&
           (number.has_literal ? put_literal(state, number.literal, type->bits)
                               : refuse(state, "does not fit a literal"));
}

static bool put_ranged(encoder *state, const table_field *field, int64_t value)
{
    const unsigned width = number_width(field);
    const bool may_be_negative = field->kind == FIELD_NUMBER && field->style <= STYLE_SMALL && width == 16;
    set_number(&state->code.bits, field, (uint64_t)value);
    const bool fits = field->flags & FIELD_IS_SIGNED || width == 0
                          ? value_of_number(field, number_at(&state->code.bits, field)) == value
                          : fits_in(value, width) && (value >= 0 || may_be_negative);
    return fits || refuse(state, "is out of range");
}

static bool put_target(encoder *state, const table_field *field, const draft_operand *operand)
{
    int64_t words =
        (int64_t)(operand->value - state->code.address) / 4 - (operand->kind == GPUSEM_OPERAND_TARGET);
    if (gpusem_gcn_is_symbol(operand->name))
        state->code.hidden |= HIDES_VALUE;
    else if (operand->name.text && !gpusem_gcn_read_integer(operand->name, &words))
        return false;
    set_field(&state->code.bits, field->offset, (uint64_t)words);
    return (state->code.hidden & HIDES_VALUE) || fits_in(words, field->offset.width) ||
           refuse(state, "is out of range");
}

static bool put_core(encoder *state, const table_parameter *parameter, draft_operand *operand)
{
    const table_field *field = parameter_field(parameter);
    int64_t value = (int64_t)operand->value;
    constant number;
    if (field->kind == FIELD_CODED)
        return put_source(state, parameter, operand);
    if (field->kind == FIELD_TARGET)
        return put_target(state, field, operand);
    if (gpusem_gcn_is_symbol(operand->name) && !gpusem_gcn_is_keyword(operand->name, parameter))
        return field->style <= STYLE_SMALL_LITERAL && refuse(state, NO_VALUE);
    if (field->style == STYLE_LITERAL || field->style == STYLE_SMALL_LITERAL)
        return read_constant(operand, operand->name, parameter_type(parameter), &number) &&
               (number.has_literal ? put_literal(state, number.literal, 32)
                                   : refuse(state, "does not fit a literal"));
    return (!operand->name.text || gpusem_gcn_read_field(operand->name, parameter, &value)) &&
           put_ranged(state, field, value);
}

static bool put_modifier(encoder *state, bool is_wanted, uint8_t bit, const char *refusal)
{
    if (is_wanted)
        set_bit(&state->code.bits, bit);
    return !is_wanted || bit || refuse(state, refusal);
}

static bool put_operand(encoder *state, const table_parameter *parameter, draft_operand operand)
{
    const table_field *field = parameter_field(parameter);
    return put_core(state, parameter, &operand) &&
           put_modifier(state, operand.flags & GPUSEM_OPERAND_NEGATE, field->neg, "cannot be negated") &&
           put_modifier(state, operand.flags & GPUSEM_OPERAND_ABSOLUTE, field->abs,
                        "cannot take a magnitude") &&
           put_modifier(state, operand.flags & GPUSEM_OPERAND_EXTEND, field->extend, "cannot take sext");
}

/* Encodes the named settings. They come first, since they decide how many registers some operands take. Marks
 * the operands that it uses. */
static bool put_settings(encoder *state, const draft *written, uint32_t *used, misfit *where)
{
    const gpusem_form *form = state->view.form;
    for (const table_parameter *each = form_parameters(form);
         each < form_parameters(form) + form->explicit_count; each++) {
        if (parameter_field(each)->kind != FIELD_SETTING)
            continue;
        int64_t value = 0;
        /* A first operand a16 is an accumulator, and not the setting of that name. */
        size_t i = parameter_field(form_parameters(form))->kind == FIELD_CODED && written->operand_count > 0;
        while (i < written->operand_count &&
               !(written->operands[i].name.length && !written->operands[i].flags &&
                 gpusem_gcn_read_field(written->operands[i].name, each, &value)))
            i++;
        const bool is_given = i < written->operand_count;
        *used |= (uint32_t)is_given << i;
        if (is_given && !state->view.arch->zero_sets_bound_ctrl &&
            span_is(written->operands[i].name, "bound_ctrl:0"))
            value = 0;
        if (is_given ? !put_ranged(state, parameter_field(each), value)
                     : parameter_field(each)->flags & FIELD_IS_REAL) {
            *where = (misfit){is_given ? i : 0, state->why, is_given};
            return false;
        }
        if (!is_given)
            set_number(&state->code.bits, parameter_field(each), parameter_field(each)->omitted);
    }
    return true;
}

/* As in LLVM: VCC where the encoding implies it, a number that is zero, and a scalar load's offset. */
static bool may_be_left_out(encoder *state, const table_parameter *parameter, bool is_last)
{
    const table_field *field = parameter_field(parameter);
    set_bit(&state->code.bits, is_last ? field->shown : 0);
    if (field->kind == FIELD_CODED && field->at.width == 0)
        return parameter == form_parameters(state->view.form) ||
               (is_last && state->view.meaning->op.code == SEM_CODE_SELECT);
    return is_last && (field->shown || (field->flags & FIELD_IS_OPTIONAL) ||
                       (parameter->role == ROLE_IMMEDIATE && field->style == STYLE_HEX));
}

static size_t next_unused(const draft *written, uint32_t used, size_t from)
{
    while (from < written->operand_count && ((used >> from & 1) || (written->operands[from].name.text &&
                                                                    !written->operands[from].name.length)))
        from++;
    return from;
}

bool gpusem_gcn_encode(const draft *written, const variant *chosen, machine_code *code, misfit *where)
{
    const gpusem_form *form = chosen->form;
    encoder state = {.code = {.bits = row_bits(chosen->row)->value, .address = written->code.address}};
    state.view = view_from(written->target, chosen, &state.code);
    uint32_t used = 0;
    if (!put_settings(&state, written, &used, where))
        return false;
    size_t operand_of[TABLE_MAX_FIELDS] = {0};
    size_t next = next_unused(written, used, 0);
    for (size_t i = 0;
         i < form->explicit_count && parameter_field(&form_parameters(form)[i])->kind != FIELD_SETTING; i++) {
        const bool is_last = next == written->operand_count;
        operand_of[i] = is_last && next > 0 ? next - 1 : next;
        /* In text, the second half of a dual instruction has to start after the colons. */
        const bool is_misplaced =
            !is_last && written->end_column && state.view.meaning->packing == PACKING_DUAL &&
            (written->operands[next].layout != 0) != (form_parameters(form)[i].role == ROLE_E);
        if (!is_last && !is_misplaced &&
            put_operand(&state, &form_parameters(form)[i], written->operands[next])) {
            next = next_unused(written, used, next + 1);
        } else if (state.why || !may_be_left_out(&state, &form_parameters(form)[i], is_last)) {
            *where = (misfit){next, state.why, false};
            return false;
        }
    }
    size_t index = 0;
    const char *fault = next == written->operand_count ? unsettled_fault(&state, &index) : NULL;
    fault = fault || next < written->operand_count ? fault : gpusem_gcn_fault(&state.view, &index);
    const char *extra = next < written->operand_count ? written->operands[next].name.text : NULL;
    const bool is_setting = extra && is_letter(extra[0]);
    *where = fault
                 ? (misfit){operand_of[index], fault, true}
                 : (misfit){next, is_setting ? "is no modifier of this instruction, or is given twice" : NULL,
                            false};
    *code = state.code;
    return next == written->operand_count && !fault;
}

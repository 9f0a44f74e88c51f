/* From an instruction's bits to its operands and its text, as LLVM has them. */
#include "lib/isa/amdgpu/gcn.h"

static void put_registers(writer *out, const architecture *arch, coded found)
{
    const bool is_vector = found.kind == TAKES_VECTOR;
    const bool is_trap =
        !is_vector && found.first >= first_trap_temporary(arch) && found.first < GPUSEM_SCALAR_M0;
    const bool is_special = !is_vector && !is_trap && found.first >= arch->registers[GPUSEM_FILE_SCALAR];
    span name = span_of(gpusem_gcn_name(arch, found, 0));
    if (found.count == 1 || is_special) {
        /* An aperture has one name for its low word and for both. */
        const bool is_pair = found.count > 1 || found.first >= GPUSEM_SCALAR_SHARED_BASE;
        name.length -= is_special && is_pair && found.first != GPUSEM_SCALAR_POPS_WAVE ? strlen("_lo") : 0;
        gpusem_write_span(out, name);
        return;
    }
    const uint32_t first = found.first % FIRST_ACCUMULATOR - (is_trap ? first_trap_temporary(arch) : 0);
    gpusem_write(out, "%.*s[%u:%u]", is_trap ? (int)strlen("ttmp") : 1, name.text, first,
                 first + found.count - 1);
}

static void put_image_list(writer *out, const gcn_view *view, const table_field *field)
{
    coded members[MAX_IMAGE_ADDRESSES];
    const unsigned count = gpusem_gcn_image_list(view, field, members);
    for (unsigned i = 0; i < count; i++) {
        put(out, i ? ", " : count > 1 ? "[" : "");
        put_registers(out, view->arch, members[i]);
    }
    put(out, count > 1 ? "]" : "");
}

/* lit() marks one that an assembler would make inline. */
static void put_literal(writer *out, const gcn_view *view, const table_parameter *parameter, uint64_t value)
{
    const gpusem_type *type = gpusem_gcn_constant_type(parameter_type(parameter));
    const uint64_t literal = literal_of(view) & sem_ones(type->bits);
    const bool is_wide_integer = type->bits == 64 && type->kind != GPUSEM_TYPE_FLOAT;
    const bool is_forced =
        !parameter_field(parameter)->shown &&
        (gpusem_gcn_inline_code(view->arch, type, is_wide_integer ? literal : value) != NO_CODE ||
         literal <= 64);
    put(out, is_forced ? "lit(" : "");
    put_hex(out, literal);
    put(out, is_forced ? ")" : "");
}

static void spell_coded(writer *room, const gcn_view *view, const table_parameter *parameter,
                        draft_operand *operand)
{
    static const char *const sources[] = {"src_vccz", "src_execz", "src_scc", "src_lds_direct"};
    const coded found = gpusem_gcn_coded(view, parameter);
    if (found.kind == TAKES_INLINE || found.kind == TAKES_LITERAL) {
        operand->kind = GPUSEM_OPERAND_IMMEDIATE;
        operand->value = gpusem_gcn_constant(parameter_type(parameter), found.code, literal_of(view));
        if (found.kind == TAKES_INLINE)
            gpusem_gcn_write_inline(room, parameter_type(parameter), found.code);
        else
            put_literal(room, view, parameter, operand->value);
    } else if (found.kind == TAKES_STATUS || found.kind == TAKES_LDS) {
        operand->kind = GPUSEM_OPERAND_SPECIAL;
        put(room, sources[found.code - CODE_VCCZ]);
    } else if (found.kind == TAKES_NULL) {
        put(room, "null");
    } else if (parameter_field(parameter)->counted == COUNTED_IMAGE_LIST) {
        put_image_list(room, view, parameter_field(parameter));
    } else if (found.kind) {
        put_registers(room, view->arch, found);
        if (found.kind == TAKES_VECTOR && parameter_field(parameter)->half && view->arch->names_halves)
            put(room, gpusem_gcn_is_high(view, parameter) ? ".h" : ".l");
    } else if (parameter_field(parameter)->shown) {
        operand->kind = GPUSEM_OPERAND_IMMEDIATE;
        put_hex(room, operand->value = found.code);
    } else {
        operand->kind = GPUSEM_OPERAND_KEYWORD;
        put(room, "off");
    }
}

static draft_operand spell(writer *room, const gcn_view *view, const table_parameter *parameter,
                           const draft *written)
{
    const table_field *field = parameter_field(parameter);
    const size_t start = room->length;
    draft_operand operand = {.flags = (uint8_t)(has_bit(view->bits, field->neg) * GPUSEM_OPERAND_NEGATE |
                                                has_bit(view->bits, field->abs) * GPUSEM_OPERAND_ABSOLUTE |
                                                has_bit(view->bits, field->extend) * GPUSEM_OPERAND_EXTEND)};
    const bool may_be_symbol =
        field->kind == FIELD_TARGET ||
        (field->kind == FIELD_CODED && gpusem_gcn_coded(view, parameter).kind == TAKES_LITERAL);
    if (may_be_symbol && written->verbatim.length)
        return (draft_operand){
            .name = written->verbatim, .spelling = written->verbatim, .kind = GPUSEM_OPERAND_SYMBOL};
    if (field->kind == FIELD_CODED) {
        spell_coded(room, view, parameter, &operand);
    } else if (field->kind == FIELD_TARGET) {
        operand.kind = GPUSEM_OPERAND_TARGET;
        operand.value = written->code.address + 4 + (uint64_t)offset_at(view->bits, field);
        gpusem_write(room, "%u", (unsigned)get_field(view->bits, field->offset));
    } else {
        const bool is_number = field->kind == FIELD_NUMBER && field->style <= STYLE_SMALL_LITERAL;
        operand.kind = is_number ? GPUSEM_OPERAND_IMMEDIATE : GPUSEM_OPERAND_KEYWORD;
        const uint32_t number =
            number_at(view->bits, field) & (uint32_t)sem_ones(parameter_type(parameter)->bits);
        const uint32_t scope = field->style == STYLE_HINT ? gpusem_gcn_setting(view, ROLE_SCOPE) : 0;
        operand.value = (uint64_t)value_of_number(field, number);
        gpusem_gcn_write_field(room, view->arch, parameter, number + HINTS_PER_SCOPE * scope);
    }
    operand.spelling = (span){room->buffer + start, room->length - start};
    if (operand.kind != GPUSEM_OPERAND_IMMEDIATE && operand.kind != GPUSEM_OPERAND_TARGET)
        operand.name = operand.spelling;
    return operand;
}

void gpusem_gcn_spell_operands(draft *written, const gcn_view *view)
{
    writer room = {written->room, sizeof written->room, 0};
    written->operand_count = view->form->parameter_count;
    for (size_t i = 0; i < written->operand_count; i++)
        written->operands[i] = spell(&room, view, &form_parameters(view->form)[i], written);
}

static void put_operand(writer *out, const draft_operand *operand)
{
    const bool has_bars = operand->flags & GPUSEM_OPERAND_ABSOLUTE;
    const bool is_negated = operand->flags & GPUSEM_OPERAND_NEGATE;
    /* A minus before a number would be its sign. */
    const bool is_call = (is_negated && !has_bars && operand->kind == GPUSEM_OPERAND_IMMEDIATE) ||
                         (operand->flags & GPUSEM_OPERAND_EXTEND);
    put(out, is_call ? (is_negated ? "neg(" : "sext(") : is_negated ? "-" : "");
    put(out, has_bars ? "|" : "");
    gpusem_write_span(out, operand->spelling);
    put(out, has_bars ? "|" : is_call ? ")" : "");
}

void gpusem_gcn_print(writer *out, const draft *written, const variant *chosen)
{
    const meaning *of = row_meaning(chosen->row);
    put(out, of->drops_suffix ? form_mnemonic(chosen->form) : form_name(chosen->form));
    bool is_first = true;
    for (size_t i = 0; i < chosen->form->explicit_count; i++) {
        if (written->operands[i].spelling.length == 0)
            continue;
        const table_parameter *parameter = &form_parameters(chosen->form)[i];
        if (of->packing == PACKING_DUAL && parameter->role == ROLE_E)
            gpusem_write(out, " :: %s ", strrchr(form_name(chosen->form), ':') + 1);
        else
            put(out, is_first || (parameter->layout & LAYOUT_BAR) ? " " : ", ");
        is_first = false;
        put_operand(out, &written->operands[i]);
    }
}

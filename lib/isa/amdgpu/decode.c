/* From bytes to a form. Every bit that no operand takes has to be as its row says. */
#include "lib/isa/amdgpu/gcn.h"

#include <inttypes.h>

static bool has_marks(const gpusem_target *target, const table_format *format, const encoding *bits)
{
    return (format->targets & target->bit) && (bits->words[0] & format->mask) == format->value;
}

typedef struct attempt {
    machine_code code;
    size_t size;
    const char *mnemonic; /* of the last row with the opcode */
    const char *operand, *fault;
    size_t needed; /* bytes, if they were too few */
    size_t length;
    const gpusem_form *form;
    const table_row *row;
    coded operands[TABLE_MAX_FIELDS];
} attempt;

static bool try_row(const gpusem_target *target, attempt *state)
{
    const table_row *row = state->row;
    const gcn_view view = {target->arch, state->form, row_meaning(row), &state->code.bits, &state->code};
    state->mnemonic = form_mnemonic(state->form);
    /* Of an instruction that is cut short, the words that are there have to agree. */
    encoding mask = row_bits(row)->mask;
    if (state->size < sizeof mask)
        memset((char *)&mask + state->size, 0, sizeof mask - state->size);
    if (!agrees(&state->code.bits, &mask, &row_bits(row)->value))
        return false;
    size_t index = 0;
    const char *fault = gpusem_gcn_read_operands(&view, state->operands, &state->length, &index);
    if (state->length > state->size) {
        state->needed = state->length;
        return false;
    }
    state->fault = fault;
    state->operand = fault ? parameter_name(&form_parameters(state->form)[index]) : NULL;
    return !fault;
}

static bool find_row(const gpusem_target *target, const void *bytes, size_t size, attempt *state)
{
    const isa_tables *tables = target->tables;
    const size_t longest = target->arch->longest_insn;
    state->size = size;
    state->needed = size < 4 ? 4 : 0;
    state->mnemonic = state->fault = NULL;
    state->code = (machine_code){0};
    if (size >= sizeof(encoding) && longest <= sizeof(encoding))
        memcpy(&state->code.bits, bytes, sizeof(encoding));
    else
        memcpy(&state->code, bytes, size < longest ? size : longest);
    const uint32_t word = (uint32_t)state->code.bits.words[0];
    for (uint64_t left = size < 4 ? 0 : target->index->formats[word >> (32 - FORMAT_MARK_BITS)]; left;
         left &= left - 1) {
        const size_t i = (size_t)__builtin_ctzll(left);
        if (!has_marks(target, &tables->formats[i], &state->code.bits))
            continue;
        const uint64_t opcode =
            i << FORMAT_OPCODE_BITS | get_field(&state->code.bits, tables->formats[i].opcode);
        const table_opcode *end = first_with_opcode(tables, target->index, opcode + 1);
        for (const table_opcode *entry = first_with_opcode(tables, target->index, opcode); entry < end;
             entry++) {
            state->form = &tables->forms[entry->form];
            state->row = &form_rows(state->form)[entry->row];
            if ((state->row->targets & target->bit) && try_row(target, state))
                return true;
        }
    }
    return false;
}

static gpusem_status refuse_word(const attempt *state, gpusem_error *error)
{
    if (state->needed)
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 0, "the instruction has %zu bytes, not %zu", state->needed,
                    state->size);
    if (state->fault)
        return FAIL(error, GPUSEM_ERROR_UNKNOWN, 0, "illegal encoding of %s: operand %s %s", state->mnemonic,
                    state->operand, state->fault);
    if (state->mnemonic)
        return FAIL(error, GPUSEM_ERROR_UNKNOWN, 0, "unknown or reserved encoding of %s", state->mnemonic);
    return FAIL(error, GPUSEM_ERROR_UNKNOWN, 0, "unknown opcode in the word 0x%08" PRIx32,
                (uint32_t)state->code.bits.words[0]);
}

gpusem_status gpusem_gcn_decode(const void *bytes, size_t size, draft *written, variant *found,
                                gpusem_error *error)
{
    attempt state;
    if (!find_row(written->target, bytes, size, &state))
        return refuse_word(&state, error);
    written->is_encoded = true;
    memcpy(&written->code, &state.code, state.length);
    *found = (variant){.form = state.form, .row = state.row};
    return GPUSEM_OK;
}

size_t gpusem_gcn_scan(const gpusem_target *target, const void *bytes, size_t size, size_t *length,
                       gpusem_access *accesses)
{
    attempt state;
    if (!find_row(target, bytes, size, &state))
        return SIZE_MAX;
    *length = state.length;
    return gpusem_gcn_list_operands(
        &(gcn_view){target->arch, state.form, row_meaning(state.row), &state.code.bits, &state.code},
        state.operands, accesses);
}

/* The format with the most marks is the instruction's own. */
static int opcode_of(const gpusem_insn *insn)
{
    const isa_tables *tables = insn->target->tables;
    const encoding *bits = &insn->code.bits;
    const table_format *own = tables->formats;
    int most = 0;
    for (size_t i = 0; i < tables->format_count; i++) {
        const table_format *each = &tables->formats[i];
        const int marks = __builtin_popcount(each->mask);
        if (has_marks(insn->target, each, bits) && marks > most) {
            own = each;
            most = marks;
        }
    }
    return (int)(get_field(bits, own->opcode_top) << own->opcode.width | get_field(bits, own->opcode));
}

/* s_waitcnt does not wait on a counter whose bits are all set. Where a register is added, nothing is known.
 */
static int count_left_pending(const gpusem_insn *insn, unsigned counter)
{
    const meaning *of = &insn->meaning;
    const gpusem_form *form = insn->chosen.form;
    const gcn_view view = view_of(insn);
    if (of->action != ACTION_WAIT || form->explicit_count == 0)
        return of->action == ACTION_WAIT ? 0 : GPUSEM_NOT_APPLICABLE;
    const table_field *field = parameter_field(&form_parameters(form)[form->explicit_count - 1]);
    const uint32_t given = number_at(view.bits, field);
    for (const table_name *each = field_names(field); each < field_names(field) + field->name_count; each++) {
        if (each->counter == counter && (~given & counter_mask(each)))
            return (int)count_in(each, given);
    }
    const table_parameter *first = form_parameters(form);
    if (parameter_field(first)->kind == FIELD_CODED && gpusem_gcn_coded(&view, first).count)
        return GPUSEM_NOT_APPLICABLE;
    return counter == of->counter        ? (int)(given % 64)
           : counter == of->high_counter ? (int)((given >> 8) % 64)
                                         : GPUSEM_NOT_APPLICABLE;
}

int gpusem_gcn_field(const gpusem_insn *insn, gpusem_attribute attribute)
{
    if (attribute >= GPUSEM_ATTRIBUTE_VMCNT && attribute <= GPUSEM_ATTRIBUTE_KMCNT)
        return count_left_pending(insn, COUNTER_VM + attribute - GPUSEM_ATTRIBUTE_VMCNT);
    if (attribute == GPUSEM_ATTRIBUTE_OPCODE)
        return opcode_of(insn);
    if (attribute == GPUSEM_ATTRIBUTE_EARLY_CLOBBER)
        return insn->meaning.early_clobber;
    return attribute == GPUSEM_ATTRIBUTE_SCHEDULE ? insn->meaning.schedule : GPUSEM_NOT_APPLICABLE;
}

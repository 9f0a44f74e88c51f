/* From bytes to a form. Every bit that no operand takes has to be as its row says. */
#include "lib/gcn/gcn.h"

#include <inttypes.h>

static bool has_marks(const gpusem_target *target, const table_format *format, const encoding *bits)
{
    return (format->targets & target->bit) && (bits->words[0] & format->mask) == format->value;
}

typedef struct attempt {
    encoding given;
    size_t size;
    const char *mnemonic; /* of the last row with the opcode */
    const char *operand, *fault;
    size_t needed; /* bytes, if they were too few */
} attempt;

static bool try_row(attempt *state, draft *written, const variant *found)
{
    const table_row *row = found->row;
    const gcn_view view = view_from(written->target, found, &written->code.bits);
    written->code.bits = state->given;
    state->mnemonic = found->form->mnemonic;
    const size_t size = gpusem_gcn_size(&view);
    state->needed = size > state->size ? size : state->needed;
    if (size > state->size || !agrees(&state->given, &row->bits->mask, &row->bits->value))
        return false;
    written->code.bits.words[0] &= sem_ones(8 * (unsigned)size);
    size_t index = 0;
    state->fault = gpusem_gcn_fault(&view, &index);
    state->operand = state->fault ? found->form->parameters[index].name : NULL;
    return !state->fault;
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
                (uint32_t)state->given.words[0]);
}

gpusem_status gpusem_gcn_decode(const void *bytes, size_t size, draft *written, variant *found,
                                gpusem_error *error)
{
    const isa_tables *tables = written->target->tables;
    attempt state = {.size = size, .needed = size < 4 ? 4 : 0};
    memcpy(&state.given, bytes, size < 8 ? size : 8);
    written->is_encoded = true;
    for (size_t i = 0; size >= 4 && i < tables->format_count; i++) {
        if (!has_marks(written->target, &tables->formats[i], &state.given))
            continue;
        const uint64_t opcode = i << FORMAT_OPCODE_BITS | get_field(&state.given, tables->formats[i].opcode);
        for (const table_opcode *entry = first_with_opcode(tables, opcode);
             entry < tables->opcodes + tables->opcode_count && entry->opcode == opcode; entry++) {
            const gpusem_form *form = &tables->forms[entry->form];
            *found = (variant){.form = form, .row = &form->rows[entry->row]};
            if ((found->row->targets & written->target->bit) && try_row(&state, written, found))
                return GPUSEM_OK;
        }
    }
    return refuse_word(&state, error);
}

/* The format with the most marks is the instruction's own. */
static int opcode_of(const gpusem_insn *insn)
{
    const isa_tables *tables = insn->target->tables;
    const table_format *own = tables->formats;
    int most = 0;
    for (const table_format *each = tables->formats; each < tables->formats + tables->format_count; each++) {
        const int marks = __builtin_popcount(each->mask >> 23);
        if (has_marks(insn->target, each, &insn->code.bits) && marks > most) {
            own = each;
            most = marks;
        }
    }
    return (int)get_field(&insn->code.bits, own->opcode);
}

int gpusem_gcn_field(const gpusem_insn *insn, gpusem_attribute attribute)
{
    if (attribute == GPUSEM_ATTRIBUTE_OPCODE)
        return opcode_of(insn);
    if (attribute == GPUSEM_ATTRIBUTE_EARLY_CLOBBER)
        return insn->meaning.early_clobber;
    return attribute == GPUSEM_ATTRIBUTE_SCHEDULE ? insn->meaning.schedule : GPUSEM_NOT_APPLICABLE;
}

/* The queries on an instruction's text, bytes, modifiers and operands. */
#include "lib/core/insn.h"

#include <stdlib.h>

void gpusem_insn_free(gpusem_insn *insn)
{
    if (insn) {
        free(insn->halves[0]);
        free(insn->halves[1]);
    }
    free(insn);
}

const char *gpusem_insn_text(const gpusem_insn *insn)
{
    return insn ? insn->text : NULL;
}

const gpusem_target *gpusem_insn_target(const gpusem_insn *insn)
{
    return insn ? insn->target : NULL;
}

size_t gpusem_insn_bytes(const gpusem_insn *insn, void *bytes, size_t capacity)
{
    if (!insn || !is_encoded(arch_of(insn)) || (insn->code.hidden & ~HIDES_CONTROL))
        return 0;
    if (bytes && capacity >= insn->code.size)
        memcpy(bytes, &insn->code, insn->code.size);
    return insn->code.size;
}

uint64_t gpusem_insn_address(const gpusem_insn *insn)
{
    return insn ? insn->code.address : 0;
}

const gpusem_form *gpusem_insn_form(const gpusem_insn *insn)
{
    return insn ? insn->chosen.form : NULL;
}

const char *gpusem_insn_modifier(const gpusem_insn *insn, size_t index)
{
    for (unsigned i = 0; insn && i < insn->chosen.row->suffix_count; i++) {
        if (insn->chosen.choices[i] && !row_suffix(insn->chosen.row, i)->names_form && index-- == 0)
            return word_text(choice_word(insn->chosen.choices[i]));
    }
    return NULL;
}

static gpusem_status describe(const insn_operand *kept, gpusem_operand *operand)
{
    const gpusem_operand described = {
        sizeof described, (gpusem_operand_kind)kept->kind,
        kept->flags,      kept->name,
        kept->selector,   kept->value,
        kept->parameter,  kept->index,
        kept->bits,
    };
    return copy_sized(operand, &described);
}

size_t gpusem_insn_operand_count(const gpusem_insn *insn)
{
    return insn ? insn->operand_count : 0;
}

gpusem_status gpusem_insn_operand(const gpusem_insn *insn, size_t index, gpusem_operand *operand)
{
    if (index >= gpusem_insn_operand_count(insn))
        return GPUSEM_ERROR_ARGUMENT;
    return describe(&insn->operands[index], operand);
}

bool gpusem_insn_guard(const gpusem_insn *insn, gpusem_operand *guard)
{
    if (!insn || !insn->guard.name)
        return false;
    (void)describe(&insn->guard, guard);
    return true;
}

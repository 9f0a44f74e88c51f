#include "lib/insn.h"

#include "lib/draft.h"
#include "lib/ptx/ptx.h"

#include <stdlib.h>

static size_t string_room(const draft_operand *operand)
{
    return operand->name.length + operand->selector.length + 2;
}

static const char *keep(span text, char **strings)
{
    if (!text.text)
        return NULL;
    char *copy = memcpy(*strings, text.text, text.length);
    copy[text.length] = '\0';
    *strings += text.length + 1;
    return copy;
}

static insn_operand keep_operand(const draft_operand *operand, char **strings)
{
    const char *name = keep(operand->name, strings);
    const char *selector = keep(operand->selector, strings);
    return (insn_operand){name, selector, operand->value, operand->kind, operand->flags};
}

gpusem_status gpusem_draft_instantiate(draft *written, const variant *chosen, gpusem_insn **insn,
                                       gpusem_error *error)
{
    meaning result = gpusem_variant_meaning(chosen);
    gpusem_status status = gpusem_draft_check_operands(written, chosen, &result, error);
    if (status != GPUSEM_OK)
        return status;
    result.op.segments = written->target->segments;

    size_t operand_count = chosen->form->parameter_count;
    writer measure = {0};
    gpusem_ptx_print(&measure, written, chosen);
    size_t size = sizeof(gpusem_insn) + operand_count * sizeof(insn_operand) + measure.length + 1;
    for (size_t i = 0; i < operand_count; i++)
        size += string_room(&written->operands[i]);
    gpusem_insn *made = calloc(1, size + string_room(&written->guard));
    if (!made)
        return FAIL_MEMORY(error);

    char *strings = (char *)&made->operands[operand_count];
    writer text = {strings, measure.length + 1, 0};
    gpusem_ptx_print(&text, written, chosen);
    made->text = strings;
    strings += text.capacity;
    for (size_t i = 0; i < operand_count; i++)
        made->operands[i] = keep_operand(&written->operands[i], &strings);
    made->guard = keep_operand(&written->guard, &strings);
    made->chosen = *chosen;
    made->target = written->target;
    made->meaning = result;
    made->kernel = gpusem_native_bind(&result.op, written->target->level);
    gpusem_insn_connect(made, written->slots_by_name);
    *insn = made;
    return GPUSEM_OK;
}

gpusem_status gpusem_draft_finish(draft *written, gpusem_insn **insn, gpusem_error *error)
{
    variant chosen;
    gpusem_status status = gpusem_draft_match(written, &chosen, error);
    return status == GPUSEM_OK ? gpusem_draft_instantiate(written, &chosen, insn, error) : status;
}

void gpusem_insn_free(gpusem_insn *insn)
{
    free(insn);
}

const char *gpusem_insn_text(const gpusem_insn *insn)
{
    return insn ? insn->text : NULL;
}

const gpusem_form *gpusem_insn_form(const gpusem_insn *insn)
{
    return insn ? insn->chosen.form : NULL;
}

const char *gpusem_insn_modifier(const gpusem_insn *insn, size_t index)
{
    for (unsigned i = 0; insn && i < insn->chosen.row->suffix_count; i++) {
        if (insn->chosen.choices[i] && !insn->chosen.row->suffixes[i]->names_form && index-- == 0)
            return insn->chosen.choices[i]->word->text;
    }
    return NULL;
}

static gpusem_status describe(const insn_operand *kept, gpusem_operand *operand)
{
    const gpusem_operand described = {
        sizeof described, (gpusem_operand_kind)kept->kind, kept->flags, kept->name, kept->selector,
        kept->value,
    };
    return gpusem_copy_sized(operand, &described);
}

gpusem_status gpusem_insn_operand(const gpusem_insn *insn, size_t index, gpusem_operand *operand)
{
    if (!insn || index >= insn->chosen.form->parameter_count)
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

/* Instructions without text: from their parts, or as a sample of a variant. */
#include "lib/draft.h"
#include "lib/ptx/ptx.h"
#include "lib/random.h"

static gpusem_status import_operand(const gpusem_target *target, const void *given, draft_operand *imported,
                                    gpusem_error *error)
{
    gpusem_operand operand = {.size = sizeof operand};
    if (gpusem_copy_sized(&operand, given) != GPUSEM_OK)
        return FAIL(error, GPUSEM_ERROR_ARGUMENT, 0, "an operand's size is not set");
    if ((unsigned)operand.kind > GPUSEM_OPERAND_SYMBOL ||
        operand.flags > (GPUSEM_OPERAND_NEGATE | GPUSEM_OPERAND_NOT))
        return FAIL(error, GPUSEM_ERROR_ARGUMENT, 0, "an operand has an unknown kind or flag");
    span name = span_of(operand.name);
    bool is_named = operand.kind != GPUSEM_OPERAND_IMMEDIATE && operand.kind != GPUSEM_OPERAND_SINK;
    if (is_named != (name.text != NULL))
        return FAIL(error, GPUSEM_ERROR_OPERAND, 0,
                    "registers and symbols need a name, and only they take one");
    bool is_special = is_named && gpusem_ptx_special(target, name);
    if (is_special != (operand.kind == GPUSEM_OPERAND_SPECIAL) || (is_named && !gpusem_ptx_is_name(name)))
        return FAIL(error, GPUSEM_ERROR_OPERAND, 0, "'%.*s' is not a name for this kind of operand",
                    SPAN_ARGUMENTS(name));
    *imported = (draft_operand){.name = name,
                                .selector = span_of(operand.selector),
                                .value = operand.value,
                                .kind = (uint8_t)operand.kind,
                                .flags = (uint8_t)operand.flags};
    return GPUSEM_OK;
}

static gpusem_status import_guard(draft *written, const gpusem_operand *given, gpusem_error *error)
{
    const draft_operand *guard = &written->guard;
    gpusem_status status = import_operand(written->target, given, &written->guard, error);
    if (status == GPUSEM_OK &&
        (guard->kind != GPUSEM_OPERAND_REGISTER || (guard->flags & GPUSEM_OPERAND_NEGATE) ||
         guard->selector.text || guard->value))
        return FAIL(error, GPUSEM_ERROR_OPERAND, 0, "a guard is a predicate register, inverted or not");
    return status;
}

static gpusem_status import_parts(draft *written, const gpusem_insn_parts *parts, gpusem_error *error)
{
    gpusem_status status = parts->guard ? import_guard(written, parts->guard, error) : GPUSEM_OK;
    for (size_t i = 0; status == GPUSEM_OK && i < parts->modifier_count; i++) {
        status = parts->modifiers[i] ? gpusem_draft_add_word(written, span_of(parts->modifiers[i]), 0, error)
                                     : FAIL_NULL(error);
    }
    if (status == GPUSEM_OK && parts->operand_count > DRAFT_MAX_OPERANDS)
        return FAIL(error, GPUSEM_ERROR_OPERAND, 0, "more than %d operands", DRAFT_MAX_OPERANDS);
    /* The caller's operands may be of an older or newer size than ours. */
    for (size_t i = 0; status == GPUSEM_OK && i < parts->operand_count; i++) {
        const char *operand = (const char *)parts->operands + i * parts->operands->size;
        status =
            import_operand(written->target, operand, &written->operands[written->operand_count++], error);
    }
    return status;
}

gpusem_status gpusem_insn_build(const gpusem_target *target, const gpusem_insn_parts *parts,
                                gpusem_insn **insn, gpusem_error *error)
{
    if (insn)
        *insn = NULL;
    if (!target || !parts || !insn)
        return FAIL_NULL(error);
    gpusem_insn_parts given = {.size = sizeof given};
    if (gpusem_copy_sized(&given, parts) != GPUSEM_OK)
        return FAIL(error, GPUSEM_ERROR_ARGUMENT, 0, "the parts' size is not set");
    if (!given.form || (given.modifier_count && !given.modifiers) || (given.operand_count && !given.operands))
        return FAIL_NULL(error);
    draft written = {.target = target, .forms = given.form, .form_count = 1, .form_is_given = true};
    gpusem_status status = import_parts(&written, &given, error);
    return status == GPUSEM_OK ? gpusem_draft_finish(&written, insn, error) : status;
}

enum {
    PLAIN_TABLE = 0xe8 /* the majority of three */
};

gpusem_status gpusem_insn_sample(const gpusem_target *target, const gpusem_form *form, size_t variant_index,
                                 uint64_t seed, gpusem_insn **insn)
{
    variant chosen;
    if (insn)
        *insn = NULL;
    if (!target || !form || !insn || !gpusem_variant_at(form, target, variant_index, &chosen))
        return GPUSEM_ERROR_ARGUMENT;

    draft written = {.target = target, .operand_count = form->explicit_count};
    char selectors[TABLE_MAX_PARAMETERS][PTX_SELECTOR_SIZE];
    uint64_t state = seed;
    /* At most one operand is negated, since no form takes every combination. */
    bool may_negate = seed != 0 && !gpusem_variant_meaning(&chosen).op.plus_one;
    size_t negated = may_negate ? random_below(&state, form->explicit_count) : SIZE_MAX;
    for (size_t i = 0; i < form->explicit_count; i++) {
        const table_parameter *parameter = &form->parameters[i];
        draft_operand *operand = &written.operands[i];
        if (parameter->is_table) {
            operand->kind = GPUSEM_OPERAND_IMMEDIATE;
            operand->value = seed ? random_below(&state, 256) : PLAIN_TABLE;
            continue;
        }
        operand->name = span_of(parameter->name);
        if (i == negated && (parameter->flags & GPUSEM_PARAMETER_NEGATE))
            operand->flags = GPUSEM_OPERAND_NEGATE;
        if (seed && (parameter->flags & GPUSEM_PARAMETER_NOT) && random_below(&state, 2))
            operand->flags = GPUSEM_OPERAND_NOT;
        if (seed && parameter->selector != SELECTOR_NONE && random_below(&state, 4)) {
            gpusem_ptx_sample_selector(parameter->selector, &state, selectors[i]);
            operand->selector = span_of(selectors[i]);
        }
    }
    return gpusem_draft_instantiate(&written, &chosen, insn, NULL);
}

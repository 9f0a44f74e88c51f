/* Checks a draft's operands against a form's parameters. */
#include "lib/number.h"
#include "lib/ptx/ptx.h"

static gpusem_status refuse(const draft_operand *operand, const table_parameter *parameter, const char *why,
                            gpusem_error *error)
{
    return FAIL(error, GPUSEM_ERROR_OPERAND, operand->column, "operand %s (%s) %s", parameter->name,
                parameter->type->name, why);
}

static gpusem_status check_kind(const draft_operand *operand, const table_parameter *parameter,
                                gpusem_error *error)
{
    static const struct {
        unsigned needs;
        const char *refusal;
    } kinds[] = {
        [GPUSEM_OPERAND_REGISTER] = {GPUSEM_PARAMETER_REGISTER, "has to be a constant"},
        [GPUSEM_OPERAND_IMMEDIATE] = {GPUSEM_PARAMETER_IMMEDIATE, "cannot be a constant"},
        [GPUSEM_OPERAND_SINK] = {GPUSEM_PARAMETER_SINK, "cannot be '_'"},
        [GPUSEM_OPERAND_SPECIAL] = {GPUSEM_PARAMETER_SPECIAL, "cannot be a special register"},
        [GPUSEM_OPERAND_SYMBOL] = {GPUSEM_PARAMETER_SYMBOL, "cannot be a symbol"},
    };
    if (!(parameter->flags & kinds[operand->kind].needs))
        return refuse(operand, parameter, kinds[operand->kind].refusal, error);

    bool is_register = operand->kind == GPUSEM_OPERAND_REGISTER;
    unsigned allowed = is_register ? parameter->flags : 0;
    if ((operand->flags & GPUSEM_OPERAND_NEGATE) && !(allowed & GPUSEM_PARAMETER_NEGATE))
        return refuse(operand, parameter, "cannot be negated", error);
    if ((operand->flags & GPUSEM_OPERAND_NOT) && !(allowed & GPUSEM_PARAMETER_NOT))
        return refuse(operand, parameter, "cannot take '!'", error);
    if (operand->selector.text && !(allowed & GPUSEM_PARAMETER_SELECTOR))
        return refuse(operand, parameter, "cannot take a selector", error);

    bool takes_offset = (parameter->flags & GPUSEM_PARAMETER_IMMEDIATE) && parameter->type->bits >= 16 &&
                        parameter->type->bits <= 64 && !operand->flags && !operand->selector.text;
    if (operand->kind != GPUSEM_OPERAND_IMMEDIATE && operand->value != 0 && !takes_offset)
        return refuse(operand, parameter, "cannot take an offset", error);
    return GPUSEM_OK;
}

static gpusem_status convert_immediate(draft_operand *operand, const table_parameter *parameter,
                                       gpusem_error *error)
{
    const gpusem_type *type = parameter->type;
    if (operand->literal == 0 && operand->value > sem_ones(type->bits))
        return refuse(operand, parameter, "has more bits than its type", error);
    if (operand->literal != 0 && !(operand->literal & type->literals)) {
        bool wants_float = type->kind == GPUSEM_TYPE_FLOAT;
        return refuse(operand, parameter,
                      wants_float ? "needs a float constant, such as 1.0" : "cannot be this float constant",
                      error);
    }
    if (parameter->is_byte && operand->value > UINT8_MAX)
        return refuse(operand, parameter, "has to be from 0 to 255", error);

    if (type->kind == GPUSEM_TYPE_FLOAT) {
        unsigned own = type->bits == 32 ? LITERAL_SINGLE : LITERAL_DOUBLE;
        if (operand->literal != 0 && operand->literal != own)
            operand->value = gpusem_convert_element(
                type->element, own == LITERAL_SINGLE ? SEM_TYPE_F64 : SEM_TYPE_F32, operand->value, false);
        operand->literal = (uint8_t)own;
    } else if (type->kind == GPUSEM_TYPE_PREDICATE) {
        operand->value = operand->value != 0;
    }
    operand->value &= sem_ones(parameter->is_table ? 8 : type->bits);
    return GPUSEM_OK;
}

static gpusem_status check_special(const draft *written, const draft_operand *operand,
                                   const table_parameter *parameter, gpusem_error *error)
{
    const table_special *special = gpusem_ptx_special(written->target, operand->name);
    unsigned bits = parameter->type->bits;
    bool may_be_cut = bits >= special->narrowest || (parameter->flags & GPUSEM_PARAMETER_WIDENS);
    if (bits > special->type->bits || !may_be_cut || parameter->type->kind == GPUSEM_TYPE_FLOAT)
        return FAIL(error, GPUSEM_ERROR_OPERAND, operand->column, "%s is %s, but operand %s is %s",
                    special->name, special->type->name, parameter->name, parameter->type->name);
    return GPUSEM_OK;
}

/* Parameters 0, 1 and 2 of a form that takes selectors are d, a and b. */
static gpusem_status apply_selector(const draft_operand *operand, const table_parameter *parameter,
                                    size_t index, sem_op *op, gpusem_error *error)
{
    uint16_t *const selectors[] = {&op->select_d, &op->select_a, &op->select_b};
    if (index < 3 && gpusem_ptx_read_selector(parameter->selector, operand->selector, selectors[index]))
        return GPUSEM_OK;
    return FAIL(error, GPUSEM_ERROR_OPERAND, operand->column, "illegal selector '.%.*s'; operand %s takes %s",
                SPAN_ARGUMENTS(operand->selector), parameter->name,
                gpusem_ptx_selector_help(parameter->selector));
}

static gpusem_status check_operand(draft *written, const gpusem_form *form, size_t index, sem_op *op,
                                   gpusem_error *error)
{
    draft_operand *operand = &written->operands[index];
    const table_parameter *parameter = &form->parameters[index];
    gpusem_status status = check_kind(operand, parameter, error);
    if (status != GPUSEM_OK)
        return status;

    if (operand->flags & GPUSEM_OPERAND_NEGATE) {
        if (index + 1 == form->explicit_count)
            op->negate_addend = 1;
        else
            op->negate_product ^= 1;
    }
    if (operand->kind == GPUSEM_OPERAND_SPECIAL)
        return check_special(written, operand, parameter, error);
    if (operand->selector.text)
        return apply_selector(operand, parameter, index, op, error);
    if (operand->kind == GPUSEM_OPERAND_IMMEDIATE)
        status = convert_immediate(operand, parameter, error);
    if (parameter->is_table)
        op->table = (uint8_t)operand->value;
    return status;
}

gpusem_status gpusem_ptx_complete(draft *written, const variant *chosen, meaning *result, gpusem_error *error)
{
    const gpusem_form *form = chosen->form;
    for (size_t i = written->operand_count; i < form->parameter_count; i++)
        written->operands[i] =
            (draft_operand){.name = span_of(form->parameters[i].name), .column = written->end_column};

    unsigned results = 0;
    unsigned sinks = 0;
    for (size_t i = 0; i < form->explicit_count; i++) {
        gpusem_status status = check_operand(written, form, i, &result->op, error);
        if (status != GPUSEM_OK)
            return status;
        results += (form->parameters[i].flags & GPUSEM_PARAMETER_WRITE) != 0;
        sinks += written->operands[i].kind == GPUSEM_OPERAND_SINK;
    }
    if (sem_uses_sfu(&result->op))
        result->op.folded = written->operands[form->explicit_count - 1].kind == GPUSEM_OPERAND_IMMEDIATE;
    if (results > 1 && sinks == results)
        return FAIL(error, GPUSEM_ERROR_OPERAND, written->operands[0].column, "not every result can be '_'");
    if (result->op.negate_product + result->op.negate_addend + result->op.plus_one > 1)
        return FAIL(error, GPUSEM_ERROR_OPERAND, written->operands[1].column,
                    "a negated product, a negated addend and '.po' exclude each other");
    return GPUSEM_OK;
}

bool gpusem_ptx_fits(const draft *written, const variant *chosen, misfit *where)
{
    const gpusem_form *form = chosen->form;
    *where = (misfit){0};
    while (where->operand < written->operand_count && where->operand < form->explicit_count &&
           (written->form_is_given ||
            written->operands[where->operand].layout == form->parameters[where->operand].layout))
        where->operand++;
    return where->operand == written->operand_count &&
           (where->operand == 0 || where->operand == form->explicit_count);
}

gpusem_status gpusem_ptx_check_part(const gpusem_target *target, const draft_operand *operand,
                                    gpusem_error *error)
{
    if (operand->kind > GPUSEM_OPERAND_SYMBOL ||
        operand->flags > (GPUSEM_OPERAND_NEGATE | GPUSEM_OPERAND_NOT))
        return FAIL(error, GPUSEM_ERROR_OPERAND, 0, "an operand has a kind or flag that PTX lacks");
    bool is_special = operand->name.text && gpusem_ptx_special(target, operand->name);
    if (is_special != (operand->kind == GPUSEM_OPERAND_SPECIAL) ||
        (operand->name.text && !gpusem_ptx_is_name(operand->name)))
        return FAIL(error, GPUSEM_ERROR_OPERAND, 0, "'%.*s' is not a name for this kind of operand",
                    SPAN_ARGUMENTS(operand->name));
    return GPUSEM_OK;
}

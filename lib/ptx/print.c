#include "lib/ptx/ptx.h"

#include <inttypes.h>

/* Integers are signed decimals, as compilers write them. */
static void print_immediate(writer *out, const draft_operand *operand, const gpusem_type *type)
{
    uint64_t sign = type->bits >= 16 ? sem_ones(type->bits) ^ sem_ones(type->bits) >> 1 : 0;
    if (operand->literal == LITERAL_SINGLE)
        gpusem_write(out, "0f%08" PRIX64, operand->value);
    else if (operand->literal == LITERAL_DOUBLE)
        gpusem_write(out, "0d%016" PRIX64, operand->value);
    else
        gpusem_write(out, "%" PRId64, (int64_t)((operand->value ^ sign) - sign));
}

static void print_register(writer *out, const draft_operand *operand)
{
    gpusem_write(out, "%s%s%.*s", operand->flags & GPUSEM_OPERAND_NEGATE ? "-" : "",
                 operand->flags & GPUSEM_OPERAND_NOT ? "!" : "", (int)operand->name.length,
                 operand->name.text);
    if (operand->selector.text)
        gpusem_write(out, ".%.*s", SPAN_ARGUMENTS(operand->selector));
    if (operand->value)
        gpusem_write(out, "+%" PRId64, (int64_t)operand->value);
}

void gpusem_ptx_print(writer *out, const draft *written, const variant *chosen)
{
    if (written->guard.name.text) {
        gpusem_write(out, "@");
        print_register(out, &written->guard);
        gpusem_write(out, " ");
    }
    gpusem_write_variant(out, chosen);
    for (size_t i = 0; i < chosen->form->explicit_count; i++) {
        const table_parameter *parameter = &chosen->form->parameters[i];
        const draft_operand *operand = &written->operands[i];
        const char *separator = parameter->layout & LAYOUT_BAR ? "|" : ", ";
        gpusem_write(out, "%s%s", i == 0 ? " " : separator, parameter->layout & LAYOUT_OPENS ? "{" : "");
        if (operand->kind == GPUSEM_OPERAND_IMMEDIATE)
            print_immediate(out, operand, parameter->type);
        else if (operand->kind == GPUSEM_OPERAND_SINK)
            gpusem_write(out, "_");
        else
            print_register(out, operand);
        if (parameter->layout & LAYOUT_CLOSES)
            gpusem_write(out, "}");
    }
}

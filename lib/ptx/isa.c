/* PTX's samples, ports and accesses, which all follow from a form's parameters alone. */
#include "lib/ptx/ptx.h"
#include "lib/random.h"

static void sample(draft *written, const variant *chosen, uint64_t seed)
{
    const gpusem_form *form = chosen->form;
    uint64_t state = seed;
    /* At most one operand is negated, since no form takes every combination. */
    bool may_negate = seed != 0 && !gpusem_variant_meaning(chosen).op.plus_one;
    size_t negated = may_negate ? random_below(&state, form->explicit_count) : SIZE_MAX;
    written->operand_count = form->explicit_count;
    for (size_t i = 0; i < form->explicit_count; i++) {
        const table_parameter *parameter = &form->parameters[i];
        draft_operand *operand = &written->operands[i];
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
            char *selector = &written->room[i * PTX_SELECTOR_SIZE];
            gpusem_ptx_sample_selector(parameter->selector, &state, selector);
            operand->selector = span_of(selector);
        }
    }
}

static void sort_input_slots(gpusem_insn *insn)
{
    insn_port *const end = insn->inputs + insn->meaning.op.inputs;
    for (insn_port *port = insn->inputs; port < end; port++) {
        if (port->slot == NO_SLOT)
            continue;
        port->slot = 0;
        for (const insn_port *other = insn->inputs; other < end; other++)
            port->slot =
                (uint8_t)(port->slot + (other->slot != NO_SLOT && strcmp(other->name, port->name) < 0));
    }
}

static void connect(gpusem_insn *insn, const draft *written)
{
    const gpusem_form *form = insn->chosen.form;
    insn_port *next[] = {[GPUSEM_INPUT] = insn->inputs, [GPUSEM_OUTPUT] = insn->outputs};
    for (uint8_t i = 0; i < form->parameter_count; i++) {
        const table_parameter *parameter = &form->parameters[i];
        const insn_operand *operand = &insn->operands[i];
        gpusem_direction direction = parameter->flags & GPUSEM_PARAMETER_WRITE ? GPUSEM_OUTPUT : GPUSEM_INPUT;
        uint8_t bits = (uint8_t)(parameter->type->bits < 64 ? parameter->type->bits : 64);
        for (uint8_t element = 0; !parameter->is_table && element < parameter->type->bits / bits; element++) {
            *next[direction]++ = (insn_port){
                .flip = (operand->flags & GPUSEM_OPERAND_NOT) != 0,
                .addend = element ? 0 : operand->value,
                .name = operand->name,
                .type = parameter->type,
                .slot = operand->name ? insn->slot_counts[direction]++ : NO_SLOT,
                .bits = bits,
                .slot_bits = bits,
                .is_uniform = operand->kind == GPUSEM_OPERAND_SYMBOL,
                .parameter = i,
                .element = element,
            };
        }
    }
    if (written->slots_by_name)
        sort_input_slots(insn);
}

static size_t list_accesses(const gpusem_insn *insn, gpusem_access *accesses)
{
    size_t count = 0;
    for (uint32_t i = 0; i < insn->chosen.form->parameter_count; i++) {
        const table_parameter *parameter = &insn->chosen.form->parameters[i];
        const insn_operand *operand = &insn->operands[i];
        uint32_t flags = parameter->flags & GPUSEM_PARAMETER_WRITE ? GPUSEM_ACCESS_WRITE : GPUSEM_ACCESS_READ;
        if (parameter->flags & GPUSEM_PARAMETER_IMPLICIT)
            flags |= GPUSEM_ACCESS_IMPLICIT;
        unsigned file = operand->kind == GPUSEM_OPERAND_SPECIAL ? GPUSEM_FILE_SPECIAL : parameter->file;
        if (operand->name && operand->kind != GPUSEM_OPERAND_SYMBOL)
            accesses[count++] = (gpusem_access){operand->name, (gpusem_register_file)file, 0, 1, i, flags};
    }
    return count;
}

const isa gpusem_ptx_isa = {
    .tables = &gpusem_ptx_tables,
    .parse = gpusem_ptx_parse,
    .check_part = gpusem_ptx_check_part,
    .sample = sample,
    .fits = gpusem_ptx_fits,
    .complete = gpusem_ptx_complete,
    .print = gpusem_ptx_print,
    .connect = connect,
    .list_accesses = list_accesses,
    .open_reader = gpusem_ptx_open_reader,
    .read_next = gpusem_ptx_read_next,
    .free_reader = gpusem_ptx_free_reader,
};

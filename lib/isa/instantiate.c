/* Makes an instruction of a draft that has been matched: one allocation, bound to the engine and the step. */
#include "lib/eval/eval.h"
#include "lib/isa/draft.h"
#include "lib/step/step.h"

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
    return (insn_operand){name,          selector, operand->value, operand->index,
                          operand->bits, 0,        operand->kind,  operand->flags};
}

gpusem_status gpusem_draft_instantiate(draft *written, const variant *chosen, gpusem_insn **insn,
                                       gpusem_error *error)
{
    const isa *set = written->target->isa;
    meaning result = gpusem_variant_meaning(chosen);
    gpusem_tune(&result, written->target);
    gpusem_status status = set->complete(written, chosen, &result, error);
    if (status != GPUSEM_OK)
        return status;
    result.op.segments = written->target->segments;

    char usual[256];
    writer text = {usual, sizeof usual, 0};
    set->print(&text, written, chosen);
    const gpusem_form *form = chosen->form;
    const size_t operand_count =
        form->list == NO_LIST ? form->parameter_count + written->more_results : written->operand_count;
    const uint8_t input_count = result.op.inputs + result.extra_inputs;
    const uint8_t output_count = result.op.outputs + result.extra_outputs;
    const size_t port_count = (size_t)input_count + output_count;
    const size_t dpp_lanes =
        result.crossing == SEM_CROSSING_DPP || result.crossing == SEM_CROSSING_SWAP ? SEM_MAX_LANES : 0;
    size_t size = sizeof(gpusem_insn) + operand_count * sizeof(insn_operand) +
                  port_count * sizeof(insn_port) + dpp_lanes + text.length + 1 + string_room(&written->guard);
    const size_t room = memory_name_room(&result, text.length);
    size += room;
    for (size_t i = 0; i < operand_count; i++)
        size += string_room(&written->operands[i]);
    gpusem_insn *made = calloc(1, size);
    if (!made) {
        gpusem_insn_free(written->halves[0]);
        gpusem_insn_free(written->halves[1]);
        return FAIL_MEMORY(error);
    }
    memcpy(made->halves, written->halves, sizeof made->halves);

    made->inputs = (insn_port *)&made->operands[operand_count];
    made->outputs = made->inputs + input_count;
    made->port_counts[GPUSEM_INPUT] = input_count;
    made->port_counts[GPUSEM_OUTPUT] = output_count;
    made->dpp_sources = dpp_lanes ? (uint8_t *)(made->inputs + port_count) : NULL;
    char *strings = (char *)(made->inputs + port_count) + dpp_lanes;
    made->room = strings;
    strings += room;
    made->text = strings;
    if (text.length < sizeof usual)
        memcpy(strings, usual, text.length);
    else
        set->print(&(writer){strings, text.length + 1, 0}, written, chosen);
    strings += text.length + 1;
    made->operand_count = (uint16_t)operand_count;
    for (size_t i = 0; i < operand_count; i++) {
        made->operands[i] = keep_operand(&written->operands[i], &strings);
        made->operands[i].parameter = (uint8_t)parameter_index(written, form, i);
    }
    made->guard = keep_operand(&written->guard, &strings);
    made->chosen = *chosen;
    made->target = written->target;
    made->code = written->code;
    made->meaning = result;
    set->connect(made, written);
    gpusem_insn_bind(made);
    gpusem_plan_step(made);
    *insn = made;
    return GPUSEM_OK;
}

gpusem_status gpusem_draft_finish(draft *written, gpusem_insn **insn, gpusem_error *error)
{
    variant chosen;
    gpusem_status status = gpusem_draft_match(written, &chosen, error);
    return status == GPUSEM_OK ? gpusem_draft_instantiate(written, &chosen, insn, error) : status;
}

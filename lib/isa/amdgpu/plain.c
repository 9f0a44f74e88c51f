/* Describes the loads, stores and branches that a prepared block can do by itself. Buffers, with their range
 * checks and swizzles, are not among them. */
#include "lib/isa/amdgpu/step.h"

static bool describe_scalar(const step_state *step, plain_action *plain)
{
    unsigned words = 0;
    const location base = gpusem_gcn_locate(step, ROLE_A, &words);
    plain->address.uniform = base;
    plain->address.uniform.value = gpusem_gcn_scalar_offset(step);
    plain->alignment = 4;
    return words == 2 && base.home == HOME_UNIFORM &&
           gpusem_gcn_locate(step, ROLE_SCALAR_OFFSET, NULL).home == HOME_NONE;
}

static bool describe_shared(const step_state *step, plain_action *plain)
{
    const meaning *of = &step->insn->meaning;
    const uint32_t bytes = plain->registers.count * plain->registers.bytes / (of->stride ? 2 : 1);
    const uint32_t unit = of->stride * bytes;
    const uint32_t first = unit ? unit * setting_of(step, ROLE_OFFSET0) : setting_of(step, ROLE_OFFSET);
    plain->address = (address_form){gpusem_gcn_locate(step, ROLE_A, NULL), {.value = first}, 0, true};
    plain->ends_at_m0 = arch_of(step->insn)->limits_shared_by_m0;
    plain->second_half = unit ? unit * setting_of(step, ROLE_OFFSET1) - first : 0;
    plain->alignment = of->unaligned ? plain->registers.bytes : bytes == 12 ? 16 : bytes;
    return !unit || setting_of(step, ROLE_OFFSET1) > setting_of(step, ROLE_OFFSET0);
}

static bool describe_access(const step_state *step, plain_action *plain)
{
    const meaning *of = &step->insn->meaning;
    if (has_operand(step, ROLE_RESOURCE) || setting_of(step, ROLE_GDS) || of->adds_lane || of->transposes)
        return false;
    plain->registers = gpusem_gcn_data(step);
    plain->registers.of->bits = of->fills_half ? 16 : 32;
    plain->is_high_half = of->high_half;
    plain->keeps_other_half = keeps_other_half(step);
    plain->space = of->space;
    if (of->schedule == GPUSEM_SCHEDULE_SCALAR_MEMORY)
        return describe_scalar(step, plain);
    if (of->space == SPACE_SHARED)
        return describe_shared(step, plain);
    plain->address = gpusem_gcn_flat_address(step);
    plain->alignment = plain->registers.bytes;
    return true;
}

/* VCCZ and EXECZ are tests of a register pair, and so is SCC of its word. */
static bool describe_branch(const step_state *step, plain_action *plain)
{
    const meaning *of = &step->insn->meaning;
    const gcn_view view = view_of_step(step);
    if (!parameter_in_role(view.form, ROLE_TARGET))
        return false;
    plain->target = gpusem_gcn_locate(step, ROLE_TARGET, NULL).value;
    plain->condition = (location){HOME_NONE, 1, 0, 1};
    if (!of->condition)
        return true;
    const coded tested = gpusem_gcn_coded(&view, &form_parameters(view.form)[1]);
    plain->condition = (location){HOME_UNIFORM, tested.count > 1 ? 64 : 32, tested.first, 0};
    plain->is_inverted =
        (of->condition == CONDITION_ZERO) != (tested.kind == TAKES_STATUS && tested.code != CODE_SCC);
    return tested.count > 0;
}

void gpusem_gcn_describe_action(const step_state *step, plain_action *plain)
{
    const unsigned action = step->insn->meaning.action;
    if ((action == ACTION_LOAD || action == ACTION_STORE) && describe_access(step, plain))
        plain->kind = PLAIN_ACCESS;
    else if (action == ACTION_BRANCH && describe_branch(step, plain))
        plain->kind = PLAIN_BRANCH;
}

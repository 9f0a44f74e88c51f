/* Decodes a function, and cuts it into basic blocks. */
#include "flow.h"

static gpusem_status decode_all(gpusem_flow *flow)
{
    const gpusem_program *program = flow->program;
    const gpusem_function *function = &program->functions[flow->function].shown;
    gpusem_architecture architecture = {.size = sizeof architecture};
    gpusem_target_architecture(program->target, &architecture);
    const size_t shortest = program->module ? 1 : architecture.shortest_insn;
    /* With room for a last instruction that is cut short, and for a mark after it. */
    flow->insns = allocate(function->length / shortest + 2, sizeof *flow->insns);
    if (!flow->insns || function->address > UINT64_MAX - function->length)
        return flow->insns ? GPUSEM_ERROR_FORMAT : GPUSEM_ERROR_MEMORY;
    for (uint64_t at = 0; at < function->length;) {
        const uint64_t address = function->address + at;
        gpusem_insn *decoded = NULL;
        if (!program->module &&
            gpusem_insn_decode(program->target, (const char *)function->bytes + at, function->length - at,
                               address, &decoded, NULL) == GPUSEM_ERROR_MEMORY)
            return GPUSEM_ERROR_MEMORY;
        flow->insns[flow->insn_count++] =
            (flow_insn){.place.address = address,
                        .insn = program->module ? gpusem_module_insn(program->module, address) : decoded};
        at += decoded ? gpusem_insn_bytes(decoded, NULL, 0) : shortest;
    }
    return GPUSEM_OK;
}

/* NULL if none of the function's instructions starts there. */
static flow_insn *insn_at(gpusem_flow *flow, uint64_t address)
{
    const flow_insn *found =
        last_up_to((code_place){0, address}, flow->insns, flow->insn_count, sizeof *found);
    return found && found->place.address == address ? &flow->insns[found - flow->insns] : NULL;
}

/* The caller frees them. NULL if memory runs out. */
static uint64_t *targets_of(const gpusem_flow *flow, const gpusem_insn *insn, size_t *count)
{
    *count = gpusem_program_jump_targets(flow->program, flow->function, insn, NULL, 0);
    uint64_t *targets = allocate(*count, sizeof *targets);
    gpusem_program_jump_targets(flow->program, flow->function, insn, targets, *count);
    return targets;
}

static bool mark_starts(gpusem_flow *flow)
{
    flow->insns[0].starts_block = true;
    for (size_t i = 0; i < flow->insn_count; i++) {
        if (!ends_block(flow->insns[i].insn))
            continue;
        flow->insns[i + 1].starts_block = true;
        size_t count = 0;
        uint64_t *targets = targets_of(flow, flow->insns[i].insn, &count);
        if (!targets)
            return false;
        for (size_t k = 0; k < count; k++) {
            flow_insn *target = insn_at(flow, targets[k]);
            if (target)
                target->starts_block = true;
        }
        free(targets);
    }
    return true;
}

static bool cut_blocks(gpusem_flow *flow)
{
    size_t count = 0;
    for (size_t i = 0; i < flow->insn_count; i++) {
        count += flow->insns[i].starts_block;
        flow->insns[i].block = count - 1;
    }
    flow->blocks = allocate(count, sizeof *flow->blocks);
    if (!flow->blocks)
        return false;
    flow->block_count = count;
    for (size_t i = flow->insn_count; i-- > 0;) {
        gpusem_basic_block *block = &flow->blocks[flow->insns[i].block].shown;
        *block = (gpusem_basic_block){.size = sizeof *block, .first = i, .count = block->count + 1};
    }
    return true;
}

static int compare_indices(const void *left, const void *right)
{
    return (*(const size_t *)left > *(const size_t *)right) -
           (*(const size_t *)left < *(const size_t *)right);
}

static size_t sort_without_repeats(size_t *indices, size_t count)
{
    qsort(indices, count, sizeof *indices, compare_indices);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || indices[kept - 1] != indices[i])
            indices[kept++] = indices[i];
    }
    return kept;
}

static bool link_block(gpusem_flow *flow, size_t index)
{
    flow_block *block = &flow->blocks[index];
    const gpusem_insn *last = flow->insns[block->shown.first + block->shown.count - 1].insn;
    size_t target_count = 0;
    uint64_t *targets = targets_of(flow, last, &target_count);
    size_t *successors = targets ? allocate(target_count + 1, sizeof *successors) : NULL;
    size_t count = 0;
    for (size_t i = 0; successors && i < target_count; i++) {
        const flow_insn *target = insn_at(flow, targets[i]);
        if (target)
            successors[count++] = target->block;
    }
    free(targets);
    if (!successors)
        return false;
    block->calls = has_attribute(last, GPUSEM_ATTRIBUTE_CALL);
    block->returns = has_attribute(last, GPUSEM_ATTRIBUTE_RETURN);
    block->subroutine = block->calls && count == 1 && target_count == 1 ? successors[0] : NO_BLOCK;
    block->shown.is_open = !last || (has_attribute(last, GPUSEM_ATTRIBUTE_BRANCH) && !block->returns &&
                                     (count == 0 || count < target_count));
    if (!last || has_attribute(last, GPUSEM_ATTRIBUTE_FALLS_THROUGH)) {
        if (index + 1 < flow->block_count)
            successors[count++] = index + 1;
        else
            block->shown.is_open = true;
    }
    block->shown.successors = successors;
    block->shown.successor_count = sort_without_repeats(successors, count);
    return true;
}

static gpusem_status build(gpusem_flow *flow, gpusem_error *error)
{
    const gpusem_status status = decode_all(flow);
    if (status == GPUSEM_ERROR_FORMAT)
        return FAIL_DAMAGED(error, flow->program, "a function ends past the last address");
    bool is_built = status == GPUSEM_OK && mark_starts(flow) && cut_blocks(flow);
    for (size_t i = 0; is_built && i < flow->block_count; i++)
        is_built = link_block(flow, i);
    return is_built ? GPUSEM_OK : FAIL_MEMORY(error);
}

gpusem_status gpusem_flow_create(const gpusem_program *program, size_t function, gpusem_flow **flow,
                                 gpusem_error *error)
{
    if (flow)
        *flow = NULL;
    if (!program || !flow)
        return FAIL_NULL(error);
    if (function >= program->function_count)
        return FAIL(error, GPUSEM_ERROR_ARGUMENT, "%s has no function %zu", program->name, function);
    gpusem_flow *made = allocate(1, sizeof *made);
    if (!made)
        return FAIL_MEMORY(error);
    *made = (gpusem_flow){.program = program, .function = function};
    const gpusem_status status = build(made, error);
    if (status == GPUSEM_OK)
        *flow = made;
    else
        gpusem_flow_free(made);
    return status;
}

void gpusem_flow_free(gpusem_flow *flow)
{
    if (!flow)
        return;
    for (size_t i = 0; !flow->program->module && i < flow->insn_count; i++)
        gpusem_insn_free((gpusem_insn *)flow->insns[i].insn);
    for (size_t i = 0; i < flow->block_count; i++)
        free((void *)flow->blocks[i].shown.successors);
    free(flow->insns);
    free(flow->blocks);
    free(flow);
}

gpusem_status gpusem_flow_insn(const gpusem_flow *flow, size_t index, gpusem_flow_instruction *instruction)
{
    if (!flow)
        return GPUSEM_ERROR_ARGUMENT;
    if (index >= flow->insn_count)
        return GPUSEM_END;
    const flow_insn *found = &flow->insns[index];
    const gpusem_flow_instruction shown = {sizeof shown, found->place.address, found->insn, found->block,
                                           gpusem_program_callee(flow->program, flow->function, found->insn)};
    return gpusem_exchange(instruction, &shown);
}

gpusem_status gpusem_flow_block(const gpusem_flow *flow, size_t index, gpusem_basic_block *block)
{
    if (!flow)
        return GPUSEM_ERROR_ARGUMENT;
    return index < flow->block_count ? gpusem_exchange(block, &flow->blocks[index].shown) : GPUSEM_END;
}

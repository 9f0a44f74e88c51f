/* What a driver does for a PTX module. The core has laid it out already. */
#include "run.h"

enum {
    USUAL_STACK_BYTES = 8192
};

static gpusem_status place_variables(gpusem_device *device, gpusem_error *error)
{
    const gpusem_program *program = device->program;
    uint64_t sizes[2] = {0};
    for (const gpusem_global *each = program->globals; each < program->globals + program->global_count;
         each++) {
        const bool is_constant = each->space == GPUSEM_SPACE_CONST;
        sizes[is_constant] =
            each->address + each->length - (is_constant ? program->constants : program->base);
        if (sizes[is_constant] >= SLOT_BYTES)
            return FAIL(error, GPUSEM_ERROR_LIMIT, "the variables of one space take 4 GiB or more");
    }
    if (!gpusem_add_memory(device, program->base, sizes[0], false) ||
        !gpusem_add_memory(device, program->constants, sizes[1], true))
        return FAIL_MEMORY(error);
    gpusem_symbol each = {.size = sizeof each};
    for (size_t i = 0; gpusem_module_symbol(program->module, i, &each) == GPUSEM_OK; i++) {
        const uint64_t address = each.address + (each.space == GPUSEM_SPACE_CONST ? program->constants : 0);
        void *place = each.initial ? gpusem_device_memory(device, address, each.length) : NULL;
        if (place)
            memcpy(place, each.initial, each.length);
    }
    return GPUSEM_OK;
}

static gpusem_status list_instructions(const gpusem_module *module, code *all, gpusem_error *error)
{
    size_t count = 1;
    while (gpusem_module_insn(module, count))
        count++;
    *all = (code){.insns = allocate(count, sizeof(gpusem_insn *)),
                  .addresses = allocate(count, sizeof *all->addresses),
                  .count = count};
    if (!all->insns || !all->addresses) {
        gpusem_free_code(all, false);
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < count; i++) {
        all->addresses[i] = i + 1;
        all->insns[i] = gpusem_module_insn(module, i + 1);
    }
    return GPUSEM_OK;
}

static gpusem_status prepare(run *launch, gpusem_error *error)
{
    const gpusem_program *program = launch->device->program;
    for (const loaded_function *each = program->functions;
         each < program->functions + program->function_count; each++) {
        gpusem_symbol symbol = {.size = sizeof symbol};
        if (each->shown.is_kernel && each != launch->kernel)
            continue;
        gpusem_module_symbol(program->module, each->symbol, &symbol);
        launch->register_words =
            symbol.registers > launch->register_words ? symbol.registers : launch->register_words;
        launch->predicate_count =
            symbol.predicates > launch->predicate_count ? symbol.predicates : launch->predicate_count;
    }
    const uint32_t stack = launch->given.stack_bytes ? launch->given.stack_bytes : USUAL_STACK_BYTES;
    launch->shared_bytes = launch->kernel->shown.shared_bytes + launch->given.shared_bytes;
    launch->local_bytes = round_up(launch->kernel->shown.local_bytes + stack, 16);
    launch->windows = WINDOWS;
    launch->banks[0] = slot_at(launch->device, program->constants)->memory;
    launch->code = launch->device->codes;
    return launch->code->count ? GPUSEM_OK : list_instructions(program->module, launch->device->codes, error);
}

static const char *undefined_callee(const run *launch, const gpusem_outcome *call)
{
    gpusem_symbol callee = {.size = sizeof callee};
    gpusem_module_symbol(launch->device->program->module, call->symbol, &callee);
    return callee.is_defined ? NULL : callee.name;
}

/* The callee's frame starts with the result, and then each argument, aligned to its size. */
static bool pass(warp *caller, const gpusem_outcome *call, const runtime_call *callee, unsigned lane,
                 int argument, uint64_t *value)
{
    uint64_t offset = 0;
    uint32_t size = callee->result_bytes;
    for (int i = 0; i <= argument; i++) {
        offset = round_up(offset + size, callee->argument_bytes[i]);
        size = callee->argument_bytes[i];
    }
    return gpusem_access_memory(caller, lane, GPUSEM_SPACE_LOCAL, call->frame + offset, value, size,
                                argument < 0);
}

const driver gpusem_ptx_driver = {place_variables, prepare, NULL, NULL, undefined_callee, pass};

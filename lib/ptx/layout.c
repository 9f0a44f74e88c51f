/* Where a module's variables are. */
#include "lib/ptx/module.h"

static uint64_t round_up(uint64_t value, uint64_t alignment)
{
    return alignment > 1 ? (value + alignment - 1) / alignment * alignment : value;
}

static void place(module_symbol *variable, uint64_t *end)
{
    variable->shown.address = round_up(*end, variable->alignment);
    variable->is_placed = true;
    *end = variable->shown.address + variable->shown.length;
}

static bool is_variable_in(const module_symbol *symbol, unsigned space)
{
    return symbol->shown.kind == GPUSEM_SYMBOL_VARIABLE && symbol->shown.space == space;
}

static gpusem_symbol *owner_of(gpusem_module *module, const module_symbol *symbol)
{
    return symbol->shown.owner == GPUSEM_NO_SYMBOL ? NULL : &module->symbols.items[symbol->shown.owner].shown;
}

/* A kernel's own variables follow those that any kernel may use, and dynamic memory follows all. */
static void place_shared(gpusem_module *module)
{
    module_symbol *const first = module->symbols.items;
    const size_t count = module->symbols.count;
    uint64_t common = 0;
    for (size_t i = 0; i < count; i++) {
        const gpusem_symbol *owner = owner_of(module, &first[i]);
        if (is_variable_in(&first[i], SPACE_SHARED) && first[i].shown.length &&
            !(owner && owner->kind == GPUSEM_SYMBOL_KERNEL))
            place(&first[i], &common);
    }
    uint64_t end = common;
    uint64_t alignment = 16;
    for (size_t i = 0; i < count; i++) {
        gpusem_symbol *owner = owner_of(module, &first[i]);
        if (!is_variable_in(&first[i], SPACE_SHARED) || first[i].is_placed)
            continue;
        if (first[i].shown.length && owner) {
            owner->shared_bytes = owner->shared_bytes ? owner->shared_bytes : common;
            place(&first[i], &owner->shared_bytes);
            end = owner->shared_bytes > end ? owner->shared_bytes : end;
        }
        alignment = first[i].alignment > alignment && !first[i].is_placed ? first[i].alignment : alignment;
    }
    for (size_t i = 0; i < count; i++) {
        if (is_variable_in(&first[i], SPACE_SHARED) && !first[i].is_placed)
            first[i].shown.address = round_up(end, alignment);
        if (first[i].shown.kind == GPUSEM_SYMBOL_KERNEL)
            first[i].shown.shared_bytes = round_up(end, alignment);
    }
}

/* Returns what every frame is aligned to. */
static uint64_t place_others(gpusem_module *module)
{
    uint64_t ends[] = {[SPACE_GLOBAL] = module->options.global_base, [SPACE_CONST] = 0};
    uint64_t alignment = 16;
    for (size_t i = 0; i < module->symbols.count; i++) {
        module_symbol *each = &module->symbols.items[i];
        gpusem_symbol *owner = owner_of(module, each);
        const bool is_of_kernel = owner && each->is_parameter && owner->kind == GPUSEM_SYMBOL_KERNEL;
        each->shown.is_in_frame = owner && !is_of_kernel &&
                                  (is_variable_in(each, SPACE_LOCAL) || is_variable_in(each, SPACE_PARAM));
        alignment = each->shown.is_in_frame && each->alignment > alignment ? each->alignment : alignment;
        if (is_variable_in(each, SPACE_GLOBAL) || is_variable_in(each, SPACE_CONST))
            place(each, &ends[each->shown.space]);
        else if (is_of_kernel)
            place(each, &owner->parameter_bytes);
        else if (each->shown.is_in_frame && (each->is_parameter || is_variable_in(each, SPACE_LOCAL)))
            place(each, &owner->frame_bytes);
        if (each->is_parameter && each->shown.is_in_frame)
            owner->parameter_bytes = owner->frame_bytes;
    }
    return alignment;
}

/* A call's results and arguments lie where the callee's frame will have them. One that cannot, being no
 * .param variable or in another place for another call, leaves the call without a way to step. */
static void place_arguments(gpusem_module *module, gpusem_insn *call, uint64_t end)
{
    for (size_t i = 0; i < call->operand_count; i++) {
        const table_parameter *parameter = parameter_behind(call, i);
        if (!(parameter->layout & LAYOUT_OPENS_LIST))
            continue;
        const bool is_symbol = call->operands[i].kind == GPUSEM_OPERAND_SYMBOL;
        module_symbol *variable = is_symbol ? &module->symbols.items[call->operands[i].index] : NULL;
        if (variable && is_variable_in(variable, SPACE_PARAM) &&
            (!variable->is_placed || variable->shown.address == round_up(end, variable->alignment)))
            place(variable, &end);
        else
            call->meaning.action = ACTION_NONE;
    }
}

static void finish_function(gpusem_module *module, gpusem_symbol *function, uint64_t alignment)
{
    function->frame_bytes = round_up(function->frame_bytes, alignment);
    for (uint64_t i = 0; i < function->length; i++) {
        gpusem_insn *insn = module->insns.items[function->address - 1 + i];
        if (insn->meaning.effects & EFFECT_CALL)
            place_arguments(module, insn, function->frame_bytes);
    }
}

static void relocate(const gpusem_module *module, const relocation *each)
{
    const gpusem_symbol *meant = &module->symbols.items[each->symbol].shown;
    const uint64_t window = each->is_generic ? window_of(&module->options.windows, meant->space) : 0;
    const uint64_t value = (window + meant->address + each->addend) >> each->shift;
    memcpy((unsigned char *)module->symbols.items[each->variable].shown.initial + each->offset, &value,
           each->bytes);
}

void gpusem_module_lay_out(gpusem_module *module)
{
    place_shared(module);
    const uint64_t alignment = place_others(module);
    for (size_t i = 0; i < module->symbols.count; i++) {
        gpusem_symbol *each = &module->symbols.items[i].shown;
        if (each->kind == GPUSEM_SYMBOL_KERNEL || each->kind == GPUSEM_SYMBOL_FUNCTION)
            finish_function(module, each, alignment);
    }
    for (size_t i = 0; i < module->symbols.count; i++) {
        module_symbol *each = &module->symbols.items[i];
        if (each->alias == GPUSEM_NO_SYMBOL || each->shown.kind != GPUSEM_SYMBOL_FUNCTION)
            continue;
        const gpusem_symbol own = each->shown;
        each->shown = module->symbols.items[each->alias].shown;
        each->shown.name = own.name;
        each->shown.initial = own.initial;
    }
    for (size_t i = 0; i < module->relocations.count; i++)
        relocate(module, &module->relocations.items[i]);
}

/* Gathers what a reader reads into a module. */
#include "lib/ptx/reader.h"

static gpusem_status check_declared(const insn_operand *operand, gpusem_error *error)
{
    if (operand->name && operand->kind == GPUSEM_OPERAND_REGISTER && !operand->bits)
        return FAIL(error, GPUSEM_ERROR_UNKNOWN, 1, "'%.60s' is not declared", operand->name);
    return GPUSEM_OK;
}

gpusem_status gpusem_module_add(ptx_reader *reader, gpusem_insn *insn, gpusem_error *error)
{
    gpusem_module *module = reader->module;
    if (!MAKE_ROOM(module->insns, sizeof(gpusem_insn *))) {
        gpusem_insn_free(insn);
        return FAIL_MEMORY(error);
    }
    module->insns.items[module->insns.count++] = insn;
    insn->code.address = module->insns.count;
    insn->module = module;
    insn->function = reader->function;
    if (reader->function == GPUSEM_NO_SYMBOL)
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "this instruction is in no function");
    gpusem_status status = check_declared(&insn->guard, error);
    const size_t implicit = (size_t)insn->chosen.form->parameter_count - insn->chosen.form->explicit_count;
    for (size_t i = 0; status == GPUSEM_OK && i + implicit < insn->operand_count; i++) {
        insn_operand *operand = &insn->operands[i];
        status = check_declared(operand, error);
        if (operand->kind == GPUSEM_OPERAND_SYMBOL &&
            !gpusem_ptx_refer(reader, span_of(operand->name), &operand->index))
            return FAIL_MEMORY(error);
    }
    return status;
}

static bool runs_off_its_end(const ptx_reader *reader, uint64_t first)
{
    const gpusem_module *module = reader->module;
    if (module->insns.count < first ||
        gpusem_insn_attribute(module->insns.items[module->insns.count - 1], GPUSEM_ATTRIBUTE_FALLS_THROUGH))
        return true;
    for (size_t i = module->symbols.count;
         i-- > 0 && module->symbols.items[i].shown.owner == reader->function;) {
        if (module->symbols.items[i].shown.kind == GPUSEM_SYMBOL_LABEL)
            return module->symbols.items[i].shown.address > module->insns.count;
    }
    return false;
}

gpusem_status gpusem_module_end_function(ptx_reader *reader, gpusem_error *error)
{
    gpusem_symbol *function = &reader->module->symbols.items[reader->function].shown;
    gpusem_insn *last = NULL;
    gpusem_status status = runs_off_its_end(reader, function->address)
                               ? gpusem_insn_parse(reader->base.target, "ret", &last, error)
                               : GPUSEM_OK;
    if (last)
        status = gpusem_module_add(reader, last, error);
    function->length = reader->module->insns.count + 1 - function->address;
    function->registers = reader->words;
    function->predicates = reader->predicates;
    return status;
}

static gpusem_status read_all(ptx_reader *reader, gpusem_error *error)
{
    gpusem_insn *insn = NULL;
    gpusem_status status = GPUSEM_OK;
    while ((status = gpusem_ptx_read_next(&reader->base, &insn, error)) == GPUSEM_OK) {
        status = gpusem_module_add(reader, insn, error);
        if (status != GPUSEM_OK) {
            gpusem_locate("", reader->line, reader->column, error);
            return status;
        }
    }
    if (status != GPUSEM_END)
        return status;
    status = reader->depth ? FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "the file ends before the last '}'")
                           : gpusem_ptx_leave_scope(reader, error);
    if (status != GPUSEM_OK)
        gpusem_locate("", reader->line, reader->column, error);
    return status;
}

gpusem_status gpusem_module_read(const gpusem_target *target, const gpusem_module_options *options,
                                 gpusem_read_function *read, void *context, gpusem_module **module,
                                 gpusem_error *error)
{
    if (module)
        *module = NULL;
    if (!target || !read || !module)
        return FAIL_NULL(error);
    gpusem_module_options given = {.size = sizeof given};
    if (options && gpusem_copy_sized(&given, options) != GPUSEM_OK)
        return FAIL(error, GPUSEM_ERROR_ARGUMENT, 0, "the options' size is not set");
    if (target->isa != &gpusem_ptx_isa)
        return FAIL(error, GPUSEM_ERROR_UNSUPPORTED, 0, "only PTX has modules");
    gpusem_reader *reader = NULL;
    gpusem_module *made = calloc(1, sizeof *made);
    gpusem_status status = made && gpusem_reader_open(target, read, context, &reader) == GPUSEM_OK
                               ? GPUSEM_OK
                               : FAIL_MEMORY(error);
    if (status == GPUSEM_OK) {
        made->options = given;
        ((ptx_reader *)reader)->module = made;
        ((ptx_reader *)reader)->in_module = true;
        status = read_all((ptx_reader *)reader, error);
    }
    gpusem_reader_free(reader);
    if (status != GPUSEM_OK) {
        gpusem_module_free(made);
        return status;
    }
    gpusem_module_lay_out(made);
    *module = made;
    return GPUSEM_OK;
}

void gpusem_module_free(gpusem_module *module)
{
    if (!module)
        return;
    for (size_t i = 0; i < module->insns.count; i++)
        gpusem_insn_free(module->insns.items[i]);
    for (size_t i = 0; i < module->symbols.count; i++) {
        free((void *)module->symbols.items[i].shown.name);
        free((void *)module->symbols.items[i].shown.initial);
        free(module->symbols.items[i].targets);
    }
    free(module->insns.items);
    free(module->symbols.items);
    free(module->relocations.items);
    free(module);
}

const gpusem_insn *gpusem_module_insn(const gpusem_module *module, uint64_t address)
{
    return module && address - 1 < module->insns.count ? module->insns.items[address - 1] : NULL;
}

gpusem_status gpusem_module_symbol(const gpusem_module *module, size_t index, gpusem_symbol *symbol)
{
    if (!module)
        return GPUSEM_ERROR_ARGUMENT;
    return index < module->symbols.count ? gpusem_copy_sized(symbol, &module->symbols.items[index].shown)
                                         : GPUSEM_END;
}

uint32_t gpusem_module_find(const gpusem_module *module, const char *name)
{
    for (uint32_t i = 0; module && name && i < module->symbols.count; i++) {
        const gpusem_symbol *each = &module->symbols.items[i].shown;
        if (each->owner == GPUSEM_NO_SYMBOL && strcmp(each->name, name) == 0)
            return i;
    }
    return GPUSEM_NO_SYMBOL;
}

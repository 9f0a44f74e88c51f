/* Gathers what a reader reads into a module. */
#include "lib/isa/ptx/reader.h"

gpusem_status gpusem_module_append(ptx_reader *reader, gpusem_insn *insn, gpusem_error *error)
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
    return GPUSEM_OK;
}

static gpusem_status check_register(const ptx_reader *reader, gpusem_insn *insn, const insn_operand *operand,
                                    gpusem_error *error)
{
    if (!operand->name || operand->kind != GPUSEM_OPERAND_REGISTER)
        return GPUSEM_OK;
    if (!operand->bits)
        return FAIL(error, GPUSEM_ERROR_UNKNOWN, 1, "'%.60s' is not declared", operand->name);
    /* Each call has registers of its own, so a function does not step on one that it shares with its caller.
     */
    if (operand->index <
            (operand->bits == 1 ? reader->used_by_file.predicates : reader->used_by_file.words) &&
        reader->module->symbols.items[reader->function].shown.kind == GPUSEM_SYMBOL_FUNCTION) {
        insn->code.hidden |= HIDES_VALUE;
        insn->step_path = STEP_GENERAL;
    }
    return GPUSEM_OK;
}

static unsigned wanted_by(const gpusem_insn *insn, size_t operand)
{
    if (parameter_behind(insn, operand)->flags & GPUSEM_PARAMETER_REGISTER)
        return WANTS_ADDRESS;
    if (insn->meaning.action == ACTION_BRANCH)
        return operand == 0 ? WANTS_LABEL : WANTS_LIST;
    return operand == callee_operand(insn) ? WANTS_FUNCTION : WANTS_CALLEES;
}

/* A parameter of a function is in local memory, and a block's shared memory is part of its cluster's. */
static bool reaches(unsigned space, unsigned of_variable)
{
    return space == SPACE_GENERIC || space == of_variable ||
           (space == SPACE_LOCAL && of_variable == SPACE_PARAM) ||
           (space == SPACE_CLUSTER && of_variable == SPACE_SHARED);
}

/* A variable is the one in scope here. A label may come later, and hide a name from further out. */
static gpusem_status link_symbol(ptx_reader *reader, gpusem_insn *insn, size_t at, gpusem_error *error)
{
    insn_operand *operand = &insn->operands[at];
    const unsigned wanted = wanted_by(insn, at);
    binding found;
    if (wanted != WANTS_ADDRESS || !gpusem_ptx_find(reader, span_of(operand->name), &found))
        return gpusem_ptx_refer(reader, span_of(operand->name), wanted, &operand->index, error);
    const gpusem_symbol *symbol = &reader->module->symbols.items[found.index].shown;
    const unsigned action = insn->meaning.action;
    const bool is_access = action == ACTION_LOAD || action == ACTION_STORE || action == ACTION_ATOMIC;
    if (!(wanted >> symbol->kind & 1) ||
        (is_access && (!symbol->space || !reaches(insn->meaning.space, symbol->space))))
        return FAIL(error, GPUSEM_ERROR_OPERAND, 1, "'%.60s' is not a variable%s", operand->name,
                    is_access ? " of the instruction's state space" : " or a function");
    return GPUSEM_OK;
}

static gpusem_status link_operands(ptx_reader *reader, gpusem_insn *insn, gpusem_error *error)
{
    if (reader->function == GPUSEM_NO_SYMBOL)
        return FAIL(error, GPUSEM_ERROR_SYNTAX, 1, "this instruction is in no function");
    gpusem_status status = check_register(reader, insn, &insn->guard, error);
    const size_t implicit = (size_t)insn->chosen.form->parameter_count - insn->chosen.form->explicit_count;
    for (size_t i = 0; status == GPUSEM_OK && i + implicit < insn->operand_count; i++)
        status = insn->operands[i].kind == GPUSEM_OPERAND_SYMBOL
                     ? link_symbol(reader, insn, i, error)
                     : check_register(reader, insn, &insn->operands[i], error);
    return status;
}

/* Takes the instruction, even on failure. */
static gpusem_status add(ptx_reader *reader, gpusem_insn *insn, gpusem_error *error)
{
    gpusem_status status = link_operands(reader, insn, error);
    if (status == GPUSEM_OK && insn->meaning.action == ACTION_RETURN)
        status = gpusem_ptx_store_results(reader, error);
    if (status != GPUSEM_OK) {
        gpusem_insn_free(insn);
        return status;
    }
    return (insn->meaning.action == ACTION_CALL ? gpusem_ptx_add_call : gpusem_module_append)(reader, insn,
                                                                                              error);
}

static bool runs_off_its_end(const ptx_reader *reader, uint64_t first)
{
    const gpusem_module *module = reader->module;
    return module->insns.count < first || reader->labelled > module->insns.count ||
           gpusem_insn_attribute(module->insns.items[module->insns.count - 1],
                                 GPUSEM_ATTRIBUTE_FALLS_THROUGH);
}

gpusem_status gpusem_module_end_function(ptx_reader *reader, gpusem_error *error)
{
    gpusem_symbol *function = &reader->module->symbols.items[reader->function].shown;
    gpusem_insn *last = NULL;
    gpusem_status status = runs_off_its_end(reader, function->address)
                               ? gpusem_insn_parse(reader->base.target, "ret", &last, error)
                               : GPUSEM_OK;
    if (last)
        status = add(reader, last, error);
    function->length = reader->module->insns.count + 1 - function->address;
    function->registers = reader->used.words;
    function->predicates = reader->used.predicates;
    return status;
}

static gpusem_status read_all(ptx_reader *reader, gpusem_error *error)
{
    gpusem_insn *insn = NULL;
    gpusem_status status = GPUSEM_OK;
    while ((status = gpusem_ptx_read_next(&reader->base, &insn, error)) == GPUSEM_OK) {
        status = add(reader, insn, error);
        if (status != GPUSEM_OK) {
            if (usable_error(error))
                error->column = 1;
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
    if (options && copy_sized(&given, options) != GPUSEM_OK)
        return FAIL(error, GPUSEM_ERROR_ARGUMENT, 0, "the options' size is not set");
    if (target->arch->isa != GPUSEM_ISA_PTX)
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
        free(module->symbols.items[i].signature);
    }
    for (size_t i = 0; i < module->files.count; i++)
        free(module->files.items[i].path);
    free(module->files.items);
    free(module->lines.items);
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
    return index < module->symbols.count ? copy_sized(symbol, &module->symbols.items[index].shown)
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

uint64_t gpusem_module_branch_target(const gpusem_module *module, uint32_t list, size_t index)
{
    const module_symbol *found = module && list < module->symbols.count ? &module->symbols.items[list] : NULL;
    return found && found->targets && index < found->shown.length
               ? module->symbols.items[found->targets[index]].shown.address
               : 0;
}

uint64_t gpusem_module_symbol_address(const gpusem_module *module, uint32_t index, uint64_t frame,
                                      uint32_t rank)
{
    const gpusem_symbol *symbol = &module->symbols.items[index].shown;
    return symbol->address + (symbol->is_in_frame                    ? frame
                              : symbol->space == GPUSEM_SPACE_SHARED ? (uint64_t)rank << GPUSEM_RANK_SHIFT
                                                                     : 0);
}

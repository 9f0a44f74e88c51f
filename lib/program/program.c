/* Loading a program from a file's member, and the queries on it. */
#include "file.h"
#include "loaded.h"

#include <stdio.h>

gpusem_status gpusem_reserve_symbols(gpusem_program *program, size_t count, gpusem_error *error)
{
    program->functions = allocate(count, sizeof *program->functions);
    program->globals = allocate(count, sizeof *program->globals);
    return program->functions && program->globals ? GPUSEM_OK : FAIL_MEMORY(error);
}

loaded_function *gpusem_add_elf_function(gpusem_program *program, size_t symbol, uint64_t skipped)
{
    const elf_symbol *named = &program->elf.symbols[symbol];
    const elf_section *section = &program->elf.sections[named->section];
    const uint64_t length = named->size > skipped ? named->size - skipped : 0;
    const void *code = within(section->contents, named->value + skipped - section->header.sh_addr, length);
    if (!code)
        return NULL;
    loaded_function *added = &program->functions[program->function_count++];
    added->shown = (gpusem_function){.size = sizeof added->shown,
                                     .name = named->name,
                                     .section = section->name,
                                     .address = named->value + skipped,
                                     .length = length,
                                     .bytes = code};
    added->section = named->section;
    added->symbol = symbol;
    added->header_bytes = skipped;
    return added;
}

static gpusem_status read_member(gpusem_program *program, const gpusem_file *file, size_t index,
                                 const gpusem_program_options *options, gpusem_error *error)
{
    gpusem_member member = {.size = sizeof member};
    if (gpusem_file_member(file, index, &member) != GPUSEM_OK)
        return FAIL(error, GPUSEM_ERROR_ARGUMENT, "the file has no member %zu", index);
    gpusem_status status =
        options->target ? gpusem_check_target(file, index, options->target, error) : GPUSEM_OK;
    if (status != GPUSEM_OK)
        return status;
    program->kind = member.kind;
    program->base = options->base ? options->base : SLOT_AFTER_WINDOWS * SLOT_BYTES;
    program->name = strdup(member.name);
    program->file = (bytes){malloc(member.length + 1), member.length};
    if (!program->name || !program->file.data)
        return FAIL_MEMORY(error);
    status = gpusem_file_unpack(file, index, program->file.data, error);
    if (status == GPUSEM_OK)
        status = gpusem_target_open(options->target ? options->target : member.target,
                                    options->target_options, &program->target, error);
    if (status != GPUSEM_OK)
        return status;
    if (member.kind == GPUSEM_MEMBER_PTX)
        return gpusem_read_ptx(program, error);
    status = gpusem_elf_open(&program->elf, program->file, program->name, error);
    if (status == GPUSEM_OK)
        status = gpusem_reserve_symbols(program, program->elf.symbol_count, error);
    if (status != GPUSEM_OK)
        return status;
    if (member.kind == GPUSEM_MEMBER_CUBIN)
        return gpusem_read_cubin(program, error);
    status = gpusem_read_code_object(program, error);
    return status == GPUSEM_OK ? gpusem_settle_wave_size(program, options, error) : status;
}

static gpusem_status read_options(const gpusem_program_options *given, gpusem_program_options *options,
                                  gpusem_error *error)
{
    *options = (gpusem_program_options){.size = sizeof *options};
    if (given && gpusem_exchange(options, given) != GPUSEM_OK)
        return FAIL_NULL(error);
    if (options->base % SLOT_BYTES || options->base / SLOT_BYTES >= FIRST_WINDOW_SLOT)
        return FAIL(error, GPUSEM_ERROR_ARGUMENT, "the base has to be a multiple of 4 GiB below 2^40");
    return GPUSEM_OK;
}

gpusem_status gpusem_program_load(const gpusem_file *file, size_t member,
                                  const gpusem_program_options *options, gpusem_program **program,
                                  gpusem_error *error)
{
    if (program)
        *program = NULL;
    if (!file || !program)
        return FAIL_NULL(error);
    gpusem_program_options chosen;
    gpusem_status status = read_options(options, &chosen, error);
    if (status != GPUSEM_OK)
        return status;
    errno = 0;
    gpusem_program *made = allocate(1, sizeof *made);
    status = made ? read_member(made, file, member, &chosen, error) : FAIL_MEMORY(error);
    if (status == GPUSEM_OK)
        status = gpusem_list_ranges(made, error);
    if (status == GPUSEM_OK)
        status = gpusem_note_jumps(made, error);
    if (status == GPUSEM_OK)
        status = gpusem_read_lines(made, error);
    if (status == GPUSEM_OK)
        *program = made;
    else
        gpusem_program_free(made);
    return unless_out_of_memory(status, error);
}

/* Reading PTX is slow beside a search of its text, which a library's other members are spared. */
static bool may_have_name(const gpusem_file *file, size_t index, const char *name)
{
    gpusem_member member = {.size = sizeof member};
    gpusem_file_member(file, index, &member);
    char *text = malloc(member.length + 1);
    const bool is_absent = text && gpusem_file_unpack(file, index, text, NULL) == GPUSEM_OK &&
                           !memmem(text, member.length, name, strlen(name));
    free(text);
    return !is_absent;
}

gpusem_status gpusem_program_load_kernel(const gpusem_file *file, const char *kernel,
                                         const gpusem_program_options *options, gpusem_program **program,
                                         gpusem_error *error)
{
    if (program)
        *program = NULL;
    if (!file || !kernel || !program)
        return FAIL_NULL(error);
    gpusem_program_options chosen;
    size_t count = 0;
    gpusem_status status = read_options(options, &chosen, error);
    if (status != GPUSEM_OK ||
        (status = gpusem_file_select(file, chosen.target, NULL, &count, error)) != GPUSEM_OK)
        return status;
    size_t *members = allocate(count, sizeof *members);
    if (!members)
        return FAIL_MEMORY(error);
    gpusem_file_select(file, chosen.target, members, &count, NULL);
    status = FAIL(error, GPUSEM_ERROR_UNKNOWN, "there is no kernel '%s' in the %zu members for that target",
                  kernel, count);
    for (size_t i = 0, found = 0; status != GPUSEM_OK && i < count; i++) {
        if (count > 1 && !may_have_name(file, members[i], kernel))
            continue;
        status = gpusem_program_load(file, members[i], options, program, error);
        if (status != GPUSEM_OK)
            break;
        status = gpusem_program_find_kernel(*program, kernel, &found, error);
        if (status != GPUSEM_OK) {
            gpusem_program_free(*program);
            *program = NULL;
        }
    }
    free(members);
    return status;
}

void gpusem_program_free(gpusem_program *program)
{
    if (!program)
        return;
    for (size_t i = 0; i < program->function_count; i++)
        free(program->functions[i].parameters);
    for (size_t i = 0; i < program->path_count; i++)
        free(program->paths[i]);
    free(program->paths);
    free(program->rows);
    free(program->notes);
    free(program->ranges);
    free(program->by_address);
    free(program->functions);
    free(program->globals);
    free(program->section_addresses);
    gpusem_module_free(program->module);
    gpusem_target_free(program->target);
    gpusem_elf_close(&program->elf);
    free(program->file.data);
    free(program->name);
    free(program);
}

const gpusem_target *gpusem_program_target(const gpusem_program *program)
{
    return program ? program->target : NULL;
}

const gpusem_module *gpusem_program_module(const gpusem_program *program)
{
    return program ? program->module : NULL;
}

gpusem_status gpusem_program_function(const gpusem_program *program, size_t index, gpusem_function *function)
{
    if (!program)
        return GPUSEM_ERROR_ARGUMENT;
    return index < program->function_count ? gpusem_exchange(function, &program->functions[index].shown)
                                           : GPUSEM_END;
}

/* A C++ symbol has each identifier after its length: _Z5saxpyifPf, _ZN2ns5saxpyEi. */
static bool has_identifier(const char *symbol, const char *name)
{
    for (const char *at = after_prefix(symbol, "_Z"); at && *(at += strcspn(at, "123456789"));) {
        char *start = NULL;
        const size_t length = strtoul(at, &start, 10);
        if (length == strlen(name) && after_prefix(start, name))
            return true;
        at = start + strnlen(start, length);
    }
    return false;
}

gpusem_status gpusem_program_find_kernel(const gpusem_program *program, const char *name, size_t *index,
                                         gpusem_error *error)
{
    if (!program || !name || !index)
        return FAIL_NULL(error);
    size_t matches = 0;
    for (size_t i = 0; i < program->function_count; i++) {
        const gpusem_function *each = &program->functions[i].shown;
        const bool is_exact = strcmp(each->name, name) == 0;
        if (!each->is_kernel || !(is_exact || has_identifier(each->name, name)))
            continue;
        *index = i;
        matches++;
        if (is_exact)
            return GPUSEM_OK;
    }
    if (matches == 1)
        return GPUSEM_OK;
    gpusem_say(error, matches ? "several kernels are called '%s' in %s" : "there is no kernel '%s' in %s",
               name, program->name);
    const char *separator = matches ? ": " : "; it has ";
    for (const loaded_function *each = program->functions;
         each < program->functions + program->function_count; each++) {
        if (each->shown.is_kernel && (!matches || has_identifier(each->shown.name, name))) {
            gpusem_say_more(error, "%s%s", separator, each->shown.name);
            separator = ", ";
        }
    }
    return GPUSEM_ERROR_UNKNOWN;
}

gpusem_status gpusem_program_parameter(const gpusem_program *program, size_t kernel, size_t index,
                                       gpusem_kernel_parameter *parameter)
{
    if (!program || kernel >= program->function_count)
        return GPUSEM_ERROR_ARGUMENT;
    const loaded_function *owner = &program->functions[kernel];
    return index < owner->shown.parameter_count ? gpusem_exchange(parameter, &owner->parameters[index])
                                                : GPUSEM_END;
}

gpusem_status gpusem_program_global(const gpusem_program *program, size_t index, gpusem_global *global)
{
    if (!program)
        return GPUSEM_ERROR_ARGUMENT;
    return index < program->global_count ? gpusem_exchange(global, &program->globals[index]) : GPUSEM_END;
}

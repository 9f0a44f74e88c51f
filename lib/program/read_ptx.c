/* Lists what the core's module has. */
#include "loaded.h"

static size_t read_on(void *context, char *buffer, size_t capacity)
{
    bytes *rest = context;
    const size_t size = rest->size < capacity ? rest->size : capacity;
    memcpy(buffer, rest->data, size);
    *rest = (bytes){rest->data + size, rest->size - size};
    return size;
}

static void add_function(gpusem_program *program, const gpusem_symbol *symbol, size_t index)
{
    const bool is_kernel = symbol->kind == GPUSEM_SYMBOL_KERNEL;
    program->functions[program->function_count++] = (loaded_function){
        .shown = {.size = sizeof(gpusem_function),
                  .name = symbol->name,
                  .address = symbol->address,
                  .length = symbol->length,
                  .is_kernel = is_kernel,
                  .registers = symbol->registers,
                  .parameter_bytes = is_kernel ? symbol->parameter_bytes : 0,
                  .shared_bytes = is_kernel ? symbol->shared_bytes : 0,
                  .local_bytes = symbol->frame_bytes,
                  .cluster = {symbol->cluster[0], symbol->cluster[1], symbol->cluster[2]},
                  .counts_clusters = symbol->counts_clusters},
        .symbol = index,
        .entry = symbol->address,
    };
}

static int compare_symbol(const void *index, const void *each)
{
    const size_t wanted = *(const uint32_t *)index;
    return (wanted > ((const loaded_function *)each)->symbol) -
           (wanted < ((const loaded_function *)each)->symbol);
}

static bool add_parameter(gpusem_program *program, const gpusem_symbol *symbol)
{
    loaded_function *owner =
        bsearch(&symbol->owner, program->functions, program->function_count, sizeof *owner, compare_symbol);
    if (!owner)
        return true;
    const size_t count = owner->shown.parameter_count;
    gpusem_kernel_parameter *grown = realloc(owner->parameters, (count + 1) * sizeof *grown);
    if (!grown)
        return false;
    grown[count] = (gpusem_kernel_parameter){sizeof *grown, symbol->name, symbol->address, symbol->length};
    owner->parameters = grown;
    owner->shown.parameter_count++;
    return true;
}

static void add_global(gpusem_program *program, const gpusem_symbol *symbol)
{
    const uint64_t start = symbol->space == GPUSEM_SPACE_CONST ? program->constants : 0;
    program->globals[program->global_count++] = (gpusem_global){
        sizeof(gpusem_global), symbol->name, symbol->space, start + symbol->address, symbol->length};
}

gpusem_status gpusem_read_ptx(gpusem_program *program, gpusem_error *error)
{
    const gpusem_module_options options = {sizeof options, program->base, WINDOWS};
    bytes rest = program->file;
    while (rest.size && rest.data[rest.size - 1] == '\0') /* a fatbin's padding */
        rest.size--;
    gpusem_status status =
        gpusem_module_read(program->target, &options, read_on, &rest, &program->module, error);
    if (status != GPUSEM_OK)
        return status;
    program->constants = program_slot(program, 1);
    gpusem_symbol each = {.size = sizeof each};
    size_t count = 0;
    while (gpusem_module_symbol(program->module, count, &each) == GPUSEM_OK)
        count++;
    status = gpusem_reserve_symbols(program, count, error);
    for (size_t i = 0; status == GPUSEM_OK && i < count; i++) {
        gpusem_module_symbol(program->module, i, &each);
        if (each.kind == GPUSEM_SYMBOL_KERNEL || each.kind == GPUSEM_SYMBOL_FUNCTION) {
            if (each.is_defined)
                add_function(program, &each, i);
        } else if (each.kind != GPUSEM_SYMBOL_VARIABLE || each.is_in_frame) {
            continue;
        } else if (each.space == GPUSEM_SPACE_GLOBAL || each.space == GPUSEM_SPACE_CONST) {
            add_global(program, &each);
        } else if (each.space == GPUSEM_SPACE_PARAM && !add_parameter(program, &each)) {
            status = FAIL_MEMORY(error);
        }
    }
    return status;
}

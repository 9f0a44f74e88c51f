/* Lists an AMDGPU code object's functions and variables from its symbols, descriptors and metadata. */
#include "file.h"
#include "loaded.h"
#include "metadata.h"

#include <stdio.h>

enum {
    SYMBOL_TYPE_OLD_KERNEL = 10, /* of code object 2, which has a header before each kernel's code */
    OLD_HEADER_BYTES = 256,
    PRELOAD_STUB_BYTES = 256, /* for firmware that does not preload arguments */
};

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(loaded_function *const *)left)->shown.name,
                  (*(loaded_function *const *)right)->shown.name);
}

static int compare_to_name(const void *key, const void *entry)
{
    const bytes *wanted = key;
    const char *name = (*(loaded_function *const *)entry)->shown.name;
    const int order = strncmp((const char *)wanted->data, name, wanted->size);
    return order ? order : -(strlen(name) > wanted->size);
}

/* The function that the symbol NAME.kd describes, or NULL. */
static loaded_function *described_by(const gpusem_program *program, loaded_function *const *by_name,
                                     bytes symbol)
{
    const size_t suffix = strlen(".kd");
    if (symbol.size < suffix || memcmp(symbol.data + symbol.size - suffix, ".kd", suffix) != 0)
        return NULL;
    symbol.size -= suffix;
    loaded_function *const *found =
        bsearch(&symbol, by_name, program->function_count, sizeof(loaded_function *), compare_to_name);
    return found ? *found : NULL;
}

static bool read_descriptor(const gpusem_program *program, const elf_symbol *symbol, loaded_function *kernel)
{
    const elf_section *section = &program->elf.sections[symbol->section];
    kernel_descriptor *descriptor = &kernel->descriptor;
    const void *place =
        within(section->contents, symbol->value - section->header.sh_addr, sizeof *descriptor);
    if (!place)
        return false;
    memcpy(descriptor, place, sizeof *descriptor);
    kernel->shown.is_kernel = true;
    kernel->shown.shared_bytes = descriptor->group_segment_size;
    kernel->shown.local_bytes = descriptor->private_segment_size;
    kernel->shown.parameter_bytes = descriptor->kernarg_size;
    kernel->entry = program->base + symbol->value + (uint64_t)descriptor->entry_offset;
    kernel->entry += descriptor->kernarg_preload % PRELOAD_LENGTHS ? PRELOAD_STUB_BYTES : 0;
    return true;
}

static bool is_hidden(bytes argument)
{
    const bytes kind = gpusem_metadata_text(gpusem_metadata_get(argument, ".value_kind"));
    return kind.size > strlen("hidden_") && memcmp(kind.data, "hidden_", strlen("hidden_")) == 0;
}

/* The parameters' names are kept after the parameters themselves. */
static bool read_arguments(loaded_function *kernel)
{
    const metadata_items all = gpusem_metadata_items(gpusem_metadata_get(kernel->metadata, ".args"));
    size_t count = 0;
    size_t text = 0;
    bytes each;
    for (metadata_items items = all; gpusem_metadata_next(&items, &each) && !is_hidden(each); count++)
        text += gpusem_metadata_text(gpusem_metadata_get(each, ".name")).size + 1;
    kernel->parameters = allocate(count * sizeof *kernel->parameters + text, 1);
    if (!kernel->parameters)
        return false;
    char *names = (char *)(kernel->parameters + count);
    metadata_items items = all;
    kernel->shown.parameter_count = (uint32_t)count;
    kernel->shown.parameter_bytes = 0;
    for (gpusem_kernel_parameter *made = kernel->parameters; made < kernel->parameters + count; made++) {
        gpusem_metadata_next(&items, &each);
        const bytes name = gpusem_metadata_text(gpusem_metadata_get(each, ".name"));
        *made =
            (gpusem_kernel_parameter){sizeof *made, name.data ? memcpy(names, name.data, name.size) : NULL,
                                      gpusem_metadata_number(gpusem_metadata_get(each, ".offset")),
                                      gpusem_metadata_number(gpusem_metadata_get(each, ".size"))};
        names += name.size + 1;
        kernel->shown.parameter_bytes = made->offset + made->length;
    }
    return true;
}

static gpusem_status read_kernels(gpusem_program *program, loaded_function **by_name, gpusem_error *error)
{
    const elf_image *elf = &program->elf;
    for (size_t i = 0; i < program->function_count; i++)
        by_name[i] = &program->functions[i];
    qsort(by_name, program->function_count, sizeof(loaded_function *), compare_names);
    for (const elf_symbol *each = elf->symbols; each < elf->symbols + elf->symbol_count; each++) {
        if (each->type != STT_OBJECT || !each->section)
            continue;
        loaded_function *kernel =
            described_by(program, by_name, (bytes){(unsigned char *)each->name, strlen(each->name)});
        if (kernel && !read_descriptor(program, each, kernel))
            return FAIL_DAMAGED(error, program, "a kernel descriptor is not within its section");
        const bool is_variable = elf->sections[each->section].header.sh_flags & SHF_WRITE;
        if (!kernel)
            program->globals[program->global_count++] = (gpusem_global){
                sizeof(gpusem_global), each->name, is_variable ? GPUSEM_SPACE_GLOBAL : GPUSEM_SPACE_CONST,
                program->base + each->value, each->size};
    }
    metadata_items kernels =
        gpusem_metadata_items(gpusem_metadata_get(gpusem_metadata_of(elf), "amdhsa.kernels"));
    for (bytes each; gpusem_metadata_next(&kernels, &each);) {
        loaded_function *kernel =
            described_by(program, by_name, gpusem_metadata_text(gpusem_metadata_get(each, ".symbol")));
        if (!kernel || kernel->parameters)
            continue;
        kernel->metadata = each;
        kernel->shown.registers = (uint32_t)gpusem_metadata_number(gpusem_metadata_get(each, ".vgpr_count"));
        if (!read_arguments(kernel))
            return FAIL_MEMORY(error);
    }
    return GPUSEM_OK;
}

gpusem_status gpusem_read_code_object(gpusem_program *program, gpusem_error *error)
{
    for (size_t i = 0; i < program->elf.symbol_count; i++) {
        const elf_symbol *symbol = &program->elf.symbols[i];
        const bool has_header = symbol->type == SYMBOL_TYPE_OLD_KERNEL;
        if ((symbol->type != STT_FUNC && !has_header) || !symbol->section)
            continue;
        loaded_function *added = gpusem_add_elf_function(program, i, has_header ? OLD_HEADER_BYTES : 0);
        if (!added)
            return FAIL_DAMAGED(error, program, "a function is not within its section");
        added->shown.is_kernel = has_header;
        added->entry = program->base + added->shown.address;
    }
    loaded_function **by_name = allocate(program->function_count, sizeof(loaded_function *));
    const gpusem_status status = by_name ? read_kernels(program, by_name, error) : FAIL_MEMORY(error);
    free(by_name);
    return status;
}

gpusem_status gpusem_settle_wave_size(gpusem_program *program, const gpusem_program_options *options,
                                      gpusem_error *error)
{
    unsigned sizes = 0;
    for (size_t i = 0; i < program->function_count; i++) {
        const kernel_descriptor *descriptor = &program->functions[i].descriptor;
        sizes |= !descriptor->entry_offset ? 0U : descriptor->properties & PROPERTY_WAVE32 ? 32 : 64;
    }
    gpusem_architecture chip = {.size = sizeof chip};
    gpusem_target_architecture(program->target, &chip);
    if (sizes == 0 || sizes == chip.lanes)
        return GPUSEM_OK;
    if (sizes == (32 | 64))
        return FAIL(error, GPUSEM_ERROR_UNSUPPORTED, "%s has kernels for waves of 32 and of 64",
                    program->name);
    const char *name = gpusem_target_name(program->target);
    const int length = (int)(strlen("gcn:") + strcspn(name + strlen("gcn:"), ":"));
    char own[TARGET_NAME_BYTES];
    snprintf(own, sizeof own, "%.*s:wave%u", length, name, sizes);
    gpusem_target *target = NULL;
    const gpusem_status status = gpusem_target_open(own, options->target_options, &target, error);
    if (status == GPUSEM_ERROR_UNKNOWN)
        return FAIL_DAMAGED(error, program, "a kernel has a wave size that its chip lacks");
    if (status == GPUSEM_OK && options->target) {
        gpusem_say(error, "%s has code for %s, with waves of %u, but the target is %s", program->name,
                   gpusem_target_name(target), sizes, name);
        gpusem_target_free(target);
        return GPUSEM_ERROR_TARGET;
    }
    gpusem_target_free(program->target);
    program->target = target;
    return status;
}

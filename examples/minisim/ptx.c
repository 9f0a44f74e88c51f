/* Loads a PTX file. */
#include "minisim.h"

enum {
    STACK_BYTES = 8192 /* beyond the kernel's own frame */
};

void open_target(machine *gpu, const char *name)
{
    GPUSEM_DECLARE_ERROR(error);
    if (gpusem_target_open(name, &gpu->options, &gpu->target, &error) != GPUSEM_OK)
        fail("%s", error.message);
}

static size_t read_on(void *context, char *buffer, size_t capacity)
{
    bytes *rest = context;
    const size_t size = rest->size < capacity ? rest->size : capacity;
    memcpy(buffer, rest->data, size);
    *rest = (bytes){rest->data + size, rest->size - size};
    return size;
}

static void open_named_target(machine *gpu, const char *text)
{
    char name[24] = "ptx:";
    const char *directive = strstr(text, ".target ");
    directive = directive ? directive : strstr(text, ".target\t");
    if (!directive || sscanf(directive, ".target %15[a-z0-9_]", name + strlen(name)) != 1)
        fail("the file is neither ELF nor PTX with a .target");
    open_target(gpu, name);
}

/* With its variables' initial values. */
static bytes fill_space(const gpusem_module *module, gpusem_space space, uint64_t base)
{
    gpusem_symbol each = {.size = sizeof each};
    uint64_t end = 0;
    for (size_t i = 0; gpusem_module_symbol(module, i, &each) == GPUSEM_OK; i++)
        end = each.space == space ? each.address - base + each.length : end;
    const bytes filled = new_bytes(end);
    for (size_t i = 0; gpusem_module_symbol(module, i, &each) == GPUSEM_OK; i++) {
        if (each.space == space && each.initial)
            put_bytes(filled, each.address - base, each.initial, each.length);
    }
    return filled;
}

static void list_instructions(machine *gpu)
{
    gpusem_symbol each = {.size = sizeof each};
    for (size_t i = 0; gpusem_module_symbol(gpu->module, i, &each) == GPUSEM_OK; i++) {
        gpu->register_words = each.registers > gpu->register_words ? each.registers : gpu->register_words;
        gpu->predicate_count =
            each.predicates > gpu->predicate_count ? each.predicates : gpu->predicate_count;
    }
    while (gpusem_module_insn(gpu->module, gpu->insn_count + 1))
        gpu->insn_count++;
    gpu->insns = allocate(gpu->insn_count + 1, sizeof(gpusem_insn *));
    gpu->addresses = allocate(gpu->insn_count + 1, sizeof *gpu->addresses);
    for (size_t i = 0; i < gpu->insn_count; i++) {
        gpu->addresses[i] = i + 1;
        gpu->insns[i] = gpusem_module_insn(gpu->module, i + 1);
    }
}

void load_ptx(machine *gpu, bytes file)
{
    GPUSEM_DECLARE_ERROR(error);
    open_named_target(gpu, (const char *)file.data);
    const gpusem_module_options options = {sizeof options, add_region(gpu, (bytes){0}), WINDOWS};
    if (gpusem_module_read(gpu->target, &options, read_on, &file, &gpu->module, &error) != GPUSEM_OK)
        fail("line %zu, column %zu: %s", error.line, error.column, error.message);
    gpusem_symbol kernel = {.size = sizeof kernel};
    if (gpusem_module_symbol(gpu->module, gpusem_module_find(gpu->module, gpu->kernel), &kernel) !=
            GPUSEM_OK ||
        kernel.kind != GPUSEM_SYMBOL_KERNEL || !kernel.is_defined)
        fail("there is no kernel '%s'", gpu->kernel);
    if (kernel.parameter_bytes != gpu->parameters.size)
        fail("the kernel takes %" PRIu64 " bytes of arguments, not %zu", kernel.parameter_bytes,
             gpu->parameters.size);
    gpu->regions[gpu->region_count - 1] = fill_space(gpu->module, GPUSEM_SPACE_GLOBAL, options.global_base);
    gpu->banks[0] = fill_space(gpu->module, GPUSEM_SPACE_CONST, 0);
    gpu->shared = new_bytes(kernel.shared_bytes + gpu->dynamic_shared);
    gpu->lanes = 32;
    gpu->local_bytes = kernel.frame_bytes + STACK_BYTES;
    gpu->local = new_bytes(gpu->local_bytes * warp_count(gpu) * gpu->lanes);
    list_instructions(gpu);
    gpu->entry = insn_at(gpu, kernel.address);
}

/* Lists a cubin's functions and variables from its symbols and its .nv.info records, and gives each section
 * its address in a launch. */
#include "loaded.h"

enum {
    SYMBOL_IS_KERNEL = 0x10,   /* in st_other */
    SYMBOL_TYPE_VARIABLE = 13, /* of an object that is not linked */
    FIRST_FUNCTION = 1 << 28,  /* an address above any kernel's code */
    USER_CONSTANTS = 3,        /* the bank */
};

enum attribute {
    PARAMETER_BANK = 0x0a,
    FRAME_SIZE = 0x11,
    MIN_STACK_SIZE = 0x12,
    PARAMETER = 0x17,
    REGISTER_COUNT = 0x2f,
    CLUSTER_SIZE = 0x3d,
    USES_RESERVED_SHARED = 0x41,
    LARGE_PARAMETER = 0x45,
    USES_PAIRS = 0x52,
    BLOCKS_ARE_CLUSTERS = 0x5b,
};

int gpusem_bank_of(const elf_section *section)
{
    const char *number = after_prefix(section->name, ".nv.constant");
    return number && *number >= '0' && *number <= '9' ? (int)(strtoul(number, NULL, 10) & 0xff) : -1;
}

/* The functions are in the order of their symbols. */
static int compare_symbol(const void *index, const void *each)
{
    const uint64_t wanted = *(const uint64_t *)index;
    return (wanted > ((const loaded_function *)each)->symbol) -
           (wanted < ((const loaded_function *)each)->symbol);
}

static void read_function_record(gpusem_program *program, unsigned attribute, bytes record)
{
    const uint64_t symbol = number_in(record, 0, 4);
    const uint32_t value = (uint32_t)number_in(record, 4, 4);
    loaded_function *named =
        bsearch(&symbol, program->functions, program->function_count, sizeof *named, compare_symbol);
    if (named && attribute == REGISTER_COUNT)
        named->shown.registers = value;
    /* The least stack is all ones where there is recursion. */
    if (named && (attribute == FRAME_SIZE || attribute == MIN_STACK_SIZE) && value != UINT32_MAX &&
        value > named->shown.local_bytes)
        named->shown.local_bytes = value;
}

static gpusem_status read_kernel_record(loaded_function *kernel, unsigned attribute, bytes record)
{
    if (attribute == PARAMETER_BANK) {
        kernel->shown.parameter_address = number_in(record, 4, 2);
        kernel->shown.parameter_bytes = number_in(record, 6, 2);
    }
    for (unsigned axis = 0; attribute == CLUSTER_SIZE && axis < 3; axis++)
        kernel->shown.cluster[axis] = (uint32_t)number_in(record, (size_t)4 * axis, 4);
    if (attribute == USES_RESERVED_SHARED && !kernel->shown.shared_bytes)
        kernel->shown.shared_bytes = RESERVED_SHARED_BYTES;
    kernel->shown.counts_clusters |= attribute == BLOCKS_ARE_CLUSTERS;
    kernel->uses_pairs |= attribute == USES_PAIRS;
    if (attribute != PARAMETER && attribute != LARGE_PARAMETER)
        return GPUSEM_OK;
    const uint32_t ordinal = (uint32_t)number_in(record, 4, 2);
    const uint32_t count = kernel->shown.parameter_count;
    if (ordinal >= count) {
        gpusem_kernel_parameter *grown = realloc(kernel->parameters, (ordinal + 1) * sizeof *grown);
        if (!grown)
            return GPUSEM_ERROR_MEMORY;
        for (uint32_t i = count; i < ordinal; i++)
            grown[i] = (gpusem_kernel_parameter){.size = sizeof *grown};
        kernel->parameters = grown;
        kernel->shown.parameter_count = ordinal + 1;
    }
    /* From sm_100, flags follow a large parameter's size. */
    const uint64_t length = attribute == PARAMETER ? number_in(record, 8, 4) >> 18 : number_in(record, 8, 2);
    kernel->parameters[ordinal] =
        (gpusem_kernel_parameter){sizeof *kernel->parameters, NULL, number_in(record, 6, 2), length};
    return GPUSEM_OK;
}

/* `kernel` is NULL unless the section is one kernel's own. */
static gpusem_status read_records(gpusem_program *program, bytes records, loaded_function *kernel,
                                  gpusem_error *error)
{
    for (cubin_record each; take_cubin_record(&records, &each);) {
        read_function_record(program, each.attribute, each.value);
        if (kernel && read_kernel_record(kernel, each.attribute, each.value) != GPUSEM_OK)
            return FAIL_MEMORY(error);
    }
    return records.size ? FAIL_DAMAGED(error, program, "a record of .nv.info runs past its section")
                        : GPUSEM_OK;
}

/* Only one kernel runs at a time, so each starts at 0, and has the addresses that nvdisasm prints. */
static void place_sections(gpusem_program *program, loaded_function *const *kernels)
{
    uint64_t next_function = FIRST_FUNCTION;
    size_t slots = 0;
    static const char *const globals[] = {".nv.global", ".nv.global.init"};
    for (size_t i = 0; i < LENGTH(globals); i++) {
        const elf_section *found = gpusem_elf_find(&program->elf, globals[i]);
        if (found)
            program->section_addresses[found - program->elf.sections] = program_slot(program, slots++);
    }
    for (size_t i = 1; i < program->elf.section_count; i++) {
        const elf_section *each = &program->elf.sections[i];
        if ((each->header.sh_flags & SHF_EXECINSTR) && !kernels[i]) {
            program->section_addresses[i] = next_function;
            next_function += round_up(each->contents.size + 1, 1024);
        } else if (gpusem_bank_of(each) >= 0 && !is_of_a_function(each)) {
            program->section_addresses[i] = program_slot(program, slots++);
            if (gpusem_bank_of(each) == USER_CONSTANTS)
                program->constants = program->section_addresses[i];
        }
    }
}

static void add_global(gpusem_program *program, const elf_symbol *symbol)
{
    const uint64_t start = program->section_addresses[symbol->section];
    const bool is_constant = gpusem_bank_of(&program->elf.sections[symbol->section]) >= 0;
    if (start >= SLOT_BYTES && (!is_constant || start == program->constants))
        program->globals[program->global_count++] = (gpusem_global){
            sizeof(gpusem_global), symbol->name, is_constant ? GPUSEM_SPACE_CONST : GPUSEM_SPACE_GLOBAL,
            start + symbol->value, symbol->size};
}

/* `kernels` has the kernel of each code section that has one. */
static gpusem_status read_sections(gpusem_program *program, loaded_function **kernels, gpusem_error *error)
{
    const elf_image *elf = &program->elf;
    for (size_t i = 0; i < elf->symbol_count; i++) {
        if (elf->symbols[i].type != STT_FUNC || !elf->symbols[i].section)
            continue;
        loaded_function *added = gpusem_add_elf_function(program, i, 0);
        if (!added)
            return FAIL_DAMAGED(error, program, "a function is not within its section");
        added->shown.is_kernel = elf->symbols[i].other & SYMBOL_IS_KERNEL;
        if (added->shown.is_kernel)
            kernels[added->section] = added;
    }
    gpusem_status status = GPUSEM_OK;
    for (const elf_section *each = elf->sections;
         status == GPUSEM_OK && each < elf->sections + elf->section_count; each++) {
        loaded_function *kernel =
            each->header.sh_info < elf->section_count ? kernels[each->header.sh_info] : NULL;
        if (after_prefix(each->name, ".nv.info"))
            status = read_records(program, each->contents, kernel, error);
        else if (kernel && after_prefix(each->name, ".nv.shared."))
            kernel->shown.shared_bytes = each->header.sh_size;
    }
    place_sections(program, kernels);
    for (loaded_function *each = program->functions; each < program->functions + program->function_count;
         each++)
        each->entry = program->section_addresses[each->section] + each->shown.address;
    for (const elf_symbol *each = elf->symbols; each < elf->symbols + elf->symbol_count; each++) {
        if (each->type == STT_OBJECT || each->type == SYMBOL_TYPE_VARIABLE)
            add_global(program, each);
    }
    return status;
}

gpusem_status gpusem_read_cubin(gpusem_program *program, gpusem_error *error)
{
    loaded_function **kernels = allocate(program->elf.section_count, sizeof(loaded_function *));
    program->section_addresses = allocate(program->elf.section_count, sizeof *program->section_addresses);
    const gpusem_status status =
        kernels && program->section_addresses ? read_sections(program, kernels, error) : FAIL_MEMORY(error);
    free(kernels);
    return status;
}

const void *gpusem_program_bank(const gpusem_program *program, size_t kernel, uint32_t bank, uint64_t *length)
{
    if (!length)
        return NULL;
    *length = 0;
    if (!program || program->kind != GPUSEM_MEMBER_CUBIN || kernel >= program->function_count)
        return NULL;
    for (size_t i = 1; i < program->elf.section_count; i++) {
        const elf_section *each = &program->elf.sections[i];
        if (gpusem_bank_of(each) == (int64_t)bank && each->contents.size &&
            (!is_of_a_function(each) || each->header.sh_info == program->functions[kernel].section)) {
            *length = each->contents.size;
            return each->contents.data;
        }
    }
    return NULL;
}

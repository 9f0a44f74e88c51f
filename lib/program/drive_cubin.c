/* What NVIDIA's driver does for a cubin: relocations, constant banks, and the calling convention. */
#include "run.h"

/* Undefined function number i, by its symbol, is at this address + 16 i. */
#define FIRST_UNDEFINED UINT64_C(0xe0000000)

enum {
    USUAL_STACK_BYTES = 8192,
    LEAST_LOCAL_BYTES = 16384,
    FIRST_ARGUMENT_REGISTER = 4, /* and that of a result */
};

/* The bits from `shift` up of an address go to a field of the data or of the instruction. */
static const struct relocation_kind {
    uint8_t type;
    uint8_t first, width, shift;
    bool is_generic;   /* a constant's address is that in global memory, and not its offset in the bank */
    uint8_t low_first; /* if not 0, the lowest 8 of the bits go there, and the field has the rest */
} kinds[] = {
    {1, 0, 32, 0, false, 0},    /* R_CUDA_32 */
    {2, 0, 64, 0, false, 0},    /* R_CUDA_64 */
    {4, 0, 64, 0, true, 0},     /* R_CUDA_G64 */
    {56, 32, 32, 0, false, 0},  /* R_CUDA_ABS32_LO_32 */
    {57, 32, 32, 32, false, 0}, /* R_CUDA_ABS32_HI_32 */
    {58, 34, 47, 2, false, 0},  /* R_CUDA_ABS47_34 */
    {68, 0, 0, 0, false, 0},    /* R_CUDA_YIELD_OPCODE9_0 and the next mark a YIELD, which stays */
    {69, 0, 0, 0, false, 0},    /* R_CUDA_YIELD_CLEAR_PRED4_87 */
    {75, 34, 47, 2, false, 16}, /* R_CUDA_ABS55_16_34 */
};

static uint64_t address_of(const gpusem_program *program, const elf_relocation *each, bool is_generic)
{
    const size_t section = each->symbol.section;
    if (!section)
        return FIRST_UNDEFINED + 16 * each->symbol_index;
    const bool is_offset = gpusem_bank_of(&program->elf.sections[section]) >= 0 && !is_generic;
    return (is_offset ? 0 : program->section_addresses[section]) + each->symbol.value;
}

static gpusem_status apply(const gpusem_program *program, const elf_relocation *each, bytes contents,
                           gpusem_error *error)
{
    const struct relocation_kind *kind = kinds;
    while (kind < kinds + LENGTH(kinds) && kind->type != each->type)
        kind++;
    const bool is_unplaced = after_prefix(program->elf.sections[each->symbol.section].name, ".nv.shared");
    if (kind == kinds + LENGTH(kinds) || is_unplaced ||
        (!each->symbol.section && each->symbol.type != STT_FUNC && kind->width))
        return FAIL(error, GPUSEM_ERROR_UNSUPPORTED, "%s refers to '%s' by a relocation of type %u, which %s",
                    program->name, each->symbol.name, each->type,
                    program->elf.header.e_type == ET_REL ? "nvlink has to resolve first" : "is unsupported");
    __extension__ typedef unsigned __int128 instruction;
    const size_t size = (kind->first + kind->width + 7U) / 8;
    unsigned char *place = within(contents, each->offset, size);
    if (!place)
        return FAIL_DAMAGED(error, program, "a relocation is not within its section");
    const unsigned low_width = kind->low_first ? 8 : 0;
    const instruction low_field = (((instruction)1 << low_width) - 1) << kind->low_first;
    const instruction field = (((instruction)1 << kind->width) - 1) << kind->first;
    instruction bits = 0;
    memcpy(&bits, place, size);
    const uint64_t held =
        (uint64_t)((bits & field) >> kind->first << low_width | (bits & low_field) >> kind->low_first);
    const uint64_t addend = each->has_addend ? (uint64_t)each->addend : held << kind->shift;
    const instruction value = (address_of(program, each, kind->is_generic) + addend) >> kind->shift;
    bits = (bits & ~field & ~low_field) | (value >> low_width << kind->first & field) |
           (value << kind->low_first & low_field);
    memcpy(place, &bits, size);
    return GPUSEM_OK;
}

/* Copies a section's contents into memory of its size, and relocates them. */
static gpusem_status load_section(const gpusem_program *program, size_t index, bytes to, gpusem_error *error)
{
    const elf_image *elf = &program->elf;
    if (elf->sections[index].contents.size)
        memcpy(to.data, elf->sections[index].contents.data, elf->sections[index].contents.size);
    for (const elf_section *table = elf->sections; table < elf->sections + elf->section_count; table++) {
        gpusem_status status =
            is_relocation_table(table) && table->header.sh_info == index ? GPUSEM_OK : GPUSEM_END;
        for (size_t i = 0; status == GPUSEM_OK; i++) {
            elf_relocation each;
            status = gpusem_elf_relocation(elf, table, i, &each);
            if (status == GPUSEM_OK)
                status = apply(program, &each, to, error);
            else if (status != GPUSEM_END)
                status = FAIL_DAMAGED(error, program, "a relocation names no symbol");
        }
        if (status != GPUSEM_END)
            return status;
    }
    return GPUSEM_OK;
}

static gpusem_status place_variables(gpusem_device *device, gpusem_error *error)
{
    const gpusem_program *program = device->program;
    gpusem_status status = GPUSEM_OK;
    for (size_t i = 1; status == GPUSEM_OK && i < program->elf.section_count; i++) {
        const elf_section *each = &program->elf.sections[i];
        const uint64_t address = program->section_addresses[i];
        if (address < SLOT_BYTES)
            continue;
        if (each->header.sh_size >= SLOT_BYTES)
            return FAIL(error, GPUSEM_ERROR_LIMIT, "%s of %s takes 4 GiB or more", each->name, program->name);
        status = gpusem_add_memory(device, address, each->header.sh_size, gpusem_bank_of(each) >= 0)
                     ? load_section(program, i, slot_at(device, address)->memory, error)
                     : FAIL_MEMORY(error);
    }
    return status;
}

static gpusem_status decode_section(const gpusem_program *program, size_t index, code *to,
                                    gpusem_error *error)
{
    const size_t size = program->elf.sections[index].contents.size;
    const bytes copy = {allocate(size, 1), size};
    gpusem_status status = copy.data ? load_section(program, index, copy, error) : FAIL_MEMORY(error);
    if (status == GPUSEM_OK)
        status = gpusem_append_code(to, program->target, copy, program->section_addresses[index], error);
    free(copy.data);
    return status;
}

/* The kernel's own section, and those of all functions that have their own. */
static gpusem_status decode(const gpusem_program *program, const loaded_function *kernel, code *to,
                            gpusem_error *error)
{
    gpusem_status status = decode_section(program, kernel->section, to, error);
    for (size_t i = 1; status == GPUSEM_OK && i < program->elf.section_count; i++) {
        if ((program->elf.sections[i].header.sh_flags & SHF_EXECINSTR) && program->section_addresses[i])
            status = decode_section(program, i, to, error);
    }
    if (status != GPUSEM_OK)
        gpusem_free_code(to, true);
    return status;
}

/* Bank 0 is in global memory too, since a kernel may take the address of a parameter. */
static gpusem_status load_bank(run *launch, size_t section, int bank, gpusem_error *error)
{
    const gpusem_program *program = launch->device->program;
    const elf_section *own = &program->elf.sections[section];
    if (!is_of_a_function(own)) {
        launch->banks[bank] = slot_at(launch->device, program->section_addresses[section])->memory;
        return GPUSEM_OK;
    }
    if (own->header.sh_info != launch->kernel->section || launch->banks[bank].data)
        return GPUSEM_OK;
    if (bank == 0) {
        launch->packet = gpusem_add_memory(launch->device, 0, own->contents.size, true);
        launch->banks[0] = slot_at(launch->device, launch->packet)->memory;
    } else {
        launch->banks[bank] = (bytes){allocate(own->contents.size, 1), own->contents.size};
        launch->owns_bank[bank] = true;
    }
    return launch->banks[bank].data ? load_section(program, section, launch->banks[bank], error)
                                    : FAIL_MEMORY(error);
}

static gpusem_status fill_banks(run *launch, gpusem_error *error)
{
    const gpusem_program *program = launch->device->program;
    for (size_t i = 1; i < program->elf.section_count; i++) {
        const int bank = gpusem_bank_of(&program->elf.sections[i]);
        const gpusem_status status = bank >= 0 && bank < BANKS && !launch->owns_bank[bank]
                                         ? load_bank(launch, i, bank, error)
                                         : GPUSEM_OK;
        if (status != GPUSEM_OK)
            return status;
    }
    unsigned char *place =
        within(launch->banks[0], launch->kernel->shown.parameter_address, launch->parameters.size);
    if (!place || !launch->packet)
        return FAIL_DAMAGED(error, program, "the kernel has no constant bank 0 with room for its parameters");
    memcpy(place, launch->parameters.data, launch->parameters.size);
    gpusem_special each = {.size = sizeof each};
    uint32_t offset = 0;
    for (size_t i = 0; gpusem_target_driver_constant(program->target, i, &each, &offset) == GPUSEM_OK; i++) {
        uint64_t value = 0;
        if (gpusem_launch_value(launch, &each, &value))
            put_number(launch->banks[0], offset, gpusem_type_bits(each.type) / 8, value);
    }
    return GPUSEM_OK;
}

static gpusem_status prepare(run *launch, gpusem_error *error)
{
    const gpusem_function *kernel = &launch->kernel->shown;
    const uint32_t stack = launch->given.stack_bytes;
    launch->register_words = launch->chip.general_registers;
    launch->predicate_count = launch->chip.predicate_registers;
    /* From sm_90 dynamic shared memory follows the reserved part, even where no section counts that. */
    const bool follows_reserved =
        launch->chip.has_clusters && launch->given.shared_bytes && !kernel->shared_bytes;
    launch->shared_bytes = (follows_reserved ? RESERVED_SHARED_BYTES : round_up(kernel->shared_bytes, 16)) +
                           launch->given.shared_bytes;
    launch->local_bytes = round_up(kernel->local_bytes + (stack ? stack : USUAL_STACK_BYTES), 16);
    if (!stack && launch->local_bytes < LEAST_LOCAL_BYTES)
        launch->local_bytes = LEAST_LOCAL_BYTES;
    launch->windows = (gpusem_windows){.shared = WINDOWS.shared, .local = WINDOWS.local};
    code *own = &launch->device->codes[launch->given.kernel];
    launch->code = own;
    const gpusem_status status =
        own->count ? GPUSEM_OK : decode(launch->device->program, launch->kernel, own, error);
    return status == GPUSEM_OK ? fill_banks(launch, error) : status;
}

/* ptxas's code for tcgen05.alloc.cta_group::2 passes the columns to the second block through words that the
 * driver presets (ptxv): an mbarrier that expects one arrival, and the parity that each block waits for. */
static void start_block(block *started)
{
    const uint64_t mbarrier = 0x48;
    const uint64_t parity = 0x50;
    if (!started->run->kernel->uses_pairs)
        return;
    put_number(started->shared, mbarrier, 8, UINT64_C(0x7ffff800001ffffe));
    put_number(started->shared, parity, 4, started->rank % 2 == 0);
}

static const char *undefined_callee(const run *launch, const gpusem_outcome *call)
{
    const elf_image *elf = &launch->device->program->elf;
    const uint64_t index = (call->target - FIRST_UNDEFINED) / 16;
    return index < elf->symbol_count && !elf->symbols[index].section ? elf->symbols[index].name : NULL;
}

/* Arguments take registers in turn, and a pair starts at an even one. */
static bool pass(warp *caller, const gpusem_outcome *call, const runtime_call *callee, unsigned lane,
                 int argument, uint64_t *value)
{
    (void)call;
    const gpusem_warp view = gpusem_view_of(caller, (position){0}, 0);
    unsigned number = FIRST_ARGUMENT_REGISTER;
    unsigned words = argument < 0 ? callee->result_bytes / 4U : 0;
    for (int i = 0; i <= argument; i++) {
        number = (unsigned)round_up(number + words, callee->argument_bytes[i] / 4U);
        words = callee->argument_bytes[i] / 4U;
    }
    for (unsigned i = 0; i < words; i++) {
        if (argument < 0)
            *register_of(&view, number + i, lane) = (uint32_t)(*value >> 32 * i);
        else
            *value |= (uint64_t)*register_of(&view, number + i, lane) << 32 * i;
    }
    return true;
}

const driver gpusem_cubin_driver = {place_variables, prepare, start_block, NULL, undefined_callee, pass};

/* What AMD's runtime does for a linked code object, as LLVM's AMDGPUUsage describes it: the image, the
 * dispatch packet, the hidden arguments, and each wave's first registers. */
#include "metadata.h"
#include "run.h"

enum {
    USUAL_STACK_BYTES = 4096,
    /* In the slot that starts with the dispatch packet. */
    QUEUE = 256,
    ARGUMENTS = 512,
    HIDDEN_BYTES = 256,
    MAX_USER_SCALARS = 32,
};

enum {
    RELOCATION_ABS64 = 3,
    RELOCATION_RELATIVE64 = 13,
};

/* The descriptor's properties, and its second word of resources. */
enum {
    HAS_SCRATCH_BUFFER = 1 << 0,
    FIRST_PAIR_PROPERTY = 1,
    HAS_SCRATCH_SIZE = 1 << 6,
    FIRST_BLOCK_INDEX = 7,
    HAS_GROUP_INFO = 1 << 10,
    FIRST_THREAD_AXES_BIT = 11,
};

static gpusem_status relocate(const gpusem_program *program, const elf_section *table, bytes image,
                              gpusem_error *error)
{
    elf_relocation each;
    gpusem_status status = GPUSEM_OK;
    for (size_t i = 0; (status = gpusem_elf_relocation(&program->elf, table, i, &each)) == GPUSEM_OK; i++) {
        if (each.type != RELOCATION_RELATIVE64 && (each.type != RELOCATION_ABS64 || !each.symbol.section))
            return FAIL(
                error, GPUSEM_ERROR_UNSUPPORTED,
                "%s refers to '%s', which it does not define, or by a relocation of the unsupported type %u",
                program->name, each.symbol.name, each.type);
        if (!put_number(image, each.offset, 8, program->base + each.symbol.value + (uint64_t)each.addend))
            break;
    }
    return status == GPUSEM_END ? GPUSEM_OK
                                : FAIL_DAMAGED(error, program, "a relocation is not within the image");
}

static gpusem_status place_variables(gpusem_device *device, gpusem_error *error)
{
    const gpusem_program *program = device->program;
    const elf_section *const first = program->elf.sections;
    const elf_section *const end = first + program->elf.section_count;
    if (program->elf.header.e_type != ET_DYN)
        return FAIL(error, GPUSEM_ERROR_UNSUPPORTED, "%s is not linked; 'ld.lld -shared' does that",
                    program->name);
    uint64_t size = 0;
    for (const elf_section *each = first; each < end; each++) {
        const GElf_Shdr *header = &each->header;
        if (!(header->sh_flags & SHF_ALLOC))
            continue;
        if (header->sh_addr >= SLOT_BYTES || header->sh_size >= SLOT_BYTES - header->sh_addr)
            return FAIL(error, GPUSEM_ERROR_LIMIT, "the image of %s takes 4 GiB or more", program->name);
        size = header->sh_addr + header->sh_size > size ? header->sh_addr + header->sh_size : size;
    }
    if (!gpusem_add_memory(device, program->base, size, false))
        return FAIL_MEMORY(error);
    const bytes image = slot_at(device, program->base)->memory;
    for (const elf_section *each = first; each < end; each++) {
        if ((each->header.sh_flags & SHF_ALLOC) && each->contents.size)
            memcpy(image.data + each->header.sh_addr, each->contents.data, each->contents.size);
    }
    if (gpusem_elf_find(&program->elf, ".rel.dyn") || gpusem_elf_find(&program->elf, ".relr.dyn"))
        return FAIL(error, GPUSEM_ERROR_UNSUPPORTED,
                    "%s has relocations outside .rela.dyn, which are unsupported", program->name);
    const elf_section *relocations = gpusem_elf_find(&program->elf, ".rela.dyn");
    return relocations ? relocate(program, relocations, image, error) : GPUSEM_OK;
}

typedef struct hidden_argument {
    const char *kind;
    uint16_t offset; /* from code object 5 on, for a kernel without metadata */
    uint8_t size;
    uint64_t value;
} hidden_argument;

static uint64_t dimensions_of(const gpusem_launch *given)
{
    return given->grid[2] > 1 || given->block[2] > 1 ? 3 : given->grid[1] > 1 || given->block[1] > 1 ? 2 : 1;
}

/* Those that are not listed are zero. Among them are the buffers of printf and of calls to the host. */
static void put_hidden_arguments(const run *launch, bytes arguments)
{
    const gpusem_launch *given = &launch->given;
    const hidden_argument known[] = {
        {"hidden_block_count_x", 0, 4, given->grid[0]},
        {"hidden_block_count_y", 4, 4, given->grid[1]},
        {"hidden_block_count_z", 8, 4, given->grid[2]},
        {"hidden_group_size_x", 12, 2, given->block[0]},
        {"hidden_group_size_y", 14, 2, given->block[1]},
        {"hidden_group_size_z", 16, 2, given->block[2]},
        {"hidden_grid_dims", 64, 2, dimensions_of(given)},
        {"hidden_dynamic_lds_size", 120, 4, given->shared_bytes},
        {"hidden_private_base", 192, 4, launch->windows.local >> 32},
        {"hidden_shared_base", 196, 4, launch->windows.shared >> 32},
        {"hidden_queue_ptr", 200, 8, launch->packet + QUEUE},
    };
    const bytes listed = gpusem_metadata_get(launch->kernel->metadata, ".args");
    /* Code object 5 has its fixed layout even where the metadata leaves an argument out. */
    const bool has_fixed_layout =
        !listed.data || launch->device->program->elf.header.e_ident[EI_ABIVERSION] >= 3;
    for (const hidden_argument *each = known; each < known + LENGTH(known); each++) {
        if (has_fixed_layout)
            put_number(arguments, round_up(launch->parameters.size, 8) + each->offset, each->size,
                       each->value);
        metadata_items items = gpusem_metadata_items(listed);
        for (bytes item; gpusem_metadata_next(&items, &item);) {
            if (metadata_is(gpusem_metadata_get(item, ".value_kind"), each->kind))
                put_number(arguments, gpusem_metadata_number(gpusem_metadata_get(item, ".offset")),
                           each->size, each->value);
        }
    }
}

/* HSA's hsa_kernel_dispatch_packet_t, and the apertures of amd_queue_t. */
static void describe_launch(const run *launch, bytes packet)
{
    const gpusem_launch *given = &launch->given;
    const uint64_t kernel_dispatch = 2; /* the packet's type */
    put_number(packet, 0, 2, kernel_dispatch);
    put_number(packet, 2, 2, dimensions_of(given));
    for (size_t axis = 0; axis < 3; axis++) {
        put_number(packet, 4 + 2 * axis, 2, given->block[axis]);
        put_number(packet, 12 + 4 * axis, 4, (uint64_t)given->block[axis] * given->grid[axis]);
    }
    put_number(packet, 24, 4, launch->local_bytes);
    put_number(packet, 28, 4, launch->shared_bytes);
    put_number(packet, 40, 8, launch->packet + ARGUMENTS);
    put_number(packet, QUEUE + 64, 4, launch->windows.shared >> 32);
    put_number(packet, QUEUE + 68, 4, launch->windows.local >> 32);
    put_hidden_arguments(launch, (bytes){packet.data + ARGUMENTS, packet.size - ARGUMENTS});
    memcpy(packet.data + ARGUMENTS, launch->parameters.data, launch->parameters.size);
}

static gpusem_status decode(const gpusem_program *program, code *to, gpusem_error *error)
{
    gpusem_status status = GPUSEM_OK;
    for (size_t i = 1; status == GPUSEM_OK && i < program->elf.section_count; i++) {
        const elf_section *each = &program->elf.sections[i];
        if (each->header.sh_flags & SHF_EXECINSTR)
            status = gpusem_append_code(to, program->target, each->contents,
                                        program->base + each->header.sh_addr, error);
    }
    if (status != GPUSEM_OK)
        gpusem_free_code(to, true);
    return status;
}

static gpusem_status prepare(run *launch, gpusem_error *error)
{
    gpusem_device *device = launch->device;
    const gpusem_function *kernel = &launch->kernel->shown;
    if (!launch->kernel->descriptor.entry_offset)
        return FAIL(error, GPUSEM_ERROR_UNSUPPORTED, "%s has no kernel descriptor, as from code object 3 on",
                    kernel->name);
    launch->register_words = launch->chip.vector_registers + launch->chip.accumulator_registers;
    launch->shared_bytes = kernel->shared_bytes + launch->given.shared_bytes;
    launch->local_bytes = round_up(
        kernel->local_bytes + (launch->given.stack_bytes ? launch->given.stack_bytes : USUAL_STACK_BYTES),
        16);
    launch->windows = WINDOWS;
    /* The rounding and denormal fields, FP16_OVFL, DX10_CLAMP and IEEE. */
    const uint32_t rsrc1 = launch->kernel->descriptor.rsrc1;
    launch->mode = (rsrc1 >> 12 & 0xff) | (rsrc1 >> 26 & 1) << 23;
    launch->mode |= launch->chip.has_ieee_mode ? (rsrc1 >> 21 & 1) << 8 | (rsrc1 >> 23 & 1) << 9 : 0;
    launch->scratch = gpusem_add_memory(device, 0, 0, false);
    launch->packet =
        gpusem_add_memory(device, 0, ARGUMENTS + round_up(launch->parameters.size, 8) + HIDDEN_BYTES, false);
    if (!launch->scratch || !launch->packet)
        return FAIL_MEMORY(error);
    describe_launch(launch, slot_at(device, launch->packet)->memory);
    launch->code = device->codes;
    return launch->code->count ? GPUSEM_OK : decode(device->program, device->codes, error);
}

static uint32_t *put_pair(uint32_t *next, uint64_t value)
{
    memcpy(next, &value, sizeof value);
    return next + 2;
}

/* A buffer that is swizzled in words across the lanes, adds each lane's number, and has no range to check. */
static uint32_t *put_scratch_buffer(uint32_t *next, const run *launch)
{
    const uint64_t index_stride = launch->chip.lanes == MAX_LANES ? 3 : 2;
    const uint64_t last_word = 2 << 28 | 1 << 23 | index_stride << 21 | 1 << 19;
    return put_pair(put_pair(next, launch->scratch | UINT64_C(1) << 63), last_word << 32 | UINT32_MAX);
}

static void preload_arguments(uint32_t *to, const run *launch, unsigned preload)
{
    const bytes packet = slot_at(launch->device, launch->packet)->memory;
    for (unsigned i = 0; i < preload % PRELOAD_LENGTHS && i < MAX_USER_SCALARS; i++)
        to[i] = (uint32_t)number_in(packet, ARGUMENTS + 4 * (size_t)(preload / PRELOAD_LENGTHS + i), 4);
}

/* Z is zero unless the kernel asks for it, and LLVM then takes all of ttmp7 for y. */
static void put_group_ids_in_ttmp(warp *started, bool has_z)
{
    uint32_t *ttmp = &started->uniforms[GPUSEM_SCALAR_TTMP_FROM_GFX9];
    const uint32_t *index = started->block->index;
    ttmp[7] = has_z ? index[2] << 16 | (index[1] & 0xffff) : index[1];
    ttmp[8] = started->number << 25;
    ttmp[9] = index[0];
}

static void set_scalars(warp *started, const kernel_descriptor *kernel)
{
    const run *launch = started->block->run;
    uint32_t *next = started->uniforms;
    if (kernel->properties & HAS_SCRATCH_BUFFER)
        next = put_scratch_buffer(next, launch);
    /* The packet, the queue, the arguments, the dispatch's id, and FLAT_SCRATCH's offset and size. */
    const uint64_t pairs[] = {launch->packet, launch->packet + QUEUE, launch->packet + ARGUMENTS, 0,
                              launch->local_bytes << 32};
    for (unsigned i = 0; i < LENGTH(pairs); i++)
        next = kernel->properties >> (FIRST_PAIR_PROPERTY + i) & 1 ? put_pair(next, pairs[i]) : next;
    if (kernel->properties & HAS_SCRATCH_SIZE)
        *next++ = (uint32_t)launch->local_bytes;
    preload_arguments(next, launch, kernel->kernarg_preload);
    next = &started->uniforms[kernel->rsrc2 >> 1 & 31];
    for (unsigned axis = 0; axis < 3; axis++) {
        if (kernel->rsrc2 >> (FIRST_BLOCK_INDEX + axis) & 1)
            *next++ = started->block->index[axis];
    }
    next += (kernel->rsrc2 & HAS_GROUP_INFO) != 0;
    if (launch->chip.has_scratch_offset)
        *next = (uint32_t)(launch->local_bytes * launch->chip.lanes * started->number);
    if (launch->chip.has_group_ids_in_ttmp)
        put_group_ids_in_ttmp(started, kernel->rsrc2 >> (FIRST_BLOCK_INDEX + 2) & 1);
    next = &started->uniforms[GPUSEM_SCALAR_SHARED_BASE];
    next = put_pair(put_pair(next, launch->windows.shared), launch->windows.shared + UINT32_MAX);
    put_pair(put_pair(next, launch->windows.local), launch->windows.local + UINT32_MAX);
    started->uniforms[GPUSEM_SCALAR_MODE] = launch->mode;
    put_pair(&started->uniforms[GPUSEM_SCALAR_EXEC], started->live);
}

static void put_lanes(const gpusem_warp *view, unsigned number, const uint32_t *words)
{
    if (view->lane_stride == sizeof *words)
        memcpy(register_of(view, number, 0), words, view->lanes * sizeof *words);
    for (unsigned lane = 0; view->lane_stride != sizeof *words && lane < view->lanes; lane++)
        *register_of(view, number, lane) = words[lane];
}

static void start_wave(warp *started)
{
    const run *launch = started->block->run;
    set_scalars(started, &launch->kernel->descriptor);
    const gpusem_warp view = gpusem_view_of(started, (position){0}, 0);
    const unsigned last_axis = launch->kernel->descriptor.rsrc2 >> FIRST_THREAD_AXES_BIT & 3;
    const size_t lanes = launch->chip.lanes;
    uint32_t ids[MAX_LANES];
    for (unsigned axis = 0; axis < 3 && axis <= last_axis; axis++) {
        const uint32_t *own = &launch->thread_indices[axis][started->number * lanes];
        const bool is_packed = axis > 0 && launch->chip.packs_thread_ids;
        for (size_t lane = 0; is_packed && lane < lanes; lane++)
            ids[lane] |= own[lane] << 10 * axis;
        if (!is_packed)
            memcpy(ids, own, lanes * sizeof *ids);
        put_lanes(&view, is_packed ? 0 : axis, ids);
    }
    /* EXEC picks the lanes, and the wave stays together. */
    started->live = launch->chip.lanes == MAX_LANES ? UINT64_MAX : UINT32_MAX;
}

const driver gpusem_amdgpu_driver = {place_variables, prepare, NULL, start_wave, NULL, NULL};

/* The addresses of memory instructions, and their alignment. Those in buffers are in step_buffers.c. */
#include "lib/isa/amdgpu/step.h"

/* Fills in the addresses and the mask for the `bytes` from this byte of each lane's data. */
typedef void addressing(const step_state *step, memory_access *access, uint32_t at);

/* Each part of a scalar address loses the bits below the size of a word, or of a narrower load. */
static uint64_t rounded_down(const step_state *step, uint64_t part)
{
    const unsigned narrow = step->insn->meaning.narrow;
    return part & -(uint64_t)(narrow ? narrow : 4);
}

/* Before gfx8, an offset that is a number counts words. */
uint64_t gpusem_gcn_scalar_offset(const step_state *step)
{
    const location given = gpusem_gcn_locate(step, ROLE_SCALAR_OFFSET, NULL);
    const unsigned scale = given.home == HOME_NONE && !arch_of(step->insn)->smem_counts_bytes ? 4 : 1;
    return rounded_down(step, gpusem_read_lane(step, given, 0) * scale) +
           rounded_down(step, gpusem_gcn_scalar(step, ROLE_IMMEDIATE) + gpusem_gcn_scalar(step, ROLE_OFFSET));
}

static void address_scalar(const step_state *step, memory_access *access, uint32_t at)
{
    unsigned words = 0;
    uint64_t base = gpusem_read_lane(step, gpusem_gcn_locate(step, ROLE_A, &words), 0);
    const uint64_t offset = gpusem_gcn_scalar_offset(step) + at;
    if (words == 4) {
        uint64_t size = 0;
        base = gpusem_gcn_scalar_buffer(step, &size);
        keep_if(access, 0, offset + ((access->bytes - 1) & ~3U) < size);
    }
    access->addresses[0] = rounded_down(step, base) + offset;
}

uint64_t gpusem_gcn_shared_base(const step_state *step)
{
    return step->warp->uniforms[GPUSEM_SCALAR_M0] & sem_ones(arch_of(step->insn)->m0_address_bits);
}

/* Up to gfx8, M0 is the size of the shared memory. With two offsets, the second is that of the second half of
 * the data. */
static void address_shared(const step_state *step, memory_access *access, uint32_t at)
{
    const meaning *of = &step->insn->meaning;
    const uint32_t unit = of->stride * access->bytes;
    const uint32_t offset =
        unit ? unit * setting_of(step, at ? ROLE_OFFSET1 : ROLE_OFFSET0) : setting_of(step, ROLE_OFFSET) + at;
    const uint64_t limit = gpusem_gcn_shared_limit(step);
    const uint64_t first = of->adds_lane ? gpusem_gcn_shared_base(step) : 0;
    gpusem_read_lanes(step, gpusem_gcn_locate(step, ROLE_A, NULL), access->addresses);
    EACH_LANE (lane, step->lanes) {
        access->addresses[lane] =
            (uint32_t)((of->adds_lane ? first + 4 * lane : access->addresses[lane]) + offset);
        keep_if(access, lane, access->addresses[lane] + access->bytes <= limit);
    }
}

/* The warp's local memory stands for what FLAT_SCRATCH points to. */
address_form gpusem_gcn_flat_address(const step_state *step)
{
    address_form form = {.base = gpusem_gcn_locate(step, ROLE_A, NULL),
                         .uniform = gpusem_gcn_locate(step, ROLE_SCALAR_OFFSET, NULL),
                         .is_32_bit = gpusem_gcn_space(step) == SPACE_LOCAL};
    form.uniform.value += gpusem_gcn_scalar(step, ROLE_OFFSET);
    return form;
}

static void address_flat(const step_state *step, memory_access *access, uint32_t at)
{
    address_form form = gpusem_gcn_flat_address(step);
    form.uniform.value += at;
    gpusem_read_addresses(step, &form, access->addresses);
    EACH_LANE (lane, step->insn->meaning.adds_lane ? step->lanes : 0)
        access->addresses[lane] += 4 * lane;
}

static addressing *addressing_of(const step_state *step)
{
    const meaning *of = &step->insn->meaning;
    if (of->schedule == GPUSEM_SCHEDULE_SCALAR_MEMORY)
        return address_scalar;
    return of->space == SPACE_SHARED          ? address_shared
           : has_operand(step, ROLE_RESOURCE) ? gpusem_gcn_address_buffer
                                              : address_flat;
}

/* Only shared memory and atomics need more alignment than a word's. */
static uint32_t aligned_size(const meaning *of, unsigned bytes)
{
    if (bytes <= 4 || of->action == ACTION_ATOMIC)
        return bytes;
    return of->space != SPACE_SHARED ? 4 : bytes == 12 ? 16 : bytes;
}

/* Of a flat access, those that reach shared or scratch memory. */
static uint64_t misaligned_outside_global(const step_state *step, const memory_access *access)
{
    uint64_t lanes = 0;
    EACH_LANE (lane, access->space == SPACE_GENERIC ? step->lanes : 0) {
        const uint64_t address = access->addresses[lane];
        if (address % access->alignment && gpusem_space_at(&step->warp->windows, address) != SPACE_GLOBAL)
            lanes |= UINT64_C(1) << lane;
    }
    return lanes;
}

bool gpusem_gcn_begin_access(step_state *step, memory_access *access, unsigned bytes, uint32_t at)
{
    const meaning *of = &step->insn->meaning;
    begin_access(step, access, gpusem_gcn_space(step), bytes);
    access->alignment = aligned_size(of, bytes);
    addressing_of(step)(step, access, at);
    if (of->unaligned && arch_of(step->insn)->has_unaligned_access) {
        access->alignment = 1;
        return true;
    }
    if (!of->unaligned || gpusem_gcn_is_swizzled(step))
        return true;
    const uint64_t misaligned = misaligned_outside_global(step, access);
    access->alignment = 1;
    return !misaligned || gpusem_fault_at(step, GPUSEM_FAULT_MISALIGNED, misaligned, access->space,
                                          access->addresses[first_lane(misaligned)]);
}

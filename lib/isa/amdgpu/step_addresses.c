/* The addresses of GCN's memory instructions, their range checks and their alignment. The rules are those of
 * sections 7.2 and 8.1.5 of the gfx8 manual, and for earlier chips those of Mesa's radeonsi and of CLRX. */
#include "lib/isa/amdgpu/step.h"

enum {
    BUFFER_ADDRESS_BITS = 48 /* LLVM relies on the wrap, with bases that are negative */
};

/* The four words that describe a buffer. */
typedef struct resource {
    uint64_t base;
    uint32_t stride, records, data_format, element_bytes, index_stride;
    bool is_swizzled, adds_lane, is_heap;
} resource;

/* Fills in the addresses and the mask for the `bytes` from this byte of each lane's data. */
typedef void addressing(const step_state *step, memory_access *access, uint32_t at);

static resource read_resource(const step_state *step, enum role role)
{
    const uint32_t *words = &step->warp->uniforms[gpusem_gcn_locate(step, role, NULL).number];
    return (resource){.base = (uint64_t)(words[1] & 0xffff) << 32 | words[0],
                      .stride = words[1] >> 16 & 0x3fff,
                      .records = words[2],
                      .data_format = words[3] >> 15 & 15,
                      .element_bytes = 2U << (words[3] >> 19 & 3),
                      .index_stride = 8U << (words[3] >> 21 & 3),
                      .is_swizzled = words[1] >> 31,
                      .adds_lane = words[3] >> 23 & 1,
                      .is_heap = words[3] >> 26 & 1};
}

/* Before gfx8, an offset that is a number counts words. A buffer's stride only scales its size. */
static void address_scalar(const step_state *step, memory_access *access, uint32_t at)
{
    unsigned words = 0;
    const location base = gpusem_gcn_locate(step, ROLE_A, &words);
    const location given = gpusem_gcn_locate(step, ROLE_SCALAR_OFFSET, NULL);
    const unsigned scale = given.home == HOME_NONE && !arch_of(step->insn)->smem_counts_bytes ? 4 : 1;
    const uint64_t offset = (gpusem_read_lane(step, given, 0) * scale & ~UINT64_C(3)) + at;
    access->addresses[0] = (gpusem_read_lane(step, base, 0) & ~UINT64_C(3)) + offset;
    if (words < 4)
        return;
    const resource buffer = read_resource(step, ROLE_A);
    const uint64_t last_word = offset + access->bytes - 4;
    access->addresses[0] = (buffer.base & ~UINT64_C(3)) + offset;
    keep_if(access, 0, last_word < (uint64_t)buffer.records * (buffer.stride ? buffer.stride : 1));
}

/* On gfx8, an untyped access that adds the lane takes the data format for four more bits of stride. */
static resource read_vector_resource(const step_state *step)
{
    resource buffer = read_resource(step, ROLE_RESOURCE);
    if (buffer.adds_lane && arch_of(step->insn)->has_long_stride)
        buffer.stride |= buffer.data_format << 14;
    return buffer;
}

static uint64_t offset_in_buffer(const resource *buffer, uint64_t index, uint64_t offset)
{
    if (!buffer->is_swizzled)
        return index * buffer->stride + offset;
    const uint64_t within = offset % buffer->element_bytes;
    return (index / buffer->index_stride * buffer->stride + offset - within) * buffer->index_stride +
           index % buffer->index_stride * buffer->element_bytes + within;
}

/* gfx8 counts a buffer's bytes unless it is swizzled and has a stride; the others count records if it has
 * one. addr64 has no check. */
static void address_buffer(const step_state *step, memory_access *access, uint32_t at)
{
    const resource buffer = read_vector_resource(step);
    const uint32_t has_index = setting_of(step, ROLE_IDXEN);
    const bool has_offset = setting_of(step, ROLE_OFFEN);
    const bool is_far = setting_of(step, ROLE_ADDR64);
    const bool counts_bytes = arch_of(step->insn)->buffers == BUFFERS_GFX8;
    const uint32_t fixed = setting_of(step, ROLE_OFFSET) + at;
    const location given = gpusem_gcn_locate(step, ROLE_A, NULL);
    const uint64_t scalar =
        gpusem_read_lane(step, gpusem_gcn_locate(step, ROLE_SCALAR_OFFSET, NULL), 0) & UINT32_MAX;
    const bool counts_records = buffer.stride && (buffer.is_swizzled || !counts_bytes);
    const bool checks_stride = counts_bytes || has_index || buffer.adds_lane;
    EACH_LANE (lane, step->lanes) {
        const uint64_t own = gpusem_read_lane(step, given, (unsigned)lane);
        const uint64_t index = (has_index ? own & UINT32_MAX : 0) + (buffer.adds_lane ? lane : 0);
        const uint64_t offset = (uint32_t)((has_offset ? own >> 32 * has_index : 0) + fixed);
        const uint64_t within = is_far ? own + fixed : offset_in_buffer(&buffer, index, offset);
        access->addresses[lane] = (buffer.base + scalar + within) & sem_ones(BUFFER_ADDRESS_BITS);
        const bool is_in_range =
            counts_records
                ? index < buffer.records && (!checks_stride || offset + access->bytes <= buffer.stride)
                : within + scalar + access->bytes <= buffer.records;
        keep_if(access, lane, is_far || (is_in_range && !(buffer.is_heap && within == 0)));
    }
}

/* M0 is the size of the shared memory. With two offsets, the second is that of the second half of the data.
 */
static void address_shared(const step_state *step, memory_access *access, uint32_t at)
{
    const uint32_t unit = step->insn->meaning.stride * access->bytes;
    const uint32_t offset =
        unit ? unit * setting_of(step, at ? ROLE_OFFSET1 : ROLE_OFFSET0) : setting_of(step, ROLE_OFFSET) + at;
    gpusem_read_lanes(step, gpusem_gcn_locate(step, ROLE_A, NULL), access->addresses);
    EACH_LANE (lane, step->lanes) {
        access->addresses[lane] = (uint32_t)(access->addresses[lane] + offset);
        keep_if(access, lane,
                access->addresses[lane] + access->bytes <= step->warp->uniforms[GPUSEM_SCALAR_M0]);
    }
}

static void address_flat(const step_state *step, memory_access *access, uint32_t at)
{
    location base = gpusem_gcn_locate(step, ROLE_A, NULL);
    base.value = at;
    gpusem_read_lanes(step, base, access->addresses);
}

static addressing *addressing_of(const meaning *of)
{
    if (of->schedule == GPUSEM_SCHEDULE_SCALAR_MEMORY)
        return address_scalar;
    return of->space == SPACE_SHARED    ? address_shared
           : of->space == SPACE_GENERIC ? address_flat
                                        : address_buffer;
}

bool gpusem_gcn_is_swizzled(const step_state *step)
{
    return addressing_of(&step->insn->meaning) == address_buffer &&
           read_resource(step, ROLE_RESOURCE).is_swizzled;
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
    begin_access(step, access, of->space, bytes);
    access->alignment = aligned_size(of, bytes);
    addressing_of(of)(step, access, at);
    if (!of->unaligned || gpusem_gcn_is_swizzled(step))
        return true;
    const uint64_t misaligned = misaligned_outside_global(step, access);
    access->alignment = 1;
    return !misaligned || gpusem_fault_at(step, GPUSEM_FAULT_MISALIGNED, misaligned, access->space,
                                          access->addresses[first_lane(misaligned)]);
}

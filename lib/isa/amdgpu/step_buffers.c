/* The addresses and range checks of accesses to buffers. The rules are those of section 8.1.5 of the gfx8 and
 * gfx9 manuals and 9.4 of RDNA3's. For gfx6, gfx7 and gfx10 they are from Mesa's radeonsi and from CLRX. */
#include "lib/isa/amdgpu/step.h"

enum {
    BUFFER_ADDRESS_BITS = 48 /* LLVM relies on the wrap, with bases that are negative */
};

/* From gfx10, the descriptor says which check applies. */
enum oob_select {
    OOB_INDEX_AND_OFFSET,
    OOB_INDEX,
    OOB_EMPTY,
    OOB_RAW,
};

/* The four words that describe a buffer. */
typedef struct resource {
    uint64_t base;
    uint32_t stride, records, element_bytes, index_stride, oob_select;
    bool is_swizzled, adds_lane, is_heap;
} resource;

/* One lane's access, as a range check sees it. */
typedef struct place {
    uint64_t index, offset;
    uint64_t within; /* the buffer, after any swizzling */
    uint64_t scalar; /* the scalar offset */
    uint32_t bytes;
    bool has_index;
} place;

static const uint32_t *words_of(const step_state *step, enum role role)
{
    return &step->warp->uniforms[gpusem_gcn_locate(step, role, NULL).number];
}

static resource read_resource(const uint32_t *words)
{
    return (resource){.base = (uint64_t)(words[1] & 0xffff) << 32 | words[0],
                      .stride = words[1] >> 16 & 0x3fff,
                      .records = words[2]};
}

static resource read_vector_resource(const step_state *step)
{
    static const uint8_t stride_scales[] = {1, 4, 8, 32};
    const architecture *arch = arch_of(step->insn);
    const uint32_t *words = words_of(step, ROLE_RESOURCE);
    resource buffer = read_resource(words);
    buffer.element_bytes = arch->buffers <= BUFFERS_GFX8 ? 2U << (words[3] >> 19 & 3) : 4;
    buffer.index_stride = 8U << (words[3] >> 21 & 3);
    buffer.oob_select = words[3] >> 28 & 3;
    buffer.is_swizzled = words[1] >> 31;
    buffer.adds_lane = words[3] >> 23 & 1;
    buffer.is_heap = arch->buffers <= BUFFERS_GFX8 && (words[3] >> 26 & 1);
    if (arch->buffers >= BUFFERS_GFX11) {
        buffer.is_swizzled = words[1] >> 30;
        buffer.element_bytes = 2U << (words[1] >> 30);
    }
    if (arch->buffers >= BUFFERS_GFX12)
        buffer.stride *= stride_scales[words[3] >> 18 & 3];
    /* An untyped access that adds the lane takes the data format for four more bits of stride. */
    if (buffer.adds_lane && arch->has_long_stride)
        buffer.stride |= (words[3] >> 15 & 15) << 14;
    return buffer;
}

bool gpusem_gcn_is_swizzled(const step_state *step)
{
    return has_operand(step, ROLE_RESOURCE) && read_vector_resource(step).is_swizzled;
}

uint64_t gpusem_gcn_scalar_buffer(const step_state *step, uint64_t *bytes)
{
    const resource buffer = read_resource(words_of(step, ROLE_A));
    *bytes = (uint64_t)buffer.records * (buffer.stride ? buffer.stride : 1);
    return buffer.base;
}

static uint64_t offset_in_buffer(const resource *buffer, uint64_t index, uint64_t offset)
{
    if (!buffer->is_swizzled)
        return index * buffer->stride + offset;
    const uint64_t within = offset % buffer->element_bytes;
    return (index / buffer->index_stride * buffer->stride + offset - within) * buffer->index_stride +
           index % buffer->index_stride * buffer->element_bytes + within;
}

/* gfx8 counts a buffer's bytes unless it is swizzled and has a stride; earlier chips count records if it has
 * one. */
static bool is_in_range_until_gfx8(const resource *buffer, const place *at, bool counts_bytes)
{
    if (buffer->is_heap && at->within == 0)
        return false;
    if (!buffer->stride || (counts_bytes && !buffer->is_swizzled))
        return at->within + at->scalar + at->bytes <= buffer->records;
    const bool checks_stride = counts_bytes || at->has_index || buffer->adds_lane;
    return at->index < buffer->records && (!checks_stride || at->offset + at->bytes <= buffer->stride);
}

static bool is_in_range(unsigned rules, const resource *buffer, const place *at)
{
    if (rules <= BUFFERS_GFX8)
        return is_in_range_until_gfx8(buffer, at, rules == BUFFERS_GFX8);
    /* Before gfx11, only a word's first byte has to be in range. */
    const uint32_t last = rules >= BUFFERS_GFX11 ? at->bytes - 1 : (at->bytes - 1) & ~3U;
    const bool has_record = at->index < buffer->records;
    if (rules == BUFFERS_GFX9 && at->has_index && buffer->stride)
        return has_record;
    if (rules == BUFFERS_GFX9)
        return (buffer->adds_lane && !at->has_index) || at->offset + last < buffer->records;
    if (buffer->oob_select == OOB_INDEX || buffer->oob_select == OOB_EMPTY)
        return buffer->oob_select == OOB_INDEX ? has_record : buffer->records > 0;
    if (buffer->oob_select == OOB_INDEX_AND_OFFSET ||
        (rules >= BUFFERS_GFX11 && buffer->is_swizzled && buffer->stride))
        return has_record && at->offset + last < buffer->stride;
    return (rules == BUFFERS_GFX10 && buffer->is_swizzled ? at->within : at->offset) + at->scalar + last <
           buffer->records;
}

/* addr64 has no check. */
void gpusem_gcn_address_buffer(const step_state *step, memory_access *access, uint32_t at)
{
    const resource buffer = read_vector_resource(step);
    const unsigned rules = arch_of(step->insn)->buffers;
    const bool has_offset = setting_of(step, ROLE_OFFEN);
    const bool is_far = setting_of(step, ROLE_ADDR64);
    const uint32_t fixed = setting_of(step, ROLE_OFFSET) + at;
    place own = {.scalar = gpusem_gcn_scalar(step, ROLE_SCALAR_OFFSET) & UINT32_MAX,
                 .bytes = access->bytes,
                 .has_index = setting_of(step, ROLE_IDXEN)};
    gpusem_read_lanes(step, gpusem_gcn_locate(step, ROLE_A, NULL), access->addresses);
    EACH_LANE (lane, step->lanes) {
        const uint64_t given = access->addresses[lane];
        own.index = (own.has_index ? given & UINT32_MAX : 0) + (buffer.adds_lane ? lane : 0);
        own.offset = (uint32_t)((has_offset ? given >> (own.has_index ? 32 : 0) : 0) + fixed);
        own.within = is_far ? given + fixed : offset_in_buffer(&buffer, own.index, own.offset);
        access->addresses[lane] = (buffer.base + own.scalar + own.within) & sem_ones(BUFFER_ADDRESS_BITS);
        keep_if(access, lane, is_far || is_in_range(rules, &buffer, &own));
    }
}

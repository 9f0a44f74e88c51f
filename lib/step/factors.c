/* Matrix descriptors and the layouts that they name (the PTX manual, 9.7.15.5.1 and 9.7.16.3), packed
 * elements, negation and sparsity. */
#include "lib/step/factors.h"

#include "lib/core/fragments.h"
#include "lib/core/tensor_map.h"

enum {
    LINE_BYTES = 128,
    NO_SWIZZLE = UINT8_MAX,
};

typedef struct shared_layout {
    uint32_t start, leading, stride; /* in bytes */
    uint32_t phase, rank;
    gpusem_swizzle swizzle;
    uint32_t width;   /* of a row of the layout's atom */
    bool is_absolute; /* `leading` is the address at which a line goes on past the end of its 128 bytes */
    /* The block's shared memory, if it is mapped from its start. */
    const unsigned char *mapped;
    uint64_t mapped_bytes;
} shared_layout;

static bool read_descriptor(step_state *step, const factor *what, shared_layout *layout)
{
    static const uint8_t swizzles[] = {GPUSEM_SWIZZLE_NONE, GPUSEM_SWIZZLE_128B_ATOM_32B,
                                       GPUSEM_SWIZZLE_128B, NO_SWIZZLE,
                                       GPUSEM_SWIZZLE_64B,  NO_SWIZZLE,
                                       GPUSEM_SWIZZLE_32B,  NO_SWIZZLE};
    const uint64_t bits = what->descriptor;
    const bool is_of_warpgroup = step->insn->meaning.action == ACTION_WARPGROUP_MMA;
    const unsigned swizzle = swizzles[bits >> 61 & (is_of_warpgroup ? 6 : 7)];
    if (swizzle == NO_SWIZZLE)
        return invalid(step, "a matrix descriptor's swizzle mode is reserved");
    *layout = (shared_layout){
        .start = (uint32_t)(bits & 0x3fff) * CHUNK,
        .leading = (uint32_t)(bits >> 16 & 0x3fff) * CHUNK,
        .stride = (uint32_t)(bits >> 32 & 0x3fff) * CHUNK,
        .phase = bits >> 49 & 7,
        .rank = what->rank,
        .swizzle = (gpusem_swizzle)swizzle,
        .width = swizzle ? gpusem_swizzle_span((gpusem_swizzle)swizzle) : CHUNK,
        .is_absolute = !is_of_warpgroup && (bits >> 52 & 1),
    };
    const gpusem_memory_range *shared = range_for(step->warp->memory, SPACE_SHARED, 0, 0);
    if (range_holds(shared, in_block(0, what->rank), CHUNK)) {
        layout->mapped = host_address(shared, in_block(0, what->rank));
        layout->mapped_bytes = shared->address + shared->bytes - in_block(0, what->rank);
    }
    const bool has_wide_atoms = swizzle == GPUSEM_SWIZZLE_128B_ATOM_32B;
    const sem_format *format = sem_format_of(what->type);
    if (layout->is_absolute && (swizzle != GPUSEM_SWIZZLE_128B || what->is_transposed || layout->phase))
        return invalid(step, "a matrix descriptor's absolute leading address needs K-major and the plain "
                             "128-byte swizzle");
    if (!what->is_transposed)
        return !has_wide_atoms ||
               unsupported_mode(step, "no source lays out a K-major matrix whose swizzle has 32-byte atoms");
    if (format->bits < 8)
        return invalid(step, "elements narrower than a byte cannot be transposed");
    return has_wide_atoms == (format->storage == 32) ||
           invalid(step,
                   "a transposed matrix has the swizzle with 32-byte atoms if it is of tf32, and only then");
}

/* The chunk that starts at a byte of a line. */
static uint32_t along_k(const shared_layout *layout, unsigned line, unsigned byte)
{
    const uint32_t row = line / 8 * layout->stride + line % 8 * layout->width;
    const uint32_t in_line = layout->start % LINE_BYTES + byte;
    if (layout->is_absolute && in_line >= LINE_BYTES)
        return layout->leading + row + in_line - LINE_BYTES;
    return layout->start + row + (layout->swizzle ? byte : byte / CHUNK * layout->leading);
}

/* The chunk that starts at a byte of all lines' elements of one k. */
static uint32_t along_lines(const shared_layout *layout, unsigned k, unsigned byte)
{
    const unsigned row_bits = layout->swizzle == GPUSEM_SWIZZLE_128B_ATOM_32B ? 2 : 3;
    const uint32_t across = layout->swizzle ? layout->leading : layout->stride;
    const uint32_t down = layout->swizzle ? layout->stride : layout->leading;
    return layout->start + (byte >> __builtin_ctz(layout->width)) * across + (byte & (layout->width - 1)) +
           (k >> row_bits) * down + (k & (uint32_t)sem_ones(row_bits)) * layout->width;
}

static __attribute__((noinline)) bool read_unmapped(step_state *step, const shared_layout *layout,
                                                    uint32_t offset, size_t bytes, unsigned char *to)
{
    const unsigned space = layout->rank == step->warp->rank ? SPACE_SHARED : SPACE_CLUSTER;
    for (uint32_t at = 0; at < bytes; at += CHUNK) {
        const uint32_t place = swizzled(offset + at, layout->swizzle, layout->phase);
        if (!move_bytes(step, space, in_block(place, layout->rank), to + at, CHUNK, false))
            return false;
    }
    return true;
}

/* Chunks that are consecutive before the swizzle. Within one line of 128 bytes, it moves them all alike. */
static inline bool read_chunks(step_state *step, const shared_layout *layout, uint32_t offset, size_t bytes,
                               unsigned char *to)
{
    if (offset % LINE_BYTES + bytes > LINE_BYTES || (offset | (LINE_BYTES - 1)) >= layout->mapped_bytes)
        return read_unmapped(step, layout, offset, bytes, to);
    const uint32_t moved = swizzled(offset, layout->swizzle, layout->phase) ^ offset;
    const unsigned char *const mapped = layout->mapped;
#pragma GCC unroll 8
    for (uint32_t at = 0; at < bytes; at += CHUNK)
        memcpy(to + at, mapped + ((offset + at) ^ moved), CHUNK);
    return true;
}

static unsigned bytes_of(unsigned type)
{
    return (sem_format_of(type)->storage + 7U) / 8;
}

static void negate(const factor *what, unsigned char *elements, size_t bytes)
{
    const sem_format *format = sem_format_of(what->type);
    const unsigned sign = (format->bits < 8 ? 0U : format->pad) + format->bits - 1U;
    for (size_t at = sign / 8; what->is_negated && at < bytes; at += bytes_of(what->type))
        elements[at] ^= (unsigned char)(1U << sign % 8);
}

static bool read_transposed(step_state *step, const factor *what, const shared_layout *layout,
                            unsigned char *room, gpusem_matrix *found)
{
    const unsigned bytes = bytes_of(what->type);
    const unsigned skipped = what->first_line * bytes % CHUNK;
    const unsigned first = what->first_line * bytes - skipped;
    const size_t length = (size_t)(skipped + what->lines * bytes + CHUNK - 1) / CHUNK * CHUNK;
    for (unsigned k = 0; k < what->depth; k++) {
        for (size_t at = 0, run = 0; at < length; at += run) {
            run = layout->width - ((first + at) & (layout->width - 1));
            run = run < length - at ? run : length - at;
            if (!read_chunks(step, layout, along_lines(layout, k, first + (unsigned)at), run,
                             room + k * length + at))
                return false;
        }
    }
    negate(what, room, what->depth * length);
    *found = (gpusem_matrix){room + skipped, bytes, (ptrdiff_t)length};
    return true;
}

bool gpusem_read_factor(step_state *step, const factor *what, unsigned char *room, gpusem_matrix *found)
{
    const sem_format *format = sem_format_of(what->type);
    shared_layout layout = {0};
    if (!read_descriptor(step, what, &layout))
        return false;
    if (what->is_transposed)
        return read_transposed(step, what, &layout, room, found);
    const unsigned stored = what->depth * format->storage / 8;
    if (layout.swizzle && stored > layout.width)
        return unsupported_mode(step, "no source lays out a K-major matrix whose lines outrun its swizzle");
    const unsigned each = format->storage < 8 ? CHUNK * 8U / format->storage : CHUNK;
    const unsigned run = layout.swizzle && !layout.is_absolute && format->bits >= 8 ? stored : CHUNK;
    unsigned char *next = room;
    for (unsigned line = what->first_line; line < what->first_line + what->lines; line++) {
        for (unsigned at = 0; at < stored; at += run, next += (size_t)run / CHUNK * each) {
            if (!read_chunks(step, &layout, along_k(&layout, line, at), run, next))
                return false;
            if (format->bits < 8)
                gpusem_unpack_elements(next, each, format->bits);
        }
    }
    negate(what, room, (size_t)(next - room));
    *found = (gpusem_matrix){room, (ptrdiff_t)what->depth * bytes_of(what->type), bytes_of(what->type)};
    return true;
}

gpusem_matrix gpusem_take_factor(const factor *what, const void *lines, size_t stride, unsigned char *room)
{
    const unsigned storage = sem_format_of(what->type)->storage;
    const size_t length = (size_t)what->depth * bytes_of(what->type);
    for (size_t line = 0; line < what->lines; line++) {
        memcpy(room + line * length, (const char *)lines + line * stride, what->depth * storage / 8);
        if (storage < 8)
            gpusem_unpack_elements(room + line * length, what->depth, storage);
    }
    for (size_t i = 0; what->type == SEM_TYPE_E2M1_BYTE && i < what->lines * length; i++)
        room[i] >>= sem_format_of(SEM_TYPE_E2M1_BYTE)->pad;
    negate(what, room, what->lines * length);
    return (gpusem_matrix){room, (ptrdiff_t)length, bytes_of(what->type)};
}

/* Metadata that names one place twice is undefined. Zero-filled edges of real tiles have it, so it is no
 * fault: the later element stays. */
gpusem_matrix gpusem_expand_factor(const sem_op *op, const gpusem_matrix *stored, unsigned first,
                                   const uint32_t *metadata, unsigned selector, unsigned char *room)
{
    const size_t bytes = bytes_of(op->a);
    const size_t length = op->k * bytes;
    const unsigned depth = op->k / 2U;
    meaning of = {.op = *op, .selector = (uint8_t)selector};
    uint8_t picks[SPARSE_LINES * MAX_DEPTH / 2];
    of.op.m = SPARSE_LINES;
    gpusem_read_metadata(&of, metadata, picks);
    memset(room + first * length, 0, SPARSE_LINES * length);
    for (unsigned line = 0; line < SPARSE_LINES; line++) {
        const char *from = (const char *)stored->base + (first + line) * stored->row_stride;
        for (unsigned i = 0; i < depth; i++)
            memcpy(room + (first + line) * length + picks[line * depth + i] * bytes,
                   from + i * stored->column_stride, bytes);
    }
    return (gpusem_matrix){room, (ptrdiff_t)length, (ptrdiff_t)bytes};
}

/* Tensor copies and reductions (the PTX manual, 5.5). A box moves row by row. In shared memory a row is
 * padded to the swizzle's span, and the swizzle goes by the address, not by the place in the box (ptxv). */
#include "lib/core/tensor_map.h"
#include "lib/step/async.h"

enum {
    MAP_ALIGNMENT = 64,
    BOX_ALIGNMENT = 128,
    MAX_ROW_BYTES = 256 * 8,
    MAX_BOX_BYTES = 1 << 18, /* more than any block's shared memory */
    GATHERED_ROWS = 4,
};

/* Counts through a box's rows. Dimension d takes steps from `restart` up to `end`. */
typedef struct row_walk {
    int64_t at[GPUSEM_TENSOR_MAX_RANK], restart[GPUSEM_TENSOR_MAX_RANK], end[GPUSEM_TENSOR_MAX_RANK];
    int64_t offsets[GPUSEM_TENSOR_MAX_RANK];
    uint64_t rows;
} row_walk;

typedef struct box_copy {
    step_state *step;
    const work *begun;
    gpusem_tensor tensor;
    const tensor_type *type;
    sem_op reduction;
    unsigned global_bytes, shared_bytes; /* of a row */
    unsigned first, end;                 /* the bytes of a row that are within the tensor */
    _Alignas(CHUNK) unsigned char row[MAX_ROW_BYTES];
} box_copy;

static row_walk walk_tile(const gpusem_tensor *tensor, const tensor_copy_work *copy)
{
    row_walk walk = {.rows = 1};
    for (unsigned d = 1; d < tensor->rank; d++) {
        walk.at[d] = walk.restart[d] = copy->coordinates[d];
        walk.end[d] = walk.at[d] + tensor->box[d];
        walk.rows *= (tensor->box[d] - 1) / tensor->element_strides[d] + 1;
    }
    return walk;
}

/* Pixels run through the box between the corners, and then on into the next image. */
static row_walk walk_pixels(const gpusem_tensor *tensor, const tensor_copy_work *copy)
{
    const unsigned bits = im2col_bits(tensor->rank);
    row_walk walk = walk_tile(tensor, copy);
    walk.rows = tensor->box[1];
    walk.end[tensor->rank - 1] = INT64_MAX;
    for (unsigned d = 1; d < tensor->rank - 1; d++) {
        walk.restart[d] = tensor->lower_corner[d - 1];
        walk.end[d] = (int64_t)tensor->sizes[d] + tensor->upper_corner[d - 1];
        walk.offsets[d] = (int64_t)(copy->offsets >> (d - 1) * bits & sem_ones(bits));
    }
    return walk;
}

static void advance(row_walk *walk, const gpusem_tensor *tensor)
{
    for (unsigned d = 1; d < tensor->rank; d++) {
        walk->at[d] += tensor->element_strides[d];
        if (walk->at[d] < walk->end[d])
            return;
        walk->at[d] = walk->restart[d];
    }
}

/* Of the row's first element in the box. False if the whole row is outside the tensor. */
static bool find_row(const box_copy *box, const row_walk *walk, uint64_t *address)
{
    *address =
        box->tensor.address + (uint64_t)((int64_t)box->begun->tensor.coordinates[0] * box->type->bits / 8);
    for (unsigned d = 1; d < box->tensor.rank; d++) {
        const uint64_t at = (uint64_t)(walk->at[d] + walk->offsets[d]);
        if (at >= box->tensor.sizes[d])
            return false;
        *address += at * box->tensor.strides[d - 1];
    }
    return box->first < box->end;
}

static bool move_shared_row(box_copy *box, uint32_t address, bool is_store)
{
    const gpusem_swizzle swizzle = box->tensor.swizzle;
    const unsigned space = is_store ? SPACE_CLUSTER : SPACE_SHARED;
    if (!swizzle)
        return move_bytes(box->step, space, address, box->row, box->shared_bytes, is_store);
    /* Within one line of 128 bytes, the swizzle moves all chunks alike. */
    const uint32_t moved = swizzled(address, swizzle, 0) ^ address;
    const uint32_t line = address - address % BOX_ALIGNMENT;
    const gpusem_memory_range *shared = range_for(box->step->warp->memory, SPACE_SHARED, 0, 0);
    if (moved % CHUNK == 0 && address - line + box->shared_bytes <= BOX_ALIGNMENT &&
        range_holds(shared, line, BOX_ALIGNMENT) && !shared->is_read_only) {
        unsigned char *const host = host_address(shared, line);
        for (unsigned at = 0, end = box->shared_bytes; at < end; at += CHUNK) {
            unsigned char *const chunk = host + ((address - line + at) ^ moved);
            memcpy(is_store ? chunk : box->row + at, is_store ? box->row + at : chunk, CHUNK);
        }
        return true;
    }
    for (unsigned at = 0; at < box->shared_bytes; at += CHUNK) {
        const uint32_t place = swizzled(address + at, swizzle, 0);
        const unsigned half = CHUNK / 2;
        if (place % CHUNK
                ? !move_bytes(box->step, space, place, box->row + at, half, is_store) ||
                      !move_bytes(box->step, space, place - half, box->row + at + half, half, is_store)
                : !move_bytes(box->step, space, place, box->row + at, CHUNK, is_store))
            return false;
    }
    return true;
}

/* To nearest even, with infinities and NaNs untouched, as Triton emulates it on chips without tensor maps. */
static void round_to_tf32(unsigned char *row, unsigned first, unsigned end)
{
    const uint32_t exponent = 0x7f800000;
    const uint32_t dropped = 0x1fff;
    for (unsigned at = first; at < end; at += 4) {
        const uint32_t bits = (uint32_t)element_load(row + at, 4);
        if ((bits & exponent) != exponent)
            element_store(row + at, 4, (bits + dropped / 2 + (bits >> 13 & 1)) & ~dropped);
    }
}

/* The manual leaves the padding undefined. Here it is zero. */
static void pad_row(box_copy *box)
{
    const size_t packed = (size_t)2 * box->type->bits;
    for (size_t i = box->shared_bytes / CHUNK; i-- > 0;) {
        memmove(box->row + i * CHUNK, box->row + i * packed, packed);
        memset(box->row + i * CHUNK + packed, 0, CHUNK - packed);
    }
}

/* A store takes 6-bit elements from a byte each. */
static void pack_row(box_copy *box)
{
    for (size_t i = 0; i < box->shared_bytes / 4; i++) {
        uint32_t packed = 0;
        for (unsigned k = 0; k < 4; k++)
            packed |= (uint32_t)(box->row[4 * i + k] & 0x3f) << 6 * k;
        memcpy(box->row + 3 * i, &packed, 3);
    }
}

static bool load_row(box_copy *box, const row_walk *walk, uint32_t shared)
{
    uint64_t address = 0;
    const bool is_inside = find_row(box, walk, &address);
    const bool is_whole = is_inside && box->end - box->first == box->global_bytes;
    for (unsigned at = 0; !is_whole && at < box->global_bytes; at += 2)
        element_store(box->row + at, 2, box->tensor.fills_with_nan ? SEM_FILL_NAN : 0);
    if (is_inside && !move_bytes(box->step, SPACE_GLOBAL, address + box->first, box->row + box->first,
                                 box->end - box->first, false))
        return false;
    if (is_inside && box->type->is_tf32)
        round_to_tf32(box->row, box->first, box->end);
    if (box->type->is_padded)
        pad_row(box);
    EACH_LANE (bit, receivers_of(box->step, box->begun)) {
        if (!move_shared_row(box, (uint32_t)at_receiver(box->step, shared, bit), true))
            return false;
    }
    return true;
}

static bool store_row(box_copy *box, const row_walk *walk, uint32_t shared)
{
    uint64_t address = 0;
    if (!find_row(box, walk, &address))
        return true;
    if (!move_shared_row(box, shared, false))
        return false;
    if (box->type->is_padded)
        pack_row(box);
    unsigned char *const data = box->row + box->first;
    const size_t bytes = box->end - box->first;
    return box->reduction.code ? gpusem_reduce_bytes(box->step, &box->reduction, SPACE_GLOBAL,
                                                     address + box->first, data, bytes)
                               : move_bytes(box->step, SPACE_GLOBAL, address + box->first, data, bytes, true);
}

static const char *check_pixels(const gpusem_tensor *tensor, const tensor_copy_work *copy,
                                const row_walk *walk)
{
    for (unsigned d = 1; d < tensor->rank - 1; d++) {
        if (walk->at[d] < walk->restart[d] || walk->at[d] >= walk->end[d])
            return "the first pixel is not between the tensor map's corners";
        if (copy->is_store && (walk->restart[d] < 0 || tensor->upper_corner[d - 1] > 0))
            return "a store needs the tensor map's corners within the tensor";
    }
    return NULL;
}

/* What a GPU refuses of a valid map under this instruction, or NULL. */
static const char *check_use(const box_copy *box)
{
    const tensor_copy_work *copy = &box->begun->tensor;
    const gpusem_tensor *tensor = &box->tensor;
    const unsigned walk = box->step->insn->meaning.walk;
    if (tensor->rank != (walk == WALK_FOUR_ROWS ? 2 : copy->coordinate_count))
        return "the tensor map's rank is not the instruction's";
    if (tensor->is_im2col != (walk == WALK_IM2COL))
        return "the tensor map and the instruction have to be both tiled or both im2col";
    if (walk == WALK_FOUR_ROWS && tensor->box[1] != 1)
        return "gather4 and scatter4 need a tensor map whose box is one row";
    if ((int64_t)copy->coordinates[0] * (box->type->is_padded ? 1 : box->type->bits) % 128)
        return "the first coordinate is a multiple of 16 bytes, or of 128 elements of a padded type";
    if (!copy->is_store)
        return tensor->type == GPUSEM_TENSOR_B6_PADDED && tensor->swizzle == GPUSEM_SWIZZLE_128B_ATOM_64B
                   ? "only a store of 6-bit elements can have the swizzle with 64-byte atoms"
                   : NULL;
    for (unsigned d = 0; d < copy->coordinate_count; d++) {
        if (copy->coordinates[d] < 0)
            return "a store's coordinates cannot be negative";
    }
    if (tensor->type == GPUSEM_TENSOR_B4_PADDED)
        return "a tensor map of padded 4-bit elements is only for loads";
    return box->step->insn->meaning.atomic && !box->reduction.code
               ? "the tensor map's element type does not have that reduction"
               : NULL;
}

static bool read_map(box_copy *box)
{
    step_state *step = box->step;
    const meaning *of = &step->insn->meaning;
    const tensor_copy_work *copy = &box->begun->tensor;
    unsigned char map[MAP_READ_BYTES];
    if (of->walk == WALK_WIDE)
        return unsupported_mode(step, "no source lays out the tensor map of im2col::w");
    if (!check_alignment(step, SPACE_GENERIC, copy->map, MAP_ALIGNMENT) ||
        !check_alignment(step, SPACE_CLUSTER, copy->shared, BOX_ALIGNMENT) ||
        !move_bytes(step, SPACE_GENERIC, copy->map, map, sizeof map, false))
        return false;
    const char *cause = gpusem_decode_map(map, &box->tensor);
    if (cause)
        return invalid(step, cause);
    if (box->tensor.interleave)
        return unsupported_mode(step, "no source gives the layout of an interleaved tensor's box");
    box->type = gpusem_tensor_type_of(&box->tensor);
    if (of->atomic && box->type->is_tf32)
        return unsupported_mode(step, "no source says how a reduction of tf32 rounds");
    box->reduction = gpusem_reduction_of(of, box->type->element);
    box->reduction.flush = box->type->flushes ? SEM_FLUSH_BOTH : SEM_FLUSH_NONE;
    cause = check_use(box);
    return !cause || invalid(step, cause);
}

static unsigned bytes_before(const box_copy *box, int64_t element)
{
    const int64_t in_box = element - box->begun->tensor.coordinates[0];
    const int64_t width = box->tensor.box[0];
    return (unsigned)(in_box < 0 ? 0 : in_box > width ? width : in_box) * box->type->bits / 8;
}

bool gpusem_finish_tensor_copy(step_state *step, const work *begun)
{
    const tensor_copy_work *copy = &begun->tensor;
    const bool has_four_rows = step->insn->meaning.walk == WALK_FOUR_ROWS;
    box_copy box;
    box.step = step;
    box.begun = begun;
    if (!read_map(&box))
        return false;
    box.global_bytes = box.tensor.box[0] * box.type->bits / 8;
    box.shared_bytes = gpusem_box_row_bytes(&box.tensor);
    box.first = bytes_before(&box, 0);
    box.end = bytes_before(&box, (int64_t)box.tensor.sizes[0]);
    const unsigned pitch = box.tensor.swizzle ? gpusem_swizzle_span(box.tensor.swizzle) : box.shared_bytes;
    row_walk walk = (box.tensor.is_im2col ? walk_pixels : walk_tile)(&box.tensor, copy);
    walk.rows = has_four_rows ? GATHERED_ROWS : walk.rows;
    const char *cause = walk.rows * pitch > MAX_BOX_BYTES
                            ? "the tensor map's box is larger than shared memory"
                        : box.tensor.is_im2col ? check_pixels(&box.tensor, copy, &walk)
                                               : NULL;
    if (cause)
        return invalid(step, cause);
    for (uint32_t row = 0; row < walk.rows; row++, advance(&walk, &box.tensor)) {
        if (has_four_rows)
            walk.at[1] = copy->coordinates[1 + row];
        if (!(copy->is_store ? store_row : load_row)(&box, &walk, copy->shared + row * pitch))
            return false;
    }
    return gpusem_complete_bytes(step, begun, (uint32_t)walk.rows * box.global_bytes);
}

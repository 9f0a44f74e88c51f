/* Encodes, edits and decodes tensor maps. ptxas's code for tensormap.replace places most fields. The others
 * are as meta-pytorch/ptxv found them in the driver's output. */
#include "lib/core/tensor_map.h"

#include "lib/util/sized.h"
#include "lib/util/text.h"

/* Where the fields start, in bits. One with a value for each dimension has them side by side. */
enum {
    AT_ADDRESS = 0,
    AT_IM2COL = 64,
    AT_RANK = 68,
    AT_TYPE = 71,
    AT_INTERLEAVE = 75,
    AT_SWIZZLE = 77,
    AT_FILL = 79,
    AT_TF32 = 80,
    AT_PROMOTION = 81,
    AT_ATOM = 83,
    AT_IS_LARGE = 85,
    AT_SWIZZLE_96B = 86,
    AT_STRIDES = 96,      /* bits 4 to 35 of each */
    AT_STRIDE_TOPS = 224, /* bits 36 to 39 */
    AT_SIZES = 256,
    AT_ELEMENT_STRIDES = 416,
    AT_BOX = 440,
    AT_LOWER_CORNER = 448,
    AT_UPPER_CORNER = 464,
    AT_PIXELS = 480,
    AT_BOX_BYTES = 512,
    AT_SWIZZLE_PERIOD = 576,
};

enum {
    MAX_BOX_SIDE = 256,
    MAX_PIXELS = 1024,
    LARGE_BYTES = 128 << 10,
    PADDED_ROW = 128,  /* in elements */
    NUMBER_OF_96B = 4, /* in tensormap.replace */
};

static const tensor_type types[] = {
    [GPUSEM_TENSOR_U8] = {0, 0, 8, SEM_TYPE_NONE, false, false, false},
    [GPUSEM_TENSOR_U16] = {1, 1, 16, SEM_TYPE_NONE, false, false, false},
    [GPUSEM_TENSOR_U32] = {2, 2, 32, SEM_TYPE_U32, false, false, false},
    [GPUSEM_TENSOR_S32] = {3, 3, 32, SEM_TYPE_S32, false, false, false},
    [GPUSEM_TENSOR_U64] = {4, 4, 64, SEM_TYPE_U64, false, false, false},
    [GPUSEM_TENSOR_S64] = {5, 5, 64, SEM_TYPE_S64, false, false, false},
    [GPUSEM_TENSOR_F16] = {6, 6, 16, SEM_TYPE_F16, false, false, false},
    [GPUSEM_TENSOR_F32] = {7, 7, 32, SEM_TYPE_F32, false, false, false},
    [GPUSEM_TENSOR_F64] = {9, 9, 64, SEM_TYPE_F64, false, false, false},
    [GPUSEM_TENSOR_BF16] = {10, 10, 16, SEM_TYPE_BF16, false, false, false},
    [GPUSEM_TENSOR_F32_FTZ] = {8, 8, 32, SEM_TYPE_F32, false, true, false},
    [GPUSEM_TENSOR_TF32] = {11, 7, 32, SEM_TYPE_TF32, true, false, false},
    [GPUSEM_TENSOR_TF32_FTZ] = {12, 8, 32, SEM_TYPE_TF32, true, true, false},
    [GPUSEM_TENSOR_B4] = {13, 11, 4, SEM_TYPE_NONE, false, false, false},
    [GPUSEM_TENSOR_B4_PADDED] = {14, 12, 4, SEM_TYPE_NONE, false, false, true},
    [GPUSEM_TENSOR_B6_PADDED] = {15, 13, 6, SEM_TYPE_NONE, false, false, true},
};

enum {
    TYPE_COUNT = sizeof types / sizeof *types
};

static uint64_t get(const unsigned char *map, unsigned first, unsigned width)
{
    uint64_t word = 0;
    memcpy(&word, map + first / 8, (first % 8 + width + 7) / 8);
    return word >> first % 8 & sem_ones(width);
}

static void put(unsigned char *map, unsigned first, unsigned width, uint64_t value)
{
    uint64_t word = 0;
    const size_t bytes = (first % 8 + width + 7) / 8;
    memcpy(&word, map + first / 8, bytes);
    word ^= ((get(map, first, width) ^ value) & sem_ones(width)) << first % 8;
    memcpy(map + first / 8, &word, bytes);
}

const tensor_type *gpusem_tensor_type_of(const gpusem_tensor *tensor)
{
    return &types[tensor->type];
}

unsigned gpusem_box_row_bytes(const gpusem_tensor *tensor)
{
    const tensor_type *type = &types[tensor->type];
    return type->is_padded ? tensor->box[0] : tensor->box[0] * type->bits / 8;
}

unsigned gpusem_swizzle_span(gpusem_swizzle swizzle)
{
    static const uint8_t spans[] = {0, 32, 64, 128, 128, 128, 128, [SWIZZLE_96B] = 96};
    return spans[swizzle];
}

/* ptxas sets the tf32 bit for those two types, and clears it for no other. */
static void set_type(unsigned char *map, uint64_t number)
{
    for (const tensor_type *each = types; each < types + TYPE_COUNT; each++) {
        if (each->number != number)
            continue;
        put(map, AT_TYPE, 4, each->code);
        put(map, AT_TF32, each->is_tf32, 1);
    }
}

void gpusem_set_map_field(unsigned char *map, unsigned field, unsigned ordinal, uint64_t value)
{
    static const struct {
        uint16_t first;
        uint8_t width, less;
    } plain[] = {
        [MAP_FIELD_ADDRESS] = {AT_ADDRESS, 64, 0},
        [MAP_FIELD_RANK] = {AT_RANK, 3, 0},
        [MAP_FIELD_BOX] = {AT_BOX, 8, 1},
        [MAP_FIELD_SIZE] = {AT_SIZES, 32, 1},
        [MAP_FIELD_ELEMENT_STRIDE] = {AT_ELEMENT_STRIDES, 3, 1},
        [MAP_FIELD_INTERLEAVE] = {AT_INTERLEAVE, 2, 0},
        [MAP_FIELD_SWIZZLE] = {AT_SWIZZLE, 2, 0},
        [MAP_FIELD_ATOM] = {AT_ATOM, 2, 0},
        [MAP_FIELD_FILL] = {AT_FILL, 1, 0},
    };
    if (field == MAP_FIELD_TYPE) {
        set_type(map, value);
    } else if (field != MAP_FIELD_STRIDE) {
        put(map, plain[field].first + ordinal * plain[field].width, plain[field].width,
            value - plain[field].less);
        put(map, AT_SWIZZLE_96B, field == MAP_FIELD_SWIZZLE, value == NUMBER_OF_96B);
    } else if (ordinal < GPUSEM_TENSOR_MAX_RANK - 1) {
        put(map, AT_STRIDES + 32 * ordinal, 32, value >> 4);
        put(map, AT_STRIDE_TOPS + 4 * ordinal, 4, value >> 36);
    }
}

static const char *check_dimensions(const gpusem_tensor *tensor, unsigned alignment)
{
    for (unsigned i = 0; i < tensor->rank; i++) {
        if (tensor->sizes[i] - 1 > UINT32_MAX)
            return "a tensor map's sizes are from 1 to 2^32";
        if (i && (tensor->strides[i - 1] % alignment || tensor->strides[i - 1] >> 40))
            return "a tensor map's strides are below 2^40 and multiples of 16 bytes, or of 32 with a padded "
                   "type or the 32-byte interleave";
        if (tensor->element_strides[i] - 1 >= 8)
            return "a tensor map's element strides are from 1 to 8";
        if ((i == 0 || !tensor->is_im2col) && tensor->box[i] - 1 >= MAX_BOX_SIDE)
            return "a tensor map's box has sides from 1 to 256";
    }
    return NULL;
}

static const char *check_im2col(const gpusem_tensor *tensor)
{
    if (tensor->rank < 3)
        return "an im2col tensor map has a rank of 3 or more";
    if (tensor->box[1] - 1 >= MAX_PIXELS)
        return "an im2col tensor map has from 1 to 1024 pixels in a column";
    const int32_t limit = 1 << (im2col_bits(tensor->rank) - 1);
    for (unsigned i = 0; i < tensor->rank - 2; i++) {
        const int32_t lower = tensor->lower_corner[i];
        const int32_t upper = tensor->upper_corner[i];
        if (lower < -limit || lower >= limit || upper < -limit || upper >= limit)
            return "an im2col tensor map's corners have 16, 8 or 5 bits at the ranks 3, 4 and 5";
        if ((int64_t)tensor->sizes[i + 1] + upper <= lower)
            return "an im2col tensor map's corners leave no pixel between them";
    }
    return NULL;
}

static const char *check_packing(const gpusem_tensor *tensor)
{
    const bool is_six = tensor->type == GPUSEM_TENSOR_B6_PADDED;
    if (!types[tensor->type].is_padded)
        return tensor->type == GPUSEM_TENSOR_B4 && tensor->sizes[0] % 2
                   ? "a tensor map of 4-bit elements has an even first size"
                   : NULL;
    if (tensor->sizes[0] % PADDED_ROW || tensor->box[0] != PADDED_ROW)
        return "a tensor map of a padded type has a box 128 wide, and a first size that is a multiple of 128";
    if (is_six && tensor->interleave)
        return "a tensor map of 6-bit elements has no interleave";
    const bool is_allowed = tensor->swizzle == GPUSEM_SWIZZLE_NONE ||
                            tensor->swizzle == GPUSEM_SWIZZLE_128B ||
                            tensor->swizzle == GPUSEM_SWIZZLE_128B_ATOM_32B ||
                            (is_six && tensor->swizzle == GPUSEM_SWIZZLE_128B_ATOM_64B);
    return is_allowed ? NULL : "a tensor map of a padded type cannot have that swizzle";
}

static const char *check_box(const gpusem_tensor *tensor)
{
    const tensor_type *type = &types[tensor->type];
    if (tensor->fills_with_nan && !sem_is_float(type->element))
        return "only a tensor map of floats can fill with NaN";
    /* The manual says that the 32-byte interleave needs the 32-byte swizzle. The driver takes any (ptxv). */
    if (tensor->interleave)
        return tensor->rank < 3 ? "an interleaved tensor map has a rank of 3 or more" : NULL;
    if (tensor->box[0] * type->bits % 128)
        return "the rows of a tensor map's box are a multiple of 16 bytes long";
    return tensor->swizzle && gpusem_box_row_bytes(tensor) > gpusem_swizzle_span(tensor->swizzle)
               ? "the rows of a tensor map's box are no longer than its swizzle"
               : NULL;
}

/* The limits of the driver's manual. */
static const char *check(const gpusem_tensor *tensor)
{
    if ((unsigned)tensor->type >= TYPE_COUNT)
        return "a tensor map's element type is unknown";
    if (tensor->rank - 1 >= GPUSEM_TENSOR_MAX_RANK)
        return "a tensor map's rank is from 1 to 5";
    if ((unsigned)tensor->interleave > GPUSEM_INTERLEAVE_32B)
        return "a tensor map's interleave is unknown";
    const unsigned alignment =
        tensor->interleave == GPUSEM_INTERLEAVE_32B || types[tensor->type].is_padded ? 32 : 16;
    if (tensor->address % alignment || tensor->address >> 57)
        return "a tensor map's address is below 2^57 and a multiple of 16, or of 32 with a padded type or the "
               "32-byte interleave";
    const char *cause = check_dimensions(tensor, alignment);
    if (!cause && tensor->is_im2col)
        cause = check_im2col(tensor);
    if (!cause)
        cause = check_packing(tensor);
    return cause ? cause : check_box(tensor);
}

static void decode_im2col(const unsigned char *map, gpusem_tensor *tensor)
{
    const unsigned bits = im2col_bits(tensor->rank);
    const int32_t sign = 1 << (bits - 1);
    tensor->box[1] = (uint32_t)get(map, AT_PIXELS, 10) + 1;
    for (unsigned i = 0; i < tensor->rank - 2; i++) {
        tensor->lower_corner[i] = ((int32_t)get(map, AT_LOWER_CORNER + i * bits, bits) ^ sign) - sign;
        tensor->upper_corner[i] = ((int32_t)get(map, AT_UPPER_CORNER + i * bits, bits) ^ sign) - sign;
    }
}

const char *gpusem_decode_map(const unsigned char *map, gpusem_tensor *tensor)
{
    const uint64_t width = get(map, AT_SWIZZLE, 2);
    *tensor = (gpusem_tensor){
        .rank = (uint32_t)get(map, AT_RANK, 3) + 1,
        .address = get(map, AT_ADDRESS, 64),
        .interleave = (gpusem_interleave)get(map, AT_INTERLEAVE, 2),
        .swizzle = get(map, AT_SWIZZLE_96B, 1)
                       ? SWIZZLE_96B
                       : (gpusem_swizzle)(width + (width == GPUSEM_SWIZZLE_128B ? get(map, AT_ATOM, 2) : 0)),
        .fills_with_nan = get(map, AT_FILL, 1),
        .is_im2col = get(map, AT_IM2COL, 1),
    };
    while ((unsigned)tensor->type < TYPE_COUNT && (types[tensor->type].code != get(map, AT_TYPE, 4) ||
                                                   types[tensor->type].is_tf32 != get(map, AT_TF32, 1)))
        tensor->type++;
    for (unsigned i = 0; i < GPUSEM_TENSOR_MAX_RANK; i++) {
        tensor->sizes[i] = get(map, AT_SIZES + 32 * i, 32) + 1;
        tensor->box[i] = (uint32_t)get(map, AT_BOX + 8 * i, 8) + 1;
        tensor->element_strides[i] = (uint32_t)get(map, AT_ELEMENT_STRIDES + 3 * i, 3) + 1;
    }
    for (unsigned i = 0; i < GPUSEM_TENSOR_MAX_RANK - 1; i++)
        tensor->strides[i] = get(map, AT_STRIDES + 32 * i, 32) << 4 | get(map, AT_STRIDE_TOPS + 4 * i, 4)
                                                                          << 36;
    if (tensor->is_im2col && tensor->rank >= 3 && tensor->rank <= GPUSEM_TENSOR_MAX_RANK)
        decode_im2col(map, tensor);
    return check(tensor);
}

/* No copy depends on these, but the driver writes them. */
static void encode_hints(const gpusem_tensor *tensor, unsigned char *map)
{
    uint64_t box_bytes = tensor->interleave ? 16U * tensor->interleave : types[tensor->type].bits / 8U;
    uint64_t bytes = box_bytes;
    for (unsigned i = 0; i < tensor->rank; i++) {
        bytes *= tensor->sizes[i];
        box_bytes *= !tensor->is_im2col ? tensor->box[i] / tensor->element_strides[i]
                     : i < 2            ? tensor->box[i]
                                        : 1;
    }
    put(map, AT_PROMOTION, 2, tensor->l2_promotion);
    put(map, AT_IS_LARGE, 1, bytes >= LARGE_BYTES);
    put(map, AT_BOX_BYTES, 64, box_bytes);
    put(map, AT_SWIZZLE_PERIOD, 64, tensor->swizzle ? 8 * gpusem_swizzle_span(tensor->swizzle) : 16);
}

static void encode(const gpusem_tensor *tensor, unsigned char *map)
{
    const unsigned width = tensor->swizzle < GPUSEM_SWIZZLE_128B ? tensor->swizzle : GPUSEM_SWIZZLE_128B;
    const uint64_t values[][2] = {
        {MAP_FIELD_ADDRESS, tensor->address},
        {MAP_FIELD_RANK, tensor->rank - 1},
        {MAP_FIELD_TYPE, types[tensor->type].number},
        {MAP_FIELD_INTERLEAVE, tensor->interleave},
        {MAP_FIELD_SWIZZLE, width},
        {MAP_FIELD_ATOM, tensor->swizzle - width},
        {MAP_FIELD_FILL, tensor->fills_with_nan},
    };
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        gpusem_set_map_field(map, (unsigned)values[i][0], 0, values[i][1]);
    for (unsigned i = 0; i < tensor->rank; i++) {
        gpusem_set_map_field(map, MAP_FIELD_SIZE, i, tensor->sizes[i]);
        gpusem_set_map_field(map, MAP_FIELD_ELEMENT_STRIDE, i, tensor->element_strides[i]);
        if (i == 0 || !tensor->is_im2col)
            gpusem_set_map_field(map, MAP_FIELD_BOX, i, tensor->box[i]);
        if (i > 0)
            gpusem_set_map_field(map, MAP_FIELD_STRIDE, i - 1, tensor->strides[i - 1]);
    }
    if (!tensor->is_im2col)
        return;
    const unsigned bits = im2col_bits(tensor->rank);
    put(map, AT_IM2COL, 1, 1);
    put(map, AT_PIXELS, 10, tensor->box[1] - 1);
    for (unsigned i = 0; i < tensor->rank - 2; i++) {
        put(map, AT_LOWER_CORNER + i * bits, bits, (uint64_t)tensor->lower_corner[i]);
        put(map, AT_UPPER_CORNER + i * bits, bits, (uint64_t)tensor->upper_corner[i]);
    }
}

gpusem_status gpusem_tensor_map_encode(const gpusem_tensor *tensor, void *map, gpusem_error *error)
{
    if (!HAS_MEMBER(tensor, upper_corner) || !map)
        return FAIL_NULL(error);
    const char *cause = (unsigned)tensor->swizzle >= SWIZZLE_96B ? "a tensor map's swizzle is unknown"
                        : tensor->l2_promotion > 3               ? "a tensor map's L2 promotion is unknown"
                                                                 : check(tensor);
    if (cause)
        return FAIL(error, GPUSEM_ERROR_ARGUMENT, 0, "%s", cause);
    encode(tensor, memset(map, 0, GPUSEM_TENSOR_MAP_BYTES));
    encode_hints(tensor, map);
    return GPUSEM_OK;
}
